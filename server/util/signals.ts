/** Resolves after `ms`, or at once when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      unlink();
      resolve();
    }, ms);
    const unlink = onAbort(signal, () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/** Calls `action` on abort, or at once if that has already happened. Returns its own undo. */
export function onAbort(signal: AbortSignal, action: () => void): () => void {
  if (signal.aborted) action();
  else signal.addEventListener("abort", action, { once: true });
  return () => signal.removeEventListener("abort", action);
}

/**
 * Runs `work` under a controller that aborts with `parent`, and once the work is over. Work that
 * is aborted rejects with the abort's reason, whatever it threw itself. `AbortSignal.any` is not
 * used because it leaks on a long-lived parent under Node 20.
 */
export async function scoped<Result>(
  parent: AbortSignal,
  work: (scope: AbortController) => Promise<Result>,
): Promise<Result> {
  const scope = new AbortController();
  const unlink = onAbort(parent, () => scope.abort(parent.reason));
  try {
    const result = await work(scope);
    scope.signal.throwIfAborted();
    return result;
  } catch (error) {
    scope.signal.throwIfAborted();
    throw error;
  } finally {
    unlink();
    scope.abort();
  }
}

/** Aborts the scope with `message` unless it ends, or the returned timer is cleared, in time. */
export function deadline(scope: AbortController, ms: number, message: string): NodeJS.Timeout {
  const timer = setTimeout(() => scope.abort(new Error(message)), ms);
  onAbort(scope.signal, () => clearTimeout(timer));
  return timer;
}

/** Calls `action` every `ms` until the signal aborts. */
export function every(ms: number, signal: AbortSignal, action: () => void): void {
  const timer = setInterval(action, ms);
  onAbort(signal, () => clearInterval(timer));
}
