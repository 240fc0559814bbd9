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
import { indexEntries, ObjectCache } from "./object-cache";
import { packingOutlines } from "./packed-outlines";
import {
  HistoryLost,
  type Consumer,
  type Cursor,
  type FieldTracker,
  type Item,
  type Listing,
  type ListOptions,
  type Source,
  type Update,
} from "./source";

export interface MirrorOptions<Value> {
  id: string;
  source: Source<Value>;
  reporter: Reporter;
  consumer?: Consumer<Value, unknown>;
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

  private readonly options: Omit<MirrorOptions<Value>, "saved">;

  constructor({ saved, fields, ...options }: MirrorOptions<Value>) {
    this.options = { ...options, fields: fields && packingOutlines(fields) };
    if (!saved) return;
    const { revision, store } = saved.watch;
    this.cursor = { revision, store };
    this.cache.replace(saved.objects);
  }

  async baseline(signal: AbortSignal): Promise<Cursor> {
    const { id: watch, reporter } = this.options;
    const { cursor, listed, durationMs, adopt } = await this.list(signal);
    const details = { watch, ...cursor, objects: listed.size, durationMs };
    reporter.emit({ type: "watch.listed", ...details }, [...listed.values()]);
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
    const { cursor, listed, edits, durationMs, adopt } = await this.list(signal, { known });
    const { revision, store } = cursor;
    const compareIdentity = loss.reason !== "rewound" || source.identitySurvivesRewind;
    const found = await diffInSlices(entries, listed, { revision, compareIdentity }, signal);
    const changes = found.map((change) =>
      change.change === "modified" ? { ...change, ...edits.get(change.key) } : change,
    );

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
    if (changes.length === 0) return changes;
    for (const update of updates) if (update.kind === "put") this.digest(update.item);
    this.options.consumer?.update(updates);
    return changes;
  }

  /** Nothing changes until `adopt` is called. */
  private async list(signal: AbortSignal, options: ListOptions = {}) {
    const { source, consumer, fields } = this.options;
    /** The fields of each object that differs from the cache, which only its value can tell. */
    const edits = new Map<string, ReturnType<FieldTracker<Value>["compare"]>>();
    const onRead = (item: Item<Value>) => {
      const old = this.cache.entries.get(item.key);
      const isSame = old?.identity === item.identity && isSameVersion(old, item);
      item.outline = (isSame && options.known ? old.outline : undefined) ?? fields?.outline(item);
      // So that the two copies of a large store are not both held until the end.
      if (isSame && !this.hasListed) old.summary = item.summary;
      if (!isSame && fields && old?.outline !== undefined && item.outline !== undefined) {
        edits.set(item.key, fields.compare(old.outline, item.outline, item.value));
      }
      this.digest(item);
    };
    const started = performance.now();
    const { cursor, items }: Listing<unknown> = await scoped(signal, (scope) =>
      source.list(scope.signal, { ...options, onRead }),
    );
    const durationMs = Math.round(performance.now() - started);
    const listed = await indexEntries(items, signal);
    const adopt = async (changes?: readonly Change[]) => {
      this.cache.adopt(listed);
      this.cursor = cursor;
      this.hasListed = true;
      await consumer?.replace(items, changes && updatesFor(changes, items));
      return cursor;
    };
    return { cursor, listed, edits, durationMs, adopt };
  }

  /** Replaces an item's value with what the consumer needs of it. */
  private digest(item: Item<Value>): void {
    const { consumer } = this.options;
    if (!consumer || consumer.digest) (item as Item<unknown>).value = consumer?.digest?.(item);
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
