import { useShownState } from "@/components/data/stream/use-stream";
import { healthOfObject } from "@/lib/kinds/watch/read-object";
import type { WatchedObject } from "@/lib/protocol/answers";

/** Reads the health of a watch's objects, as of the moment that is shown. */
export function useObjectHealth(watch: string) {
  const state = useShownState();
  return (object: WatchedObject) => healthOfObject(object, watch, state);
}
