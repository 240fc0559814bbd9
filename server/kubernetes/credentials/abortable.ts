/** Stops waiting when the signal aborts. The work goes on, for whoever else is waiting for it. */
export function abortable<Value>(
  work: Promise<Value>,
  signal: AbortSignal,
  reason: () => unknown = (): unknown => signal.reason,
): Promise<Value> {
  const settled = new AbortController();
  const aborted = new Promise<void>((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve(), { signal: settled.signal });
  }).then(() => {
    throw reason();
  });
  return Promise.race([aborted, work]).finally(() => settled.abort());
}
