import type { WatchSpec } from "@/lib/model";
import type { Reporter } from "../recorder/reporter";
import { every, onAbort, pause, scoped } from "../signals";
import { Auditor } from "./auditor";
import { Backoff } from "./backoff";
import { classifyEnding, type Ending } from "./classify-ending";
import { diff, type Change } from "./diff";
import { Liveness } from "./liveness";
import { ObjectCache } from "./object-cache";
import type { Consumer, Cursor, HistoryLost, Listing, Source, Update } from "./source";

/** A stream that stays open for this long has shown that the trouble before it is over. */
const PROBATION_MS = 1000;
const TICK_MS = 250;

export interface WatchOptions<Value> {
  id: string;
  spec: Omit<WatchSpec, "silenceLimitMs">;
  source: Source<Value>;
  reporter: Reporter;
  consumer?: Consumer<Value>;
  /** `Infinity` turns the audit off. */
  auditMs: number;
}

/** Lists, then watches from the list's revision, for as long as it runs. It never gives up. */
export class WatchLoop<Value> {
  readonly cache = new ObjectCache();
  private readonly liveness: Liveness;
  private readonly auditor: Auditor;
  private readonly backoff = new Backoff();
  private cursor: Cursor | undefined;
  /** Why the next attempt must begin with a resync. */
  private loss: HistoryLost | undefined;
  private stream: AbortController | undefined;
  private justListed = false;
  private emptyStreams = 0;

  constructor(private readonly options: WatchOptions<Value>) {
    const { id: watch, source, reporter, auditMs: intervalMs } = options;
    const interrupt = (error: Error) => this.stream?.abort(error);
    this.liveness = new Liveness(watch, reporter);
    this.auditor = new Auditor({
      watch,
      source,
      reporter,
      intervalMs,
      interrupt,
      cache: this.cache,
    });
  }

  /** Resolves once the signal has aborted and the source has let go of its connections. */
  async run(signal: AbortSignal): Promise<void> {
    const { id, spec, source, reporter } = this.options;
    reporter.emit({
      type: "watch.added",
      watch: id,
      ...spec,
      silenceLimitMs: source.silenceLimitMs,
    });
    every(TICK_MS, signal, () => this.tick());

    while (!signal.aborted) {
      const ending = await this.attempt(signal);
      if (ending) await this.react(ending, signal);
    }
    this.auditor.abandon();
  }

  private async attempt(signal: AbortSignal): Promise<Ending | undefined> {
    let error: unknown;
    try {
      const cursor = this.cursor && !this.loss ? this.cursor : await this.sync(signal);
      await scoped(signal, (scope) => this.follow(cursor, scope));
    } catch (thrown) {
      error = thrown;
    }
    if (signal.aborted) return undefined;
    return classifyEnding({
      error,
      emptyAgain: this.emptyStreams > 1,
      justListed: this.justListed,
    });
  }

  private async react(ending: Ending, signal: AbortSignal): Promise<void> {
    if (ending.next === "resume") return;
    this.auditor.abandon();
    this.loss = ending.loss ?? this.loss;
    if (ending.next === "resync") {
      this.liveness.syncing(ending.loss.message);
      return;
    }
    const delayMs = Math.max(this.backoff.next(), ending.atLeastMs ?? 0);
    this.liveness.waiting(ending.status, ending.message, delayMs);
    await pause(delayMs, signal);
  }

  private tick(): void {
    if (!this.liveness.isLive) return;
    const silentMs = this.liveness.silentForMs();
    if (silentMs < this.options.source.silenceLimitMs) void this.auditor.auditIfDue();
    else this.stream?.abort(new Error(`no sign of life for ${Math.round(silentMs / 1000)} s`));
  }

  private async sync(signal: AbortSignal): Promise<Cursor> {
    const { id: watch, source, reporter, consumer } = this.options;
    const started = performance.now();
    const listing = await scoped(signal, (scope) => source.list(scope.signal));
    const durationMs = Math.round(performance.now() - started);
    const { cursor, items } = listing;

    if (this.cursor && this.loss) this.reportResync(this.cursor, listing, this.loss, durationMs);
    else {
      const { revision } = cursor;
      reporter.emit({ type: "watch.listed", watch, revision, objects: items.length, durationMs });
    }
    this.cache.replace(items);
    this.cursor = cursor;
    this.loss = undefined;
    this.justListed = true;
    this.liveness.confirm(cursor.revision);
    this.auditor.verified();
    consumer?.replace(items);
    return cursor;
  }

  private reportResync(from: Cursor, to: Listing<Value>, loss: HistoryLost, durationMs: number) {
    const { id: watch, source, reporter } = this.options;
    const { revision } = to.cursor;
    const compareIdentity = loss.reason !== "rewound" || source.identitySurvivesRewind;
    const changes = diff(this.cache.entries, to.items, { revision, compareIdentity });
    this.reportChanges(changes, true);

    const counts = { added: 0, modified: 0, deleted: 0 };
    for (const { change } of changes) counts[change] += 1;
    // Drift went unnoticed while the stream looked alive, so it may be as old as the last audit.
    const confirmedAt = loss.reason === "drift" ? null : this.liveness.confirmedAt;
    reporter.emit({
      type: "watch.resynced",
      watch,
      cause: loss.reason,
      detail: loss.message,
      from: from.revision,
      to: revision,
      unseenSince: confirmedAt ?? this.auditor.verifiedAt,
      compactedAt: loss.compactedAt,
      ...counts,
      durationMs,
    });
  }

  /** Runs one stream to its end. */
  private async follow(from: Cursor, scope: AbortController): Promise<void> {
    let { revision } = from;
    let probation: NodeJS.Timeout | undefined;
    onAbort(scope.signal, () => clearTimeout(probation));
    this.stream = scope;
    this.emptyStreams += 1;

    await this.options.source.watch(
      from,
      {
        opened: () => {
          // A source may accept a watch only to cancel it, so after trouble that is not enough.
          if (!this.backoff.active) this.becomeLive(revision);
          probation = setTimeout(() => {
            this.becomeLive(revision);
            this.backoff.reset();
            this.justListed = false;
            this.emptyStreams = 0;
          }, PROBATION_MS);
        },
        confirmed: () => {
          if (this.liveness.isLive) this.liveness.confirm(revision);
        },
        advanced: (to, updates) => {
          this.advance({ ...from, revision: to }, updates);
          revision = to;
        },
      },
      scope.signal,
    );
  }

  private advance(cursor: Cursor, updates: Update<Value>[]): void {
    const changes = this.cache.apply(updates);
    this.cursor = cursor;
    this.becomeLive(cursor.revision);
    this.reportChanges(changes, false);
    this.auditor.delivered(cursor.revision, changes);
    if (changes.length === 0) return;
    this.emptyStreams = 0;
    this.options.consumer?.update(updates);
  }

  private becomeLive(revision: string): void {
    if (!this.liveness.isLive && this.backoff.active) this.auditor.recovered();
    this.liveness.live(revision);
  }

  private reportChanges(changes: readonly Change[], inferred: boolean): void {
    const { id: watch, reporter } = this.options;
    for (const change of changes) {
      reporter.emit({ type: "object.changed", watch, ...change, inferred });
    }
  }
}
