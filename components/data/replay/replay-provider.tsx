import { useCallback, useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { isoTime } from "@/lib/model/fields";
import { presentAddress, pushParams, setParams, useParam } from "../address/address";
import { useLiveRun, useServerTime } from "../stream/use-live";
import { NO_TIME, parseCursor } from "./frame";
import { FrameProvider } from "./frame-provider";
import { PlayerProvider } from "./player-provider";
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

/** Browsers refuse a page that rewrites its address more than a few times a second. */
const ADDRESS_EVERY_MS = 500;

/** A run of moves, from the first until the address has caught up with the last. */
interface Run {
  wanted: string;
  written: string;
  timer: ReturnType<typeof setInterval>;
}

const addressed = (name: string) => presentAddress().searchParams.get(name) || undefined;

/** The cursor as text. It moves at once, and the address follows at its own pace. */
function useCursor() {
  const inAddress = useParam("at");
  const incident = useParam("incident");
  const [ahead, setAhead] = useState<{ at: string; incident: string | undefined }>();
  const run = useRef<Run>(undefined);

  const endRun = useCallback(() => {
    clearInterval(run.current?.timer);
    run.current = undefined;
    setAhead(undefined);
  }, []);

  useEffect(() => {
    window.addEventListener("popstate", endRun);
    return () => window.removeEventListener("popstate", endRun);
  }, [endRun]);

  const catchUp = useCallback(() => {
    if (!run.current) return;
    const { wanted, written } = run.current;
    // If a link has gone elsewhere meanwhile, that wins.
    if (written !== addressed("at") || written === wanted) endRun();
    else {
      setParams({ at: wanted });
      run.current.written = wanted;
    }
  }, [endRun]);

  const move = useCallback(
    (to: number) => {
      // The move was meant for a recording that a link has just left.
      if (addressed("incident") !== incident) return;
      const at = isoTime(Math.round(to));
      setAhead({ at, incident });
      if (run.current) run.current.wanted = at;
      else {
        const leavesLive = incident === undefined && addressed("at") === undefined;
        (leavesLive ? pushParams : setParams)({ at });
        run.current = { wanted: at, written: at, timer: setInterval(catchUp, ADDRESS_EVERY_MS) };
      }
    },
    [incident, catchUp],
  );
  useEffect(() => endRun, [incident, endRun]);

  const leave = useCallback(() => {
    endRun();
    if ((addressed("at") ?? addressed("incident")) === undefined) return;
    pushParams({ at: undefined, incident: undefined });
  }, [endRun]);

  return { cursor: ahead && ahead.incident === incident ? ahead.at : inAddress, move, leave };
}
