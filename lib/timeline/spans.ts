import type { Gap } from "../kinds/run/run";
import type { Reading } from "../model/assessment";
import type { Trail } from "../model/trail";

/** A stretch of time, in epoch ms. */
export interface Interval {
  from: number;
  to: number;
}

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

export function without<Part extends Interval>(parts: Part[], holes: readonly Interval[]): Part[] {
  return holes.reduce((rest, hole) => rest.flatMap((part) => cut(part, hole)), parts);
}

function cut<Part extends Interval>(part: Part, hole: Interval): Part[] {
  if (hole.to <= part.from || hole.from >= part.to) return [part];
  return [
    { ...part, to: hole.from },
    { ...part, from: hole.to },
  ].filter(({ from, to }) => from < to);
}

/** Round times in the window, for an axis. */
export function timeTicks({ from, to }: Interval): number[] {
  const step = (to - from) / 5;
  const first = Math.ceil(from / step) * step;
  return Array.from({ length: 5 }, (_, index) => first + index * step);
}
