import { useSyncExternalStore } from "react";

const never = () => () => undefined;

/** Something that only the browser knows and that never changes. `guess` holds until hydration. */
export function useBrowserFact(read: () => boolean, guess: boolean): boolean {
  return useSyncExternalStore(never, read, () => guess);
}
