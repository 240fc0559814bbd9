import { Task, type Scheduler } from "./scheduler";

/** Timers fire late, so turns that were missed this recently are made up. */
const CATCH_UP_MS = 100;
/** Allows for timers that are later still. */
const WAIT_MARGIN = 1.25;

/**
 * The cap on probes a second. Turns are given in the order asked for, and a node asks for one at a
 * time. So the shortest intervals stretch first, all to the same length, and no node is starved.
 */
export class Pacer {
  private gapMs = 0;
  private nextAt = -Infinity;
  private readonly waiting = new Set<() => void>();
  private readonly task = new Task(() => this.admit());

  constructor(private readonly scheduler: Scheduler) {}

  /** How long a turn that is asked for now may take to come. */
  get longestWaitMs(): number {
    return (this.waiting.size + 1) * this.gapMs * WAIT_MARGIN;
  }

  setRate(perSecond = Infinity): void {
    this.gapMs = 1000 / perSecond;
    this.nextAt = this.scheduler.now();
    this.admit();
  }

  /** Resolves with true when a probe may start, or with false on abort. */
  async turn(signal: AbortSignal): Promise<boolean> {
    if (this.gapMs === 0) return true;
    await new Promise<void>((resolve) => {
      const leave = () => {
        signal.removeEventListener("abort", leave);
        this.waiting.delete(leave);
        if (this.waiting.size === 0) this.scheduler.cancel(this.task);
        resolve();
      };
      signal.addEventListener("abort", leave);
      this.waiting.add(leave);
      this.admit();
    });
    return !signal.aborted;
  }

  private admit(): void {
    const now = this.scheduler.now();
    for (const leave of this.waiting) {
      if (this.nextAt > now) {
        this.scheduler.set(this.task, this.nextAt);
        return;
      }
      this.nextAt = Math.max(this.nextAt, now - CATCH_UP_MS) + this.gapMs;
      leave();
    }
  }
}
