import type { State } from "@/lib/state";
import type { Journal } from "../journal/journal";
import type { Clocks } from "../observer/observer";

export interface Limits {
  /** In ms. */
  retention: number;
  /** In bytes. */
  maxSize: number;
}

const FEWEST_EVENTS = 2000;
const LONGEST_SPAN_MS = 3_600_000;
/** History is dropped from checkpoint to checkpoint, so a span is at most this part of a limit. */
const SPANS = 20;
/** An event takes about this many times its own size, with its indexes and its object's version. */
const OVERHEAD = 2.5;
const PRUNE_BUDGET_MS = 100;
/** A clock that leaps ahead by this much is not believed until it has stayed there as long. */
const LEAP_MS = 3_600_000;

/** Decides when to make a checkpoint, and drops the history that the limits do not allow. */
export class Retention {
  private span = { events: 0, bytes: 0, startedAt: -Infinity };

  private lastPrune: { wall: number; monotonic: number } | undefined;
  private agePausedUntil = -Infinity;

  constructor(
    public limits: Limits,
    private readonly clocks: Clocks,
  ) {}

  /** A long downtime looks just like a clock that has leapt. */
  lastRanAt(wall: number | undefined): void {
    if (wall !== undefined) this.lastPrune ??= { wall, monotonic: this.clocks.monotonic() };
  }

  /** Whether the commit that leads to this state should carry a checkpoint. */
  wantsCheckpoint(state: State): boolean {
    const { events, bytes, startedAt } = this.span;
    const { retention, maxSize } = this.limits;
    return (
      // By then, folding the events costs about as much as reading a checkpoint.
      events >= Math.max(FEWEST_EVENTS, state.nodes.size) ||
      bytes * OVERHEAD >= maxSize / SPANS ||
      Date.parse(state.at) - startedAt >= Math.min(LONGEST_SPAN_MS, retention / SPANS)
    );
  }

  committed(events: number, bytes: number, checkpoint: State | undefined): void {
    const { span } = this;
    this.span = checkpoint
      ? { events: 0, bytes: 0, startedAt: Date.parse(checkpoint.at) }
      : { ...span, events: span.events + events, bytes: span.bytes + bytes };
  }

  /** Does a bounded share of the work, so call it often. The last checkpoint always stays. */
  prune(journal: Journal, now: number): void {
    const expiredUpTo = this.expiredUpTo(now);
    const stopAt = performance.now() + PRUNE_BUDGET_MS;
    let dropped = true;
    while (dropped && performance.now() < stopAt) {
      dropped = journal.dropOldest(journal.sizeBytes() > this.limits.maxSize ? now : expiredUpTo);
    }
  }

  /** What is pruned cannot be had back, so a wrong clock must not be able to age all of it. */
  private expiredUpTo(now: number): number {
    const [wall, monotonic] = [this.clocks.wall(), this.clocks.monotonic()];
    const last = this.lastPrune ?? { wall, monotonic };
    this.lastPrune = { wall, monotonic };
    const leap = wall - last.wall - (monotonic - last.monotonic);
    if (leap > LEAP_MS) this.agePausedUntil = monotonic + LEAP_MS;
    return monotonic < this.agePausedUntil
      ? -Infinity
      : Math.min(wall, now) - this.limits.retention;
  }
}
