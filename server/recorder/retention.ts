import type { RecordedEvent } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import type { Journal, Mark } from "../store/journal";
import type { Clocks } from "../util/clock";
import type { Steps } from "../util/steps";

export interface Limits {
  /** In ms. */
  retention: number;
  /** In bytes. */
  maxSize: number;
}

const FEWEST_EVENTS = 2000;
export const LONGEST_SPAN_MS = 3_600_000;
/** History is dropped from checkpoint to checkpoint, so a span is at most this part of a limit. */
export const SPANS = 20;
/** A checkpoint is put off for longer by object changes, which come in far greater numbers. */
const CHANGE_WEIGHT = 0.25;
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
      bytes >= maxSize / SPANS ||
      Date.parse(state.at) - startedAt >= Math.min(LONGEST_SPAN_MS, retention / SPANS)
    );
  }

  committed(events: readonly RecordedEvent[], bytes: number, checkpoint: State | undefined): void {
    const { span } = this;
    let weight = 0;
    for (const { type } of events) weight += type === "object.changed" ? CHANGE_WEIGHT : 1;
    this.span = checkpoint
      ? { events: 0, bytes: 0, startedAt: Date.parse(checkpoint.at) }
      : { ...span, events: span.events + weight, bytes: span.bytes + bytes };
  }

  /** The last checkpoint always stays. */
  *prune(journal: Journal, now: number, how = { isFull: false }): Steps {
    const expired = journal.markUpTo(this.expiredUpTo(now));
    const isDroppable = ({ seq }: Mark) => seq > (journal.oldest()?.seq ?? Infinity);
    if (expired && isDroppable(expired)) yield* journal.dropBefore(expired, how);
    while (journal.sizeBytes() > this.limits.maxSize) {
      // Each drop writes the objects afresh, so it should not be a small one.
      const start = journal.markPast(1 / (2 * SPANS));
      if (!start || !isDroppable(start)) return;
      yield* journal.dropBefore(start, how);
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
