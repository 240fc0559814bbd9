import { isoTime } from "@/lib/model/fields";
import { isBefore } from "@/lib/util/revision";
import type { Reporter } from "@/server/recorder/reporter";
import { messageOf } from "@/server/util/errors";
import { pause } from "@/server/util/signals";
import { diffInSlices, type Change } from "@/server/queries/diff";
import { indexEntries, type ObjectCache } from "./object-cache";
import { HistoryLost, type Source } from "./source";

const TIMING = {
  /** How long a stream may take to deliver a change that a list has already shown. */
  settleMs: 2000,
  /** How long a reopened stream gets to deliver what the one before it did not. */
  secondLookMs: 5000,
  retryMs: 30_000,
};
export type AuditTiming = Partial<typeof TIMING>;

/** Audits come as much more rarely as a store is larger, or slower to list, than this. */
const LIGHT = { objects: 10_000, listMs: 5000 };
const MOST_STRETCH = 12;
/** What an interval has beyond this is varied, so that watches which start together drift apart. */
const UNVARIED_MS = 60_000;

export interface AuditorOptions {
  watch: string;
  source: Source<unknown>;
  cache: ObjectCache;
  reporter: Reporter;
  intervalMs: number;
  timing?: AuditTiming;
  /** Ends the watch's current stream with this error. */
  interrupt: (error: Error) => void;
}

/**
 * Compares the cache with the store from time to time, beside the running stream.
 *
 * A difference may only mean that the stream is stuck, and then the source still has the real
 * events. So the first finding reopens the stream, and only one that outlasts that is drift.
 */
export class Auditor {
  /** When the cache was last known to equal the store. */
  verifiedAt = isoTime(Date.now());
  private dueAt = Infinity;
  private lastListMs = 0;
  private suspects: ReadonlySet<string> = new Set();
  private running: { scope: AbortController; touched: Set<string>; cursor?: string } | undefined;
  private readonly timing: typeof TIMING;

  constructor(private readonly options: AuditorOptions) {
    this.timing = { ...TIMING, ...options.timing };
  }

  /** The cache has just been found or made equal to the store. */
  verified(): void {
    this.verifiedAt = isoTime(Date.now());
    this.suspects = new Set();
    const intervalMs = this.stretched(this.options.intervalMs);
    const variedMs = Math.max(0, intervalMs - UNVARIED_MS);
    this.dueAt =
      performance.now() + Math.min(intervalMs, UNVARIED_MS) + variedMs * (0.5 + Math.random());
  }

  private stretched(ms: number): number {
    const weight = Math.max(
      this.options.cache.entries.size / LIGHT.objects,
      this.lastListMs / LIGHT.listMs,
    );
    return ms * Math.min(Math.max(1, weight), MOST_STRETCH);
  }

  /** The stream delivered these changes, so a list in flight may be out of date about them. */
  delivered(cursor: string, changes: readonly Change[]): void {
    if (!this.running) return;
    this.running.cursor = cursor;
    for (const { key } of changes) this.running.touched.add(key);
  }

  /** The stream is down, so an audit under way can prove nothing. */
  abandon(): void {
    this.running?.scope.abort();
    this.running = undefined;
  }

  /** The stream is back after an outage. */
  recovered(): void {
    this.dueAt = Math.min(this.dueAt, performance.now() + this.options.source.auditAfterOutageMs);
  }

  /** Call it often while the watch is live. */
  async auditIfDue(): Promise<void> {
    if (this.running || performance.now() < this.dueAt) return;
    const { watch, reporter, intervalMs } = this.options;
    const audit = (this.running = { scope: new AbortController(), touched: new Set() });
    const retryLater = () => {
      this.dueAt = performance.now() + this.stretched(Math.min(intervalMs, this.timing.retryMs));
    };
    // A stream that keeps breaking must not bring a list each time that it is back.
    retryLater();
    try {
      const differing = await this.findDifferences(audit);
      audit.scope.signal.throwIfAborted();
      this.judge(differing);
    } catch (error) {
      if (audit.scope.signal.aborted) return;
      retryLater();
      reporter.emit({ type: "watch.audited", watch, error: messageOf(error) });
    } finally {
      if (this.running === audit) this.running = undefined;
    }
  }

  private async findDifferences(audit: NonNullable<Auditor["running"]>): Promise<string[]> {
    const { source, cache } = this.options;
    const { signal } = audit.scope;
    const started = performance.now();
    const { cursor, items } = await (source.versions?.(signal) ?? source.list(signal));
    this.lastListMs = performance.now() - started;
    const listed = await indexEntries(items, signal);
    const options = { ...cursor, compareIdentity: true };
    const changes = await diffInSlices(cache.entries, listed, options, signal);
    const unexplained = () =>
      changes.map(({ key }) => key).filter((key) => !audit.touched.has(key));

    let catchingUp = true;
    while (catchingUp && unexplained().length > 0) {
      const before = audit.cursor;
      await pause(this.timing.settleMs, signal);
      catchingUp = audit.cursor !== before && isBefore(audit.cursor ?? "", cursor.revision);
    }
    return [...new Set(unexplained())];
  }

  private judge(differing: string[]): void {
    const { watch, reporter, interrupt } = this.options;
    const [example] = differing;
    if (example === undefined) {
      this.verified();
      reporter.emit({ type: "watch.audited", watch });
      return;
    }
    const others = differing.length > 1 ? ` and ${differing.length - 1} more` : "";
    const finding = `an audit found that the store differs from the watch in ${example}${others}`;
    if (differing.some((key) => this.suspects.has(key))) {
      interrupt(new HistoryLost("drift", finding));
    } else {
      this.suspects = new Set(differing);
      this.dueAt = performance.now() + this.timing.secondLookMs;
      interrupt(new Error(`${finding}; reopening the stream`));
    }
  }
}
