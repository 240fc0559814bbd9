/** The timeout is for each operation, so a peer that drips bytes needs a bound on the whole. */
export const TIMEOUTS_PER_PROBE = 5;
/** How late a result may be before the node is stale. */
export const GRACE_MS = 2000;
/** The two ends of a link speak every second, and each gives the other up after this long. */
export const SILENCE_MS = 5000;

/** From a probe's time until its result is overdue: the longest wait for room, then the longest probe. */
export function patienceMs(intervalMs: number, timeoutMs: number): number {
  return intervalMs / 2 + timeoutMs * TIMEOUTS_PER_PROBE + GRACE_MS;
}
