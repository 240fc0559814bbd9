import { Task, type Scheduler } from "./scheduler";

interface Waiter {
  deadline: number;
  /** That of a `Task`. */
  weight: number;
}

/**
 * An upstream's `concurrency`. The limit gives way at a deadline: the gateway starts a new round
 * every interval even while the last still runs, so nodes that hang never hold up the others.
 */
export class ConcurrencyLimit {
  limit = 1;
  private inside = 0;
  private readonly waiting = new Set<Task>();

  constructor(private readonly scheduler: Scheduler) {}

  /** Runs `work` when there is room, or at `deadline`. An abort while it waits gives undefined. */
  async pass<Result>(
    waiter: Waiter,
    signal: AbortSignal,
    work: () => Promise<Result>,
  ): Promise<Result | undefined> {
    if (this.inside < this.limit) this.inside += 1;
    else await this.wait(waiter, signal);
    try {
      return signal.aborted ? undefined : await work();
    } finally {
      this.inside -= 1;
      if (this.waiting.size > 0 && this.inside < this.limit) {
        const [next] = this.waiting;
        next?.run();
      }
    }
  }

  private wait({ deadline, weight }: Waiter, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const admit = new Task(() => {
        this.scheduler.cancel(admit);
        this.waiting.delete(admit);
        signal.removeEventListener("abort", admit.run);
        this.inside += 1;
        resolve();
      });
      admit.weight = weight;
      this.waiting.add(admit);
      this.scheduler.set(admit, deadline);
      signal.addEventListener("abort", admit.run);
    });
  }
}

/** Timers fire late, so turns that were missed this recently are made up. */
const CATCH_UP_MS = 100;
/** Allows for timers that are later still. */
const WAIT_MARGIN = 1.25;

/**
 * The cap on probes a second. Turns are given in the order asked for, and a node asks for one at a
 * time. So the shortest intervals stretch first, all to the same length, and no node is starved.
 */
export class RateLimit {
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
