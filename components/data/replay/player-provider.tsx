import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { useServerTime } from "../stream/use-live";
import { useSteps } from "./steps";
import { useKept } from "./use-kept";
import { PlayerContext, useReplay, useShown, type Player } from "./use-replay";

/** Ages are shown in seconds, so at 1× one tick a second is all that can be seen. */
const MOST_TICKS_A_SECOND = 4;

export function PlayerProvider({ children }: { children: ReactNode }) {
  const { at, incident, seek, goLive } = useReplay();
  const { data: kept } = useKept(incident);
  const serverTime = useServerTime();
  const [playing, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const { step, stuck } = useSteps();
  // With no frame the page is live, has failed, or has gone on to another recording.
  if (!useShown().frame && playing) setPlaying(false);

  const advance = useEffectEvent((elapsedMs: number) => {
    if (at === undefined) return;
    const next = at + elapsedMs * speed;
    const end = (incident === undefined ? serverTime() : undefined) ?? kept?.to ?? Infinity;
    if (next >= end) setPlaying(false);
    if (next >= end && incident === undefined) goLive();
    else seek(next);
  });

  useEffect(() => {
    if (!playing) return;
    let last = performance.now();
    const ticking = setInterval(
      () => {
        const now = performance.now();
        advance(now - last);
        last = now;
      },
      1000 / Math.min(speed, MOST_TICKS_A_SECOND),
    );
    const pause = () => setPlaying(false);
    window.addEventListener("popstate", pause);
    return () => {
      clearInterval(ticking);
      window.removeEventListener("popstate", pause);
    };
  }, [playing, speed]);

  const player: Player = {
    playing,
    setPlaying(play) {
      if (play && kept?.incident && at !== undefined && at >= kept.to) seek(kept.from);
      setPlaying(play);
    },
    speed,
    setSpeed,
    step(wanted) {
      setPlaying(false);
      step(wanted);
    },
    stuck,
  };
  return <PlayerContext value={player}>{children}</PlayerContext>;
}
