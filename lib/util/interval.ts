/** A stretch of time, in epoch ms. */
export interface Interval {
  from: number;
  to: number;
}

export function lengthOf({ from, to }: Interval): number {
  return to - from;
}

export function middleOf({ from, to }: Interval): number {
  return (from + to) / 2;
}

export function contains({ from, to }: Interval, at: number): boolean {
  return from <= at && at <= to;
}

export function overlap(a: Interval, b: Interval): Interval {
  return { from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) };
}

export function floorTo(at: number, step: number): number {
  return Math.floor(at / step) * step;
}

export function intervalOf({ from, to = from }: { from: string; to?: string }): Interval {
  return { from: Date.parse(from), to: Date.parse(to) };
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
