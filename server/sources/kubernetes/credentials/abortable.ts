import { onAbort } from "@/server/util/signals";

/** Stops waiting when the signal aborts. The work goes on, for whoever else is waiting for it. */
export function abortable<Value>(
  work: Promise<Value>,
  signal: AbortSignal,
  reason = () => signal.reason as Error,
): Promise<Value> {
  return new Promise((resolve, reject) => {
    const unlink = onAbort(signal, () => reject(reason()));
    void work.then(resolve, reject).finally(unlink);
  });
}
