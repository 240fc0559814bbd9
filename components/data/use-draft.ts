import { useSyncExternalStore } from "react";

/** Held outside the components, since a view or a popover that is left takes its state with it. */
const drafts = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Like `useState`, for typed work. It lasts until it is set to nothing, or the page is closed. */
export function useDraft<Value>(name: string): [Value | undefined, (value?: Value) => void] {
  const draft = useSyncExternalStore(
    subscribe,
    () => drafts.get(name) as Value | undefined,
    () => undefined,
  );
  function setDraft(value?: Value) {
    if (value === undefined) drafts.delete(name);
    else drafts.set(name, value);
    for (const listener of listeners) listener();
  }
  return [draft, setDraft];
}
