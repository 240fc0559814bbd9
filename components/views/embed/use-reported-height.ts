import { useEffect, type RefObject } from "react";
import { HEIGHT_MESSAGE } from "@/lib/protocol/cards/card";

/**
 * Tells the framing page an element's height, whenever that changes. The document's own height
 * would never be less than the frame's, and so the frame could only grow.
 */
export function useReportedHeight(
  element: RefObject<HTMLElement | null>,
  frameAncestors: readonly string[] | undefined,
): void {
  useEffect(() => {
    const { current } = element;
    if (!current || !frameAncestors || window.parent === window) return;
    const origins = parentOrigins(frameAncestors);
    const observer = new ResizeObserver(() => {
      const height = Math.ceil(current.getBoundingClientRect().height);
      for (const origin of origins) {
        window.parent.postMessage({ type: HEIGHT_MESSAGE, height }, origin);
      }
    });
    observer.observe(current);
    return () => observer.disconnect();
  }, [element, frameAncestors]);
}

/** A pattern cannot be posted to. The browser has already held the page that it names to the list. */
function parentOrigins(frameAncestors: readonly string[]): string[] {
  const parent = (location.ancestorOrigins as DOMStringList | undefined)?.item(0);
  if (parent && parent !== "null") return [parent];
  return frameAncestors.flatMap((allowed) => {
    if (allowed === "'self'") return location.origin;
    if (!allowed.includes("*")) return allowed;
    return document.referrer === "" ? [] : new URL(document.referrer).origin;
  });
}
