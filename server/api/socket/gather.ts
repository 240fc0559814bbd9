import { onAbort } from "@/server/util/signals";

/** The work gets at most a fifth of the time. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 1000;

/**
 * Gives a function that has an item served: at once if it comes alone, and together with the others
 * if they come in a joining. It is for work that costs about the same for one item as for many.
 */
export function gather<Item>(serve: (items: Item[]) => void, signal: AbortSignal) {
  const waiting: Item[] = [];
  let rest: NodeJS.Timeout | undefined;
  onAbort(signal, () => clearTimeout(rest));

  function serveWaiting(): void {
    rest = undefined;
    if (waiting.length === 0 || signal.aborted) return;
    const started = performance.now();
    serve(waiting.splice(0));
    const restMs = (performance.now() - started) * REST_FACTOR;
    rest = setTimeout(serveWaiting, Math.min(restMs, LONGEST_REST_MS));
  }

  return (item: Item): void => {
    waiting.push(item);
    if (!rest) serveWaiting();
  };
}
