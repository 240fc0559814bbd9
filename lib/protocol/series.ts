import { z } from "zod";
import { RECENT_MS } from "../model/trail";
import { BUCKET_MS, type Point } from "./socket";
import type { Interval } from "../util/interval";

export function endOf({ at, ms = BUCKET_MS }: Point): number {
  return at + ms;
}

/** Newer points replace those of the same bucket. Points older than the recent past go. */
export function mergePoints(held: readonly Point[], newer: readonly Point[], now: number): Point[] {
  const byTime = new Map([...held, ...newer].map((point) => [point.at, point]));
  return [...byTime.values()]
    .filter((point) => endOf(point) > now - RECENT_MS)
    .sort((a, b) => a.at - b.at);
}

/**
 * Every bucket that starts in the interval. One without samples has no point: it is not a zero.
 * A coarse point stands for each bucket that it covers, unless it has samples from after the interval.
 */
export function buckets(
  points: readonly Point[],
  { from, to }: Interval,
): { at: number; point?: Point }[] {
  const byTime = new Map<number, Point>();
  for (const point of points) {
    if (point.ms !== undefined && endOf(point) > to + 1) continue;
    const start = Math.max(point.at, from);
    for (let at = start - (start % BUCKET_MS); at < endOf(point); at += BUCKET_MS) {
      byTime.set(at, point);
    }
  }
  const first = Math.ceil(from / BUCKET_MS);
  return Array.from({ length: Math.floor(to / BUCKET_MS) - first + 1 }, (_, index) => {
    const at = (first + index) * BUCKET_MS;
    return { at, point: byTime.get(at) };
  });
}

/** `GET /api/v1/trend?id=&from=&to=`. Times are epoch ms, and a step with no sample has no point. */
export const trendSchema = z.object({
  stepMs: z.number(),
  points: z.array(
    z.object({ at: z.number(), count: z.number(), mean: z.number(), max: z.number() }),
  ),
  /** Gaps, and what lies outside the recording. */
  unobserved: z.array(z.object({ from: z.number(), to: z.number() })),
});
export type Trend = z.infer<typeof trendSchema>;
