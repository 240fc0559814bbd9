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

interface Row {
  does: string;
  /** The way with a pointer, which leads up to the keys. */
  how?: string;
  keys: string[];
}

export function KeyList({ rows }: { rows: Row[] }) {
  return (
    <dl className="space-y-2">
      {rows.map(({ does, how, keys }) => (
        <div key={does} className="flex items-center justify-between gap-4">
          <dt>{does}</dt>
          <dd className="flex items-center gap-1 text-xs text-muted">
            {how}
            {keys.map((key) => (
              <Kbd key={key}>{key}</Kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Kbd({ children }: { children: string }) {
  return (
    <kbd className="inline-block min-w-5 rounded-sm border border-faint bg-surface px-1 text-center font-sans text-xs leading-4.5">
      {children}
    </kbd>
  );
}
