import type { Socket } from "socket.io";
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

/** What may queue for one browser behind the write that it has not yet taken. */
export const MAX_BACKLOG_BYTES = 4 * 2 ** 20;
/** A snapshot or a burst may be over the limit by itself, and a good link takes it in a moment. */
const GRACE_MS = 2000;

/** Drops a browser that does not keep up. It reconnects and asks from its last `seq`. */
export function limitBacklog({ conn }: Socket, onDrop: () => void): void {
  let backlog = 0;
  let overSince: number | undefined;
  conn.on("drain", () => {
    backlog = 0;
    overSince = undefined;
  });
  conn.on("packetCreate", ({ data }: { data?: unknown }) => {
    backlog += typeof data === "string" ? data.length : 0;
    if (backlog <= MAX_BACKLOG_BYTES) return;
    overSince ??= performance.now();
    if (performance.now() - overSince < GRACE_MS) return;
    onDrop();
    conn.close(true);
  });
}
