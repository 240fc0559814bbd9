import { useMemo, type ReactNode } from "react";
import { NO_TIME, parseCursor } from "./parse-cursor";
import { useParam } from "../address/use-url";
import { useLiveRun, useServerTime } from "../stream/use-live";
import { FrameProvider } from "./frame-provider";
import { PlayerProvider } from "./player-provider";
import { useCursor } from "./use-cursor";
import { useKept } from "./use-kept";
import { ReplayContext, type Replay } from "./use-replay";

/** The one cursor, the frame under it, and the player that moves it. */
export function ReplayProvider({ children }: { children: ReactNode }) {
  return (
    <ReplayContext value={useReplayOfAddress()}>
      <FrameProvider>
        <PlayerProvider>{children}</PlayerProvider>
      </FrameProvider>
    </ReplayContext>
  );
}

function useReplayOfAddress(): Replay {
  const { incident: opened, id: run } = useLiveRun();
  const chosen = useParam("incident");
  const incident = opened ?? chosen;
  const { cursor, move, leave } = useCursor();
  const { data: kept } = useKept(incident);
  const serverTime = useServerTime();

  return useMemo(() => {
    const start = incident === undefined ? undefined : (kept?.from ?? NO_TIME);
    return {
      at: cursor === undefined ? start : parseCursor(cursor),
      incident,
      // Until the server has been heard, it may be one that only shows a file.
      canEdit: incident === undefined ? run !== "" : kept?.incident?.origin === "saved",
      seek(at) {
        const end = incident === undefined ? serverTime() : kept?.to;
        move(Math.max(kept?.from ?? -Infinity, Math.min(at, end ?? Infinity)));
      },
      goLive() {
        if (opened === undefined) leave();
      },
    };
  }, [cursor, incident, opened, run, kept, move, leave, serverTime]);
}
