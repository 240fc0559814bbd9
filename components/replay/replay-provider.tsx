import { useMemo, type ReactNode } from "react";
import { pushParams, useParam } from "../navigation/use-url";
import { useLiveRun } from "../stream/use-live";
import { useCursor } from "./use-cursor";
import { useKept } from "./use-kept";
import { ReplayContext, type Replay } from "./use-replay";

export function ReplayProvider({ children }: { children: ReactNode }) {
  const opened = useLiveRun().incident;
  const chosen = useParam("incident");
  const incident = opened ?? chosen;
  const [cursor, move] = useCursor();
  const { data: kept } = useKept(incident);

  const replay = useMemo((): Replay => {
    const start = incident === undefined ? undefined : (kept?.from ?? 0);
    return {
      at: cursor === undefined ? start : Date.parse(cursor),
      incident,
      canEdit:
        opened === undefined && (incident === undefined || kept?.incident?.origin === "saved"),
      seek: (at) => move(Math.max(kept?.from ?? at, kept?.incident ? Math.min(at, kept.to) : at)),
      goLive: () => pushParams({ at: undefined, incident: undefined }),
    };
  }, [cursor, incident, opened, kept, move]);

  return <ReplayContext value={replay}>{children}</ReplayContext>;
}
