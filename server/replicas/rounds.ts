import { onAbort, pause } from "../util/signals";

/** Does one round of work after another, with a rest between that anyone may cut short. */
export class Rounds {
  private waiting: (() => void)[] = [];
  private resting: AbortController | undefined;
  private running: Promise<void> | undefined;

  /** `round` gives how long to rest after it, and never rejects. */
  constructor(private readonly round: () => Promise<number>) {}

  /** Resolves after the first round. */
  start(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.push(resolve);
      this.running = this.run(signal);
    });
  }

  /** Resolves once a round that began after this call has ended, or else after the limit. */
  next(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, limitMs);
      this.waiting.push(() => {
        clearTimeout(timer);
        resolve();
      });
      this.resting?.abort();
    });
  }

  /** Call it after the signal has aborted. */
  async stopped(): Promise<void> {
    await this.running;
  }

  private async run(signal: AbortSignal): Promise<void> {
    onAbort(signal, () => this.resting?.abort());
    do {
      const served = this.waiting.splice(0);
      const restMs = await this.round();
      for (const resolve of served) resolve();
      this.resting = new AbortController();
      if (this.waiting.length === 0 && !signal.aborted) await pause(restMs, this.resting.signal);
      this.resting = undefined;
    } while (!signal.aborted);
  }
}

const RETRY_MS = 10_000;

/** Long work that runs beside the rounds, and never twice at once. */
export class Background {
  private stopper = new AbortController();
  private running: Promise<void> | undefined;
  private notBefore = 0;

  constructor(private readonly onFailure: (error: unknown) => void) {}

  /** Begins the work, unless it has been done since the last `stop`. */
  once(work: (signal: AbortSignal) => Promise<void>): void {
    this.atMostEvery(Infinity, work);
  }

  atMostEvery(ms: number, work: (signal: AbortSignal) => Promise<void>): void {
    if (this.running ?? performance.now() < this.notBefore) return;
    const { signal } = this.stopper;
    const rest = (restMs: number) => {
      if (signal.aborted) return;
      this.notBefore = performance.now() + restMs;
      this.running = undefined;
    };
    this.running = work(signal).then(
      () => rest(ms),
      (error: unknown) => {
        if (!signal.aborted) this.onFailure(error);
        rest(RETRY_MS);
      },
    );
  }

  /** The work must heed its signal before it next changes anything here. It is not waited for. */
  stop(): void {
    this.stopper.abort();
    this.stopper = new AbortController();
    this.running = undefined;
    this.notBefore = 0;
  }
}
