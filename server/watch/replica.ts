import type { Watch } from "@/lib/state";
import type { Reporter } from "../recorder/reporter";
import { scoped } from "../signals";
import { countChanges, diff, type Change } from "./diff";
import { ObjectCache } from "./object-cache";
import { HistoryLost } from "./source";
import type { Consumer, Cursor, Entry, Listing, Source, Update } from "./source";

export interface ReplicaOptions<Value> {
  id: string;
  source: Source<Value>;
  reporter: Reporter;
  consumer?: Consumer<Value>;
  /** Where this watch stood when it last ran. */
  saved?: { watch: Watch; objects: Entry[] };
}

/** A watch's copy of its store, with the cursor that it is true at. It reports every change. */
export class Replica<Value> {
  readonly cache = new ObjectCache();
  cursor: Cursor | undefined;

  constructor(private readonly options: ReplicaOptions<Value>) {
    if (!options.saved) return;
    const { revision, store } = options.saved.watch;
    this.cursor = { revision, store };
    this.cache.replace(options.saved.objects);
  }

  async baseline(signal: AbortSignal): Promise<Cursor> {
    const { id: watch, reporter } = this.options;
    const { listing, durationMs } = await this.list(signal);
    const { cursor, items } = listing;
    const listed = { watch, ...cursor, objects: items.length, durationMs };
    reporter.emit({ type: "watch.listed", ...listed }, items);
    return this.adopt(listing);
  }

  /**
   * Takes up a saved cursor. Values are never saved, so they come from a list at that revision,
   * which also shows that the store is still the one that the cursor came from.
   */
  async resume(saved: Cursor, signal: AbortSignal): Promise<Cursor> {
    const { listing } = await this.list(signal, saved).catch((error: unknown) => {
      if (!(error instanceof HistoryLost) || error.reason === "rewound") throw error;
      const message = `the history since the watch last ran is gone (${error.message})`;
      throw new HistoryLost("restart", message, error.compactedAt);
    });
    const { revision } = listing.cursor;
    const changes = diff(this.cache.entries, listing.items, { revision, compareIdentity: true });
    if (revision === saved.revision && changes.length === 0) return this.adopt(listing);
    throw new HistoryLost("restart", `the store at ${saved.revision} is not as it was recorded`);
  }

  async resync(from: Cursor, loss: HistoryLost, unseenSince: string, signal: AbortSignal) {
    const { id: watch, source, reporter } = this.options;
    const { listing, durationMs } = await this.list(signal);
    const { revision, store } = listing.cursor;
    const compareIdentity = loss.reason !== "rewound" || source.identitySurvivesRewind;
    const changes = diff(this.cache.entries, listing.items, { revision, compareIdentity });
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
    return this.adopt(listing);
  }

  /** `accepted` is called once the updates are known to fit, and before they are reported. */
  advance(cursor: Cursor, updates: Update<Value>[], accepted: () => void): Change[] {
    const changes = this.cache.apply(updates);
    this.cursor = cursor;
    accepted();
    this.report(changes, false);
    if (changes.length > 0) this.options.consumer?.update(updates);
    return changes;
  }

  private async list(signal: AbortSignal, at?: Cursor) {
    const started = performance.now();
    const listing = await scoped(signal, (scope) => this.options.source.list(scope.signal, at));
    return { listing, durationMs: Math.round(performance.now() - started) };
  }

  private adopt({ cursor, items }: Listing<Value>): Cursor {
    this.cache.replace(items);
    this.cursor = cursor;
    this.options.consumer?.replace(items);
    return cursor;
  }

  private report(changes: readonly Change[], inferred: boolean): void {
    const { id: watch, reporter } = this.options;
    for (const change of changes) {
      reporter.emit({ type: "object.changed", watch, ...change, inferred });
    }
  }
}
