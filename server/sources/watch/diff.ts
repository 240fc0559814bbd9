import type { EventOf } from "@/lib/core/events";
import { isBefore } from "@/lib/util/revision";
import { inSlices } from "@/server/util/steps";
import type { Entry } from "./source";

const SLICE = 2000;

export type Change = Pick<
  EventOf<"object.changed">,
  "key" | "revision" | "change" | "identity" | "before" | "after"
>;

interface DiffOptions {
  revision: string;
  compareIdentity: boolean;
}

export function added(entry: Entry): Change {
  const { key, revision, identity, summary } = entry;
  return { key, revision, identity, change: "added", after: summary };
}

export function modified(old: Entry, entry: Entry): Change {
  const { key, revision, identity, summary } = entry;
  return { key, revision, identity, change: "modified", after: summary, before: old.summary };
}

export function deleted(old: Entry, revision: string): Change {
  return { key: old.key, revision, change: "deleted", before: old.summary };
}

export function isSameVersion(old: Entry, entry: Entry): boolean {
  if (old.revision !== entry.revision) return false;
  // A saved entry has lost its fingerprint, and its summary is the next best thing.
  return old.fingerprint === undefined && entry.fingerprint !== undefined
    ? JSON.stringify(old.summary) === JSON.stringify(entry.summary)
    : old.fingerprint === entry.fingerprint;
}

/**
 * The changes that turn the cache into a listing, oldest first. A list does not say when an object
 * went, so a deletion carries the latest revision at which it can have happened.
 */
export function diff(
  cached: ReadonlyMap<string, Entry>,
  listed: readonly Entry[],
  { revision, compareIdentity }: DiffOptions,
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

/** Like `diff`, but it sets aside what has not changed a slice at a time, and gives way between. */
export async function diffInSlices(
  cached: ReadonlyMap<string, Entry>,
  listed: ReadonlyMap<string, Entry>,
  options: DiffOptions,
  signal: AbortSignal,
): Promise<Change[]> {
  const pace = { size: SLICE, signal };
  const unmatched = new Map<string, Entry>();
  const differing: Entry[] = [];
  await inSlices(listed.values(), pace, (entry) => {
    const old = cached.get(entry.key);
    if (old?.identity === entry.identity && isSameVersion(old, entry)) return;
    differing.push(entry);
    if (old) unmatched.set(old.key, old);
  });
  await inSlices(cached.values(), pace, (old) => {
    if (!listed.has(old.key)) unmatched.set(old.key, old);
  });
  return diff(unmatched, differing, options);
}

export function countChanges(changes: readonly Change[]): Record<Change["change"], number> {
  const counts = { added: 0, modified: 0, deleted: 0 };
  for (const { change } of changes) counts[change] += 1;
  return counts;
}
