import type { Watch, WatchSpec, WatchStatus } from "@/lib/kinds/watch/watch";
import { isoTime } from "@/lib/model/fields";
import type { Reporter } from "@/server/recorder/reporter";
import { every, onAbort, pause, scoped } from "@/server/util/signals";
import { Auditor, type AuditTiming } from "./auditor";
import { Mirror, type MirrorOptions } from "./mirror";
import type { ObjectCache } from "./object-cache";
import { Pacing, type Ending } from "./pacing";
import type { Cursor, HistoryLost, Sink } from "./source";

/** A stream that stays open for this long has shown that the trouble before it is over. */
const PROBATION_MS = 1000;
const TICK_MS = 250;

export interface WatchOptions<Value> extends MirrorOptions<Value> {
  spec: Omit<WatchSpec, "silenceLimitMs">;
  /** `Infinity` turns the audit off. */
  auditMs: number;
  auditTiming?: AuditTiming;
  /** The longest pause between attempts, where the usual cap is too slow. */
  maxPauseMs?: number;
  /** Errors that end the run, for a caller who retries them at its own pace. */
  givesUpOn?: (error: unknown) => boolean;
}

/** Lists, then watches from the list's revision, for as long as it runs. */
export class WatchLoop<Value> {
  readonly cache: ObjectCache;
  private readonly mirror: Mirror<Value>;
  private readonly liveness: Liveness;
  private readonly auditor: Auditor;
  private readonly pacing = new Pacing();
  /** A saved cursor comes without the values that the consumer needs. */
  private hasValues = false;
  /** Why the next attempt must begin with a resync. */
  private loss: HistoryLost | undefined;
  private stream: AbortController | undefined;

  /** Without the saved objects, which would otherwise be held for as long as it runs. */
  private readonly options: Omit<WatchOptions<Value>, "saved">;
  private readonly isResumed: boolean;

  constructor({ saved, ...options }: WatchOptions<Value>) {
    this.options = options;
    this.isResumed = saved !== undefined;
    const { id: watch, source, reporter, auditMs: intervalMs } = options;
    const interrupt = (error: Error) => this.stream?.abort(error);
    this.mirror = new Mirror({ ...options, saved });
    this.cache = this.mirror.cache;
    this.liveness = new Liveness(watch, reporter, saved?.watch);
    this.auditor = new Auditor({
      watch,
      source,
      reporter,
      intervalMs,
      interrupt,
      cache: this.cache,
      timing: options.auditTiming,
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
      resumed: this.isResumed,
    });
    every(TICK_MS, signal, () => this.tick());

    try {
      while (!signal.aborted) {
        const ending = await this.attempt(signal);
        if (ending) await this.react(ending, signal);
      }
    } finally {
      this.auditor.abandon();
    }
  }

  private async attempt(signal: AbortSignal): Promise<Ending | undefined> {
    let error: unknown;
    try {
      const cursor = await this.prepare(signal);
      await scoped(signal, (scope) => this.follow(cursor, scope));
    } catch (thrown) {
      if (this.options.givesUpOn?.(thrown)) throw thrown;
      error = thrown;
    }
    return signal.aborted ? undefined : this.pacing.classify(error, this.mirror.cursor?.revision);
  }

  private async react(ending: Ending, signal: AbortSignal): Promise<void> {
    if (ending.next === "resume") return;
    this.auditor.abandon();
    this.loss = ending.loss ?? this.loss;
    if (ending.next === "resync") {
      this.liveness.syncing(ending.loss.message);
      return;
    }
    const backoffMs = this.pacing.pauseMs({ beforeList: ending.loss !== undefined });
    const pauseMs = Math.min(backoffMs, this.options.maxPauseMs ?? Infinity);
    const delayMs = Math.max(pauseMs, ending.atLeastMs ?? 0);
    this.liveness.waiting(ending.status, ending.message, delayMs);
    await pause(delayMs, signal);
  }

  private tick(): void {
    if (!this.liveness.isLive) return;
    const silentMs = this.liveness.silentForMs();
    if (silentMs < this.options.source.silenceLimitMs) void this.auditor.auditIfDue();
    else this.stream?.abort(new Error(`no sign of life for ${Math.round(silentMs / 1000)} s`));
  }

  /** Gives the cursor to watch from, after whatever list that takes. */
  private async prepare(signal: AbortSignal): Promise<Cursor> {
    const { mirror, loss, liveness, auditor } = this;
    const from = mirror.cursor;
    if (from && !loss && this.hasValues) return from;

    let cursor: Cursor;
    if (from && !loss) cursor = await mirror.resume(from, signal);
    else {
      // Drift went unnoticed while the stream looked alive, so it may be as old as the last audit.
      const unseenSince =
        (loss?.reason === "drift" ? null : liveness.completeAt) ?? auditor.verifiedAt;
      cursor = await (from && loss
        ? mirror.resync(from, loss, unseenSince, signal)
        : mirror.baseline(signal));
      this.pacing.listed(cursor.revision, { isResync: loss !== undefined });
      liveness.complete(cursor.revision);
    }
    this.loss = undefined;
    this.hasValues = true;
    auditor.verified();
    return cursor;
  }

  /** Runs one stream to its end. */
  private async follow(from: Cursor, scope: AbortController): Promise<void> {
    const { pacing, liveness, auditor } = this;
    const stream = { revision: from.revision, changes: 0 };
    const live = () => this.becomeLive(stream.revision);
    let probation: NodeJS.Timeout | undefined;
    onAbort(scope.signal, () => clearTimeout(probation));

    const sink: Sink<Value> = {
      opened() {
        // A source may accept a watch only to cancel it, so after trouble that is not enough.
        if (!pacing.isWary) live();
        probation = setTimeout(() => {
          live();
          pacing.streamStayedOpen();
        }, PROBATION_MS);
      },
      receiving() {
        probation?.refresh();
        auditor.abandon();
        liveness.behind();
      },
      confirmed() {
        if (liveness.isLive) liveness.complete(stream.revision);
      },
      advanced: (revision, updates) => {
        const changes = this.mirror.advance({ ...from, revision }, updates, () => {
          stream.revision = revision;
          live();
        });
        stream.changes += changes.length;
        auditor.delivered(revision, changes);
      },
    };

    this.stream = scope;
    pacing.streamStarted();
    await this.options.source.watch(from, sink, scope.signal);
    if (stream.changes > 0 && stream.revision !== from.revision) pacing.streamProgressed();
  }

  private becomeLive(revision: string): void {
    if (!this.liveness.isLive && this.pacing.isWary) this.auditor.recovered();
    this.liveness.live(revision);
  }
}

/** What a watch says of itself: its status, and when the source last backed that up. */
class Liveness {
  /** When nothing was last known to be missing. An event does not show that: more may follow. */
  completeAt: string | null;
  private status: WatchStatus = "syncing";
  private reconnects: number;
  private broken = false;
  private confirmed: { wall: number; monotonic: number } | undefined;

  constructor(
    private readonly watch: string,
    private readonly reporter: Reporter,
    saved?: Pick<Watch, "reconnects" | "confirmedAt">,
  ) {
    this.completeAt = saved?.confirmedAt ?? null;
    this.reconnects = saved?.reconnects ?? 0;
    if (saved?.confirmedAt)
      this.confirmed = { wall: Date.parse(saved.confirmedAt), monotonic: -Infinity };
  }

  get isLive(): boolean {
    return this.status === "live";
  }

  private get confirmedAt(): string | null {
    return this.confirmed ? isoTime(this.confirmed.wall) : null;
  }

  /** The wall clock counts a laptop's sleep; the monotonic one cannot be set back. */
  silentForMs(): number {
    if (!this.confirmed) return Infinity;
    return Math.max(Date.now() - this.confirmed.wall, performance.now() - this.confirmed.monotonic);
  }

  complete(revision: string): void {
    this.confirm(revision);
    this.completeAt = this.confirmedAt;
  }

  private confirm(revision: string): void {
    this.confirmed = { wall: Date.now(), monotonic: performance.now() };
    this.reporter.sighted({ of: "watch", id: this.watch, revision });
  }

  live(revision: string): void {
    this.confirm(revision);
    if (this.isLive) return;
    if (this.broken) this.reconnects += 1;
    this.broken = false;
    this.report("live");
  }

  /** The link is alive, and changes are still on their way. */
  behind(): void {
    if (this.status !== "syncing") this.report("syncing");
  }

  syncing(error: string): void {
    this.report("syncing", error);
  }

  waiting(status: "retrying" | "failed", error: string, delayMs: number): void {
    this.broken = this.confirmed !== undefined;
    this.report(status, error, isoTime(Date.now() + delayMs));
  }

  private report(to: WatchStatus, error?: string, retryAt?: string): void {
    const { watch, status: from, reconnects, confirmedAt } = this;
    this.status = to;
    const details = { error, retryAt, reconnects, confirmedAt };
    this.reporter.emit({ type: "watch.status", watch, from, to, ...details });
  }
}
