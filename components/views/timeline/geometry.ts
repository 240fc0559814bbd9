import { useEffect, useState, type RefObject } from "react";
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

/** An element's width in rem, so that what depends on it grows with the type. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
      if (entry) setWidth(Math.round(entry.contentRect.width / rem));
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

/** Keeps a bucket at least 2 px wide. */
export function useBuckets(): number {
  const [buckets] = useState(() => (window.innerWidth < 640 ? 120 : 480));
  return buckets;
}
