import { Task, type Scheduler } from "./scheduler";

interface Entrant {
  deadline: number;
  /** That of a `Task`. */
  weight: number;
}

/**
 * An upstream's `concurrency`. The limit gives way at a deadline: the gateway starts a new round
 * every interval even while the last still runs, so nodes that hang never hold up the others.
 */
export class Gate {
  limit = 1;
  private inside = 0;
  private readonly waiting = new Set<Task>();

  constructor(private readonly scheduler: Scheduler) {}

  /** Runs `work` when there is room, or at `deadline`. An abort while it waits gives undefined. */
  async pass<Result>(
    entrant: Entrant,
    signal: AbortSignal,
    work: () => Promise<Result>,
  ): Promise<Result | undefined> {
    if (this.inside < this.limit) this.inside += 1;
    else await this.wait(entrant, signal);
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

  private wait({ deadline, weight }: Entrant, signal: AbortSignal): Promise<void> {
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
