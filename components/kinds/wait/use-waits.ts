import { useMemo } from "react";
import type { Wait } from "@/lib/kinds/wait/wait";
import { useCanEdit } from "@/components/data/use-session";
import { useReplay } from "@/components/data/replay/use-replay";
import { usePart } from "@/components/data/stream/use-stream";

/** The waits of a watch, or of one of its objects, newest first. */
export function useWaits(watch: string, key?: string): Wait[] {
  const waits = usePart("waits");
  return useMemo(
    () =>
      [...waits.values()]
        .filter((wait) => wait.watch === watch && wait.key === (key ?? wait.key))
        .sort((a, b) => b.startedAt.localeCompare(a.startedAt)),
    [waits, watch, key],
  );
}

/** Only an editor starts or cancels a wait, and not in the past. */
export function useCanWait(): boolean {
  const { at, incident } = useReplay();
  return useCanEdit() && at === undefined && incident === undefined;
}
