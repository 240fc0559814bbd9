import { useMemo } from "react";
import type { Wait } from "@/lib/waits/wait";
import { useReplay } from "../replay/use-replay";
import { usePart } from "../stream/use-stream";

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

/** A wait can be neither started nor cancelled in the past. */
export function useIsPresent(): boolean {
  const { at, incident } = useReplay();
  return at === undefined && incident === undefined;
}
