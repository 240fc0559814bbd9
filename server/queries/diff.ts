import type { EventOf } from "@/lib/core/events";
import type { Summary } from "@/lib/model/fields";
import { isBefore } from "@/lib/util/revision";
import { inSlices } from "../util/steps";

const SLICE = 2000;

/** What a watch keeps of an object. */
export interface KnownObject {
  key: string;
  revision: string;
  /** Changes when the object is deleted and made again: its UID, or etcd's create revision. */
  identity: string;
  /**
   * A hash of the value, where a restore can give one revision two different values. It is never
   * saved, since a short secret can be guessed from its hash.
   */
  fingerprint?: string;
  summary?: Summary;
  /** Its shape, to tell which fields a change touches. It holds checksums, and is never saved either. */
  outline?: string;
}

export type Change = Pick<
  EventOf<"object.changed">,
  "key" | "revision" | "change" | "identity" | "before" | "after" | "fields" | "moreFields" | "by"
>;

interface DiffOptions {
  revision: string;
  compareIdentity: boolean;
}

export function added(entry: KnownObject): Change {
  const { key, revision, identity, summary } = entry;
  return { key, revision, identity, change: "added", after: summary };
}

export function modified(old: KnownObject, entry: KnownObject): Change {
  const { key, revision, identity, summary } = entry;
  return { key, revision, identity, change: "modified", after: summary, before: old.summary };
}

export function deleted(old: KnownObject, revision: string): Change {
  return { key: old.key, revision, change: "deleted", before: old.summary };
}

export function isSameVersion(old: KnownObject, entry: KnownObject): boolean {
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
  cached: ReadonlyMap<string, KnownObject>,
  listed: readonly KnownObject[],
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
  cached: ReadonlyMap<string, KnownObject>,
  listed: ReadonlyMap<string, KnownObject>,
  options: DiffOptions,
  signal: AbortSignal,
): Promise<Change[]> {
  const pace = { size: SLICE, signal };
  const unmatched = new Map<string, KnownObject>();
  const differing: KnownObject[] = [];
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
