import type { Steps } from "../util/steps";

const SLICE_MS = 10;

/** Runs long work in order, in slices between which the event loop is free. */
export class WorkQueue {
  private queue: Steps[] = [];
  private readonly awaitingIdle: (() => void)[] = [];
  private timer: NodeJS.Timeout | undefined;

  /** `attempt` runs a slice, and says whether it could. If not, all that was waiting is given up. */
  constructor(
    private readonly attempt: (slice: () => void) => boolean,
    private readonly restMs = 1,
  ) {}

  get isIdle(): boolean {
    return this.queue.length === 0;
  }

  /** Resolves once all is done, or given up. */
  whenIdle(): Promise<void> {
    if (this.isIdle) return Promise.resolve();
    return new Promise((resolve) => this.awaitingIdle.push(resolve));
  }

  add(steps: Steps): void {
    this.queue.push(steps);
    this.timer ??= setTimeout(() => this.work(SLICE_MS), 1);
  }

  finish(): void {
    this.work(Infinity);
  }

  giveUp(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.queue = [];
    for (const resolve of this.awaitingIdle.splice(0)) resolve();
  }

  private work(forMs: number): void {
    clearTimeout(this.timer);
    const stopAt = performance.now() + forMs;
    const isSound = this.attempt(() => {
      while (this.queue[0] && performance.now() < stopAt) {
        if (this.queue[0].next().done) this.queue.shift();
      }
    });
    if (isSound && !this.isIdle) this.timer = setTimeout(() => this.work(SLICE_MS), this.restMs);
    else this.giveUp();
  }
}
