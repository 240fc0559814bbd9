import {
  added,
  deleted,
  isSameVersion,
  modified,
  type Change,
  type KnownObject,
} from "@/server/queries/diff";
import { pageOf, type PageQuery } from "@/server/queries/object-pages";
import { inSlices } from "@/server/util/steps";
import { HistoryLost, type FieldTracker, type Item, type Update } from "./source";

const SLICE = 2000;

/** The objects of one watch, without their values. */
export class ObjectCache {
  private byKey = new Map<string, KnownObject>();
  private sortedKeys: string[] | undefined;

  get entries(): ReadonlyMap<string, KnownObject> {
    return this.byKey;
  }

  replace(items: readonly KnownObject[]): void {
    this.adopt(new Map(items.map((item) => [item.key, withoutValue(item)])));
  }

  /** Like `replace`, with what `indexEntries` has made. The map is the cache's from now on. */
  adopt(byKey: Map<string, KnownObject>): void {
    this.byKey = byKey;
    this.sortedKeys = undefined;
  }

  /** Applies all of the updates, or none if one of them shows that an earlier one was missed. */
  apply<Value>(updates: readonly Update<Value>[], fields?: FieldTracker<Value>): Change[] {
    const staged = new Map<string, KnownObject | undefined>();
    const changes: Change[] = [];
    for (const update of updates) {
      const key = update.kind === "put" ? update.item.key : update.key;
      const old = staged.has(key) ? staged.get(key) : this.byKey.get(key);
      const change = changeOf(old, update);
      if (change)
        changes.push(update.kind === "put" ? withEdits(change, old, update.item, fields) : change);
      staged.set(key, update.kind === "put" ? withoutValue(update.item) : undefined);
    }
    for (const [key, entry] of staged) {
      if (entry) this.byKey.set(key, entry);
      else this.byKey.delete(key);
    }
    if (changes.some(({ change }) => change !== "modified")) this.sortedKeys = undefined;
    return changes;
  }

  page(query: PageQuery) {
    return pageOf(this.byKey, () => (this.sortedKeys ??= [...this.byKey.keys()].sort()), query);
  }
}

/** A listing as a cache would hold it, made a slice at a time. */
export async function indexEntries(items: readonly KnownObject[], signal: AbortSignal) {
  const byKey = new Map<string, KnownObject>();
  await inSlices(items, { size: SLICE, signal }, (item) => byKey.set(item.key, withoutValue(item)));
  return byKey;
}

function withEdits<Value>(
  change: Change,
  old: KnownObject | undefined,
  item: Item<Value> | undefined,
  fields: FieldTracker<Value> | undefined,
): Change {
  if (change.change !== "modified" || old?.outline === undefined || item?.outline === undefined)
    return change;
  return { ...change, ...fields?.compare(old.outline, item.outline, item.value) };
}

function withoutValue({
  key,
  revision,
  identity,
  fingerprint,
  summary,
  outline,
}: KnownObject): KnownObject {
  return { key, revision, identity, fingerprint, summary, outline };
}

function changeOf(old: KnownObject | undefined, update: Update<unknown>): Change | undefined {
  if (update.kind === "delete") {
    if (old) return deleted(old, update.revision);
    throw new HistoryLost("drift", `${update.key} was deleted, but the watch never saw it added`);
  }
  const { item } = update;
  if (!old) return added(item);
  if (old.identity !== item.identity) {
    throw new HistoryLost("drift", `${item.key} was made again, but the watch never saw it go`);
  }
  return isSameVersion(old, item) ? undefined : modified(old, item);
}
