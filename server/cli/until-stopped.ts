import { onAbort } from "../util/signals";

/** Kubernetes kills a pod 30 s after its SIGTERM, and we would rather say why we are late. */
const SHUTDOWN_LIMIT_MS = 20_000;

/** Runs `work` with a signal that SIGINT and SIGTERM abort, and waits for it to wind up. */
export async function untilStopped(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const stop = new AbortController();
  // The handlers stay for good: under npm one Ctrl-C arrives twice, and the second must not kill.
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort());

  const overdue = new Promise<never>((_, reject) => {
    const late = new Error(`could not shut down within ${SHUTDOWN_LIMIT_MS / 1000} s`);
    onAbort(stop.signal, () => setTimeout(reject, SHUTDOWN_LIMIT_MS, late));
  });
  try {
    await Promise.race([work(stop.signal), overdue]);
  } catch (error) {
    if (!stop.signal.aborted || !causedBy(error, stop.signal.reason)) throw error;
  }
}

/** A start-up that was cut short has not failed, but a failure to flush on the way out has. */
function causedBy(error: unknown, reason: unknown): boolean {
  return error === reason || (error instanceof Error && causedBy(error.cause, reason));
}
