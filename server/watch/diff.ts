import type { EventOf } from "@/lib/events";
import { isBefore } from "@/lib/revision";
import type { Entry } from "./source";

export type Change = Pick<
  EventOf<"object.changed">,
  "key" | "revision" | "change" | "identity" | "before" | "after"
>;

export function added(entry: Entry): Change {
  const { key, revision, identity, summary } = entry;
  return { key, revision, identity, change: "added", after: summary };
}

export function modified(old: Entry, entry: Entry): Change {
  return { ...added(entry), change: "modified", before: old.summary };
}

export function deleted(old: Entry, revision: string): Change {
  return { key: old.key, revision, change: "deleted", before: old.summary };
}

export function isSameVersion(old: Entry, entry: Entry): boolean {
  const isSameValue = old.fingerprint === undefined || old.fingerprint === entry.fingerprint;
  return old.revision === entry.revision && isSameValue;
}

/**
 * The changes that turn the cache into a listing, oldest first. A list does not say when an object
 * went, so a deletion carries the latest revision at which it can have happened.
 */
export function diff(
  cached: ReadonlyMap<string, Entry>,
  listed: readonly Entry[],
  { revision, compareIdentity }: { revision: string; compareIdentity: boolean },
): Change[] {
  const changes: Change[] = [];
  const gone = new Map(cached);
  for (const entry of listed) {
    const old = cached.get(entry.key);
    gone.delete(entry.key);
    if (!old) changes.push(added(entry));
    else if (compareIdentity && old.identity !== entry.identity) {
      changes.push(deleted(old, entry.revision), added(entry));
    } else if (!isSameVersion(old, entry)) changes.push(modified(old, entry));
  }
  // The sort is stable, so a re-created object's deletion stays ahead of its addition.
  changes.sort(
    (a, b) => Number(isBefore(b.revision, a.revision)) - Number(isBefore(a.revision, b.revision)),
  );
  for (const old of gone.values()) changes.push(deleted(old, revision));
  return changes;
}
