import { useEffect } from "react";

const steps: Record<string, number | undefined> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

/** `/` searches, the arrows or j and k walk the rows of a list, and Escape closes the details. */
export function useShortcuts(): void {
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey) return;
  if (!(target instanceof Element)) return;
  const leavesSearch = key === "ArrowDown" && target.matches("input[type=search]");
  if (target.matches("input, textarea, select") && !leavesSearch) return;

  if (key === "Escape") document.querySelector<HTMLElement>("[data-close]")?.click();
  const next = key === "/" ? shown("input[type=search]")[0] : nextRow(target, key);
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (next instanceof HTMLInputElement) next.select();
}

function nextRow(from: Element, key: string): HTMLElement | undefined {
  const step = steps[key];
  if (step === undefined) return undefined;
  // Away from a list, the arrows are left to scroll.
  if (key.startsWith("Arrow") && !from.matches("[data-row], input")) return undefined;
  const rows = shown("[data-row]");
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  return rows.filter((row) => from.compareDocumentPosition(row) & side).at(step > 0 ? 0 : -1);
}

function shown(selector: string): HTMLElement[] {
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  return all.filter((element) => element.getClientRects().length > 0);
}
