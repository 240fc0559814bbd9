/**
 * Events or gaps, less the stalls. A server shares its event loop with the test, so on a busy
 * machine it may be held up for a second at any time, and then rightly records that.
 */
export function butStalls<Entry extends { cause?: string }>(entries: Entry[]): Entry[] {
  return entries.filter(({ cause }) => cause !== "stall");
}
