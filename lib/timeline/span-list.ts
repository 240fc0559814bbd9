import { compareTones, type Reading } from "../model/assessment";
import { floorTo } from "./zoom";

/**
 * One subject's spans, to be drawn in buckets. A week holds them by the hundred thousand, and as
 * objects they would cost several times as much.
 */
export class SpanList {
  /** The start and the end of each. */
  private readonly bounds: number[] = [];
  readonly readings: Reading[] = [];

  add(from: number, to: number, reading: Reading): void {
    this.bounds.push(from, to);
    this.readings.push(reading);
  }

  /** A bucket shows only its worst state, so of two neighbours one may hide the other. */
  addVisible(from: number, to: number, reading: Reading, bucketMs: number): void {
    const { bounds, readings } = this;
    const index = readings.length - 1;
    const last = index < 0 ? undefined : readings[index];
    const start = floorTo(from, bucketMs);
    if (!last || from === start || bounds[2 * index + 1] !== from) {
      this.add(from, to, reading);
      return;
    }

    const order = compareTones(reading.tone, last.tone);
    const endsThere = to <= start + bucketMs;
    const beganThere = (bounds[2 * index] ?? 0) >= start;
    if (order > 0 && endsThere) return;
    if (!beganThere || order > 0 || (order === 0 && !endsThere)) {
      this.add(from, to, reading);
      return;
    }
    if (order < 0) bounds[2 * index] = from;
    bounds[2 * index + 1] = to;
    readings[index] = reading;
  }

  forEach(visit: (from: number, to: number, reading: Reading) => void): void {
    const { bounds } = this;
    this.readings.forEach((reading, n) =>
      visit(bounds[2 * n] ?? 0, bounds[2 * n + 1] ?? 0, reading),
    );
  }
}
