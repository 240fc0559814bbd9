import { compareTones, tones, type Reading } from "../model/assessment";
import type { Description } from "../model/kind";
import type { SpanList } from "./span-list";
import type { Span } from "./spans";
import type { Tick } from "./timeline";
import { floorTo } from "./zoom";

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

const MARKS: Description["mark"][] = ["bad", "warn", "resync", ...tones.slice(2)];

/** Lower is worse. */
export function severity(mark: Description["mark"]): number {
  const place = MARKS.indexOf(mark);
  return place < 0 ? MARKS.length : place;
}

/** Counts a tick into the one of its bucket. */
export function addTick(ticks: Map<number, Tick>, tick: Tick, bucketMs: number): void {
  const start = floorTo(tick.at, bucketMs);
  const held = ticks.get(start);
  const worst = held && severity(held.mark) <= severity(tick.mark) ? held : tick;
  ticks.set(start, { ...worst, count: (held?.count ?? 0) + tick.count });
}
