import type { Gap } from "../kinds/run/run";
import { compareTones, noReading, type Reading } from "../model/assessment";
import type { Trail } from "../model/trail";
import { floorTo, without, type Interval } from "../util/interval";

/** The time on screen, and what is known of it. */
export interface TimeWindow extends Interval {
  /** Nothing later has been heard of. */
  knownUntil: number;
  gaps: readonly Gap[];
}

export interface Span extends Interval {
  reading: Reading;
}

/** The parts of the window in which a value was observed. All the rest of it is unobserved. */
export function spans(trail: Trail<Reading>, window: TimeWindow): Span[] {
  const end = Math.min(window.to, window.knownUntil);
  const observed = trail.flatMap(({ at, value: reading }, index) => {
    const next = trail[index + 1];
    const from = Math.max(Date.parse(at), window.from);
    const to = next ? Math.min(Date.parse(next.at), end) : end;
    return from < to && reading.tone !== "stale" ? [{ from, to, reading }] : [];
  });
  const gaps = window.gaps.map((gap) => ({ from: Date.parse(gap.from), to: Date.parse(gap.to) }));
  return without(observed, gaps);
}

export function unobserved(observed: readonly Span[], { from, to }: Interval): Interval[] {
  return without([{ from, to }], observed);
}

/** At each moment, the worst reading of any of the trails. */
export function worstTrail(trails: readonly Trail<Reading>[]): Trail<Reading> {
  const steps = trails
    .flatMap((trail) =>
      trail.map(({ at, value }, index) => ({ at, value, left: trail[index - 1]?.value })),
    )
    // Times in UTC sort as text, at a fraction of the cost of parsing them.
    .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
  const inForce = new Map<Reading, number>();
  const worst: { at: string; value: Reading }[] = [];

  for (const { at, value, left } of steps) {
    if (left) inForce.set(left, (inForce.get(left) ?? 0) - 1);
    inForce.set(value, (inForce.get(value) ?? 0) + 1);
    let reading = value;
    inForce.forEach((count, other) => {
      if (count === 0 || other.label === noReading.label) return;
      if (reading.label === noReading.label || compareTones(other.tone, reading.tone) < 0)
        reading = other;
    });
    if (worst.at(-1)?.value !== reading) worst.push({ at, value: reading });
  }
  return worst;
}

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

/**
 * Gives each bucket to the worst span that touches it, and joins like neighbours. A span that is
 * left runs from the first to the last moment of its state, in the buckets that it won.
 */
export function worstSpans(spans: readonly Span[], bucketMs: number): Span[] {
  return worstOfAll((visit) => spans.forEach((s) => visit(s.from, s.to, s.reading)), bucketMs);
}

/** The same, for spans that are not objects. */
export function worstOfAll(forEach: SpanList["forEach"], bucketMs: number): Span[] {
  /** By the bucket's number. */
  const cells = new Map<number, Span>();
  function offer(bucket: number, from: number, to: number, reading: Reading): void {
    const cell = cells.get(bucket);
    const order = cell ? compareTones(reading.tone, cell.reading.tone) : -1;
    if (order > 0) return;
    if (!cell || order < 0) return void cells.set(bucket, { from, to, reading });
    if (to > cell.to) cell.reading = reading;
    cell.to = Math.max(cell.to, to);
    cell.from = Math.min(cell.from, from);
  }

  // Thousands of long spans fill the same buckets, so those are gathered and offered once.
  const filled = new Map<Reading, Map<number, number>>();
  forEach((from, to, reading) => {
    if (from >= to) return;
    const first = Math.floor(from / bucketMs);
    const last = Math.ceil(to / bucketMs) - 1;
    offer(first, from, Math.min(to, (first + 1) * bucketMs), reading);
    if (last > first) offer(last, last * bucketMs, to, reading);
    if (last <= first + 1) return;
    const ends = filled.get(reading) ?? new Map<number, number>();
    filled.set(reading, ends.set(first + 1, Math.max(ends.get(first + 1) ?? last, last)));
  });
  for (const [reading, ends] of filled) {
    let bucket = -Infinity;
    for (const [start, end] of [...ends].sort(([a], [b]) => a - b)) {
      for (bucket = Math.max(bucket, start); bucket < end; bucket++) {
        offer(bucket, bucket * bucketMs, (bucket + 1) * bucketMs, reading);
      }
    }
  }

  const joined: Span[] = [];
  for (const [bucket, cell] of [...cells].sort(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last?.reading.label === cell.reading.label && last.to > (bucket - 1) * bucketMs)
      last.to = cell.to;
    else joined.push(cell);
  }
  return joined;
}
