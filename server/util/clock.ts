export interface Clocks {
  wall(): number;
  monotonic(): number;
}

export const systemClocks: Clocks = { wall: () => Date.now(), monotonic: () => performance.now() };

/**
 * The time that history is written in. It follows the wall clock, but never goes back: when that
 * steps back, this runs on at half speed until the two meet, so moments stay apart and in order.
 */
export class SteadyClock {
  private last = -Infinity;
  private monotonic: number;

  constructor(readonly clocks = systemClocks) {
    this.monotonic = clocks.monotonic();
  }

  /** Epoch ms. */
  now(): number {
    const monotonic = this.clocks.monotonic();
    const wall = this.clocks.wall();
    this.last = wall >= Math.floor(this.last) ? wall : this.last + (monotonic - this.monotonic) / 2;
    this.monotonic = monotonic;
    return Math.floor(this.last);
  }

  /** How far history's time is ahead of the wall clock, in ms. */
  lead(): number {
    return this.now() - this.clocks.wall();
  }

  /** History from before a restart may be ahead of the wall clock. */
  notBefore(time: number): void {
    this.last = Math.max(this.last, time);
  }
}
