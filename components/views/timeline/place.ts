import { lengthOf, overlap, type Interval } from "@/lib/util/interval";

/** The plot's column, after that of the lanes' names. */
export const columns = "grid grid-cols-[var(--names)_minmax(0,1fr)] pr-3";

export function leftOf(at: number, range: Interval): string {
  return `${(100 * (at - range.from)) / lengthOf(range)}%`;
}

/** Where a stretch of time lies in a plot of `range`, if any of it does. */
export function place(part: Interval, range: Interval) {
  const shown = overlap(part, range);
  if (lengthOf(shown) <= 0) return undefined;
  return {
    left: leftOf(shown.from, range),
    width: `${(100 * lengthOf(shown)) / lengthOf(range)}%`,
  };
}
