import type { Tally } from "@/lib/protocol/lab";

/** Each kind's bars, standing on those of the kinds before it. A second with none has no bar. */
export function stackTally({ kinds }: Tally) {
  const heights: number[] = [];
  return kinds.map(({ name, tone, counts }) => ({
    name,
    tone,
    bars: counts.flatMap((count, second) => {
      const base = heights[second] ?? 0;
      heights[second] = base + count;
      return count > 0 ? [{ second, base, count }] : [];
    }),
  }));
}

/** The height of the tallest stack, and at least 1 so that an empty chart has a scale. */
export function peakOf(tallies: readonly Tally[]): number {
  const bars = tallies.flatMap(stackTally).flatMap((kind) => kind.bars);
  return bars.reduce((peak, { base, count }) => Math.max(peak, base + count), 1);
}
