import type { Point } from "@/lib/protocol/socket";
import { endOf } from "@/lib/timeline/series";
import type { Interval } from "@/lib/timeline/spans";
import type { History } from "../store/journal";

/** The points of one series whose buckets overlap a range, oldest first. */
export function pointsOf(history: History, id: string, range: Interval): Point[] {
  const points = history
    .points(id, range)
    .filter((point) => endOf(point) > range.from && point.at <= range.to);
  // A bucket that a restart cut in two is saved twice, and the later copy holds both halves.
  const latest = new Map(points.map((point) => [`${point.at}+${point.ms ?? ""}`, point]));
  return [...latest.values()].sort((a, b) => a.at - b.at);
}
