import type { Description } from "../describe-event";
import { compareTones, tones } from "../reading/reading";
import type { Span } from "../recent/spans";
import type { Tick } from "./timeline";
import { floorTo } from "./zoom";

/**
 * Gives each bucket to the worst span that touches it, and joins like neighbours. A span that is
 * left runs from the first to the last moment of its state, in the buckets that it won.
 */
export function worstSpans(spans: Iterable<Span>, bucketMs: number): Span[] {
  const cells = new Map<number, Span>();
  for (const { from, to, reading } of spans) {
    if (from >= to) continue;
    for (let start = floorTo(from, bucketMs); start < to; start += bucketMs) {
      const cell = cells.get(start);
      const order = cell ? compareTones(reading.tone, cell.reading.tone) : -1;
      if (order > 0) continue;
      const [first, last] = [Math.max(from, start), Math.min(to, start + bucketMs)];
      if (!cell || order < 0) cells.set(start, { from: first, to: last, reading });
      else {
        if (last > cell.to) Object.assign(cell, { to: last, reading });
        cell.from = Math.min(cell.from, first);
      }
    }
  }

  const joined: Span[] = [];
  for (const [start, cell] of [...cells].sort(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last?.reading.label === cell.reading.label && last.to > start - bucketMs) last.to = cell.to;
    else joined.push(cell);
  }
  return joined;
}

const MARKS: Description["mark"][] = ["bad", "warn", "resync", ...tones.slice(2)];

/** Lower is worse. */
export function severity(mark: Description["mark"]): number {
  return MARKS.includes(mark) ? MARKS.indexOf(mark) : MARKS.length;
}

/** Counts a tick into the one of its bucket. */
export function addTick(ticks: Map<number, Tick>, tick: Tick, bucketMs: number): void {
  const start = floorTo(tick.at, bucketMs);
  const held = ticks.get(start);
  const worst = held && severity(held.mark) <= severity(tick.mark) ? held : tick;
  ticks.set(start, { ...worst, count: (held?.count ?? 0) + tick.count });
}
