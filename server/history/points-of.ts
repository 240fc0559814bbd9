import { BUCKET_MS, type Point } from "@/lib/protocol";
import type { Interval } from "@/lib/recent/spans";
import type { History } from "../journal/journal";

/** The points of one series whose buckets overlap a range, oldest first. */
export function pointsOf(history: History, id: string, range: Interval): Point[] {
  const buckets = history
    .rollups(range)
    .flatMap(({ series }) => (Object.hasOwn(series, id) ? (series[id] ?? []) : []))
    .filter(([at]) => at + BUCKET_MS > range.from && at <= range.to);
  // A bucket that a restart cut in two is saved twice, and the later copy holds both halves.
  const points = new Map(buckets.map(([at, count, mean, max]) => [at, { at, count, mean, max }]));
  return [...points.values()];
}
