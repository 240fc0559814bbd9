import type { Watch } from "@/lib/kinds/watch/watch";
import {
  countChanges,
  diffInSlices,
  isSameVersion,
  type Change,
  type KnownObject,
} from "@/server/queries/diff";
import type { Reporter } from "@/server/recorder/reporter";
import { scoped } from "@/server/util/signals";
import { inSlices } from "@/server/util/steps";
import { indexEntries, ObjectCache, withFields } from "./object-cache";
import {
  HistoryLost,
  type Consumer,
  type Cursor,
  type FieldTracker,
  type Item,
  type ListOptions,
  type Source,
  type Update,
} from "./source";

/** Outlining a large object takes about as long as parsing it did. */
const OUTLINES_AT_A_TIME = 250;

export interface MirrorOptions<Value> {
  id: string;
  source: Source<Value>;
  reporter: Reporter;
  consumer?: Consumer<Value>;
  fields?: FieldTracker<Value>;
  /** Where this watch stood when it last ran. */
  saved?: { watch: Watch; objects: KnownObject[] };
}

/** A watch's copy of its store, with the cursor that it is true at. It reports every change. */
export class Mirror<Value> {
  readonly cache = new ObjectCache();
  cursor: Cursor | undefined;
  /** A saved cache is one that the consumer has never been given. */
  private hasListed = false;

  constructor(private readonly options: MirrorOptions<Value>) {
    if (!options.saved) return;
    const { revision, store } = options.saved.watch;
    this.cursor = { revision, store };
    this.cache.replace(options.saved.objects);
  }

  async baseline(signal: AbortSignal): Promise<Cursor> {
    const { id: watch, reporter } = this.options;
    const { cursor, items, durationMs, adopt } = await this.list(signal);
    const listed = { watch, ...cursor, objects: items.length, durationMs };
    reporter.emit({ type: "watch.listed", ...listed }, items);
    return adopt();
  }

  /**
   * Takes up a saved cursor. Values are never saved, so they come from a list at that revision,
   * which also shows that the store is still the one that the cursor came from.
   */
  async resume(saved: Cursor, signal: AbortSignal): Promise<Cursor> {
    const listing = await this.list(signal, { at: saved }).catch((error: unknown) => {
      if (!(error instanceof HistoryLost) || error.reason === "rewound") throw error;
      const message = `the history since the watch last ran is gone (${error.message})`;
      throw new HistoryLost("restart", message, error.compactedAt);
    });
    const { revision } = listing.cursor;
    const options = { revision, compareIdentity: true };
    const changes = await diffInSlices(this.cache.entries, listing.listed, options, signal);
    if (revision === saved.revision && changes.length === 0) return listing.adopt();
    throw new HistoryLost("restart", `the store at ${saved.revision} is not as it was recorded`);
  }

  async resync(from: Cursor, loss: HistoryLost, unseenSince: string, signal: AbortSignal) {
    const { id: watch, source, reporter } = this.options;
    const { entries } = this.cache;
    // After any other loss, the cache's own summaries may be what is wrong.
    const known = loss.reason === "compacted" || loss.reason === "expired" ? entries : undefined;
    const { cursor, items, listed, durationMs, adopt } = await this.list(signal, { known });
    const { revision, store } = cursor;
    const compareIdentity = loss.reason !== "rewound" || source.identitySurvivesRewind;
    const found = await diffInSlices(entries, listed, { revision, compareIdentity }, signal);
    const changes = await this.explain(found, items, signal);

    // The rest is one tick and so one commit: no crash can part the changes from their resync.
    this.report(changes, true);
    reporter.emit({
      type: "watch.resynced",
      watch,
      cause: loss.reason,
      detail: loss.message,
      from: from.revision,
      to: revision,
      store,
      unseenSince,
      compactedAt: loss.compactedAt,
      ...countChanges(changes),
      durationMs,
    });
    return adopt(known && this.hasListed ? changes : undefined);
  }

  /** `accepted` is called once the updates are known to fit, and before they are reported. */
  advance(cursor: Cursor, updates: Update<Value>[], accepted: () => void): Change[] {
    const { fields } = this.options;
    for (const update of updates)
      if (update.kind === "put") update.item.outline = fields?.outline(update.item);
    const changes = this.cache.apply(updates, fields);
    this.cursor = cursor;
    accepted();
    this.report(changes, false);
    if (changes.length > 0) this.options.consumer?.update(updates);
    return changes;
  }

  /** Nothing changes until `adopt` is called. */
  private async list(signal: AbortSignal, options?: ListOptions) {
    const { source, consumer, fields } = this.options;
    const started = performance.now();
    const { cursor, items } = await scoped(signal, (scope) => source.list(scope.signal, options));
    const durationMs = Math.round(performance.now() - started);
    await inSlices(fields ? items : [], { size: OUTLINES_AT_A_TIME, signal }, (item) => {
      const old = options?.known?.get(item.key);
      item.outline =
        (old && isSameVersion(old, item) ? old.outline : undefined) ?? fields?.outline(item);
    });
    const listed = await indexEntries(items, signal);
    const adopt = (changes?: readonly Change[]) => {
      this.cache.adopt(listed);
      this.cursor = cursor;
      this.hasListed = true;
      consumer?.replace(items, changes && updatesFor(changes, items));
      return cursor;
    };
    return { cursor, items, listed, durationMs, adopt };
  }

  /** Adds the fields to the modifications that a list has found. */
  private async explain(found: Change[], items: Item<Value>[], signal: AbortSignal) {
    const keys = new Set(found.map(({ key }) => key));
    const byKey = new Map(items.filter(({ key }) => keys.has(key)).map((item) => [item.key, item]));
    const changes: Change[] = [];
    await inSlices(found, { size: OUTLINES_AT_A_TIME, signal }, (change) => {
      const old = this.cache.entries.get(change.key);
      changes.push(withFields(change, old, byKey.get(change.key), this.options.fields));
    });
    return changes;
  }

  private report(changes: readonly Change[], inferred: boolean): void {
    const { id: watch, reporter } = this.options;
    for (const change of changes) {
      reporter.emit({ type: "object.changed", watch, ...change, inferred });
    }
  }
}

/** Deletions come first, so that an object that was made again is gone before it is put. */
function updatesFor<Value>(changes: readonly Change[], items: Item<Value>[]): Update<Value>[] {
  const changed = new Set(changes.map(({ key }) => key));
  const deletions = changes.filter(({ change }) => change === "deleted");
  return [
    ...deletions.map(({ key, revision }) => ({ kind: "delete" as const, key, revision })),
    ...items.filter(({ key }) => changed.has(key)).map((item) => ({ kind: "put" as const, item })),
  ];
}
