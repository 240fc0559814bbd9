import { useEffect, useEffectEvent } from "react";

const TAKES_TEXT = "input:not([type=range], [type=file]), textarea, select, [contenteditable]";

/** Binds keys for the whole page, but not while typing. `actionOf` says what a key does, if anything. */
export function useKeys(
  actionOf: (event: KeyboardEvent, target: Element) => (() => void) | undefined,
): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { target } = event;
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey) return;
    if (!(target instanceof Element) || target.closest(TAKES_TEXT)) return;
    const action = actionOf(event, target);
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    // On the window, so that every widget has had its turn.
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}
