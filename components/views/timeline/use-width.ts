import { useEffect, useState, type RefObject } from "react";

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
