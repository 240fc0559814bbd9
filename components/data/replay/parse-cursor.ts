/** The cursor while it has no time: an incident's start is not yet known, or the address is wrong. */
export const NO_TIME = 0;

const ZONED = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;

/** Reads the address's `at`. Without a zone it would be another moment for each reader. */
export function parseCursor(text: string): number {
  // The plus of an offset that nobody escaped arrives as a space.
  const time = text.replace(" ", "+");
  return (ZONED.test(time) && Date.parse(time)) || NO_TIME;
}
