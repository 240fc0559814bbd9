const FIRST_MS = 500;
export const BACKOFF_CAP_MS = 10_000;

/** Doubles up to the cap. Each delay is drawn from the upper half of its step. */
export class Backoff {
  private failures = 0;

  constructor(private readonly random: () => number = Math.random) {}

  /** Whether anything has failed since the last reset. */
  get active(): boolean {
    return this.failures > 0;
  }

  next(): number {
    const step = Math.min(FIRST_MS * 2 ** this.failures++, BACKOFF_CAP_MS);
    return Math.round((step * (1 + this.random())) / 2);
  }

  reset(): void {
    this.failures = 0;
  }
}
