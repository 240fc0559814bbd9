import { setImmediate as breathe } from "node:timers/promises";
import type { Interval } from "@/lib/recent/spans";
import { floorTo } from "@/lib/timeline/zoom";
import type { ChangeCount, History } from "../journal/journal";

const EVENTS_AT_A_TIME = 5000;

/**
 * Counts a range's changes a stretch at a time, so that probes run in between. A bucket that two
 * stretches share is counted in parts, and each part's `at` is where it starts.
 */
export async function countChanges(
  history: History,
  range: Interval,
  bucketMs: number,
  signal: AbortSignal,
): Promise<ChangeCount[]> {
  const counts: ChangeCount[][] = [];
  for (let { from } = range; from <= range.to;) {
    const [first] = history.read({ from, limit: 1 });
    if (!first) break;
    const [far] = history.read({ after: first.seq + EVENTS_AT_A_TIME, limit: 1 });
    const bucket = floorTo(from, bucketMs);
    // The journal starts its buckets at `from`, so one that was entered midway is counted alone.
    const bucketEnd = bucket === from ? Infinity : bucket + bucketMs - 1;
    const to = Math.min(range.to, bucketEnd, far ? Date.parse(far.at) : Infinity);
    counts.push(history.countChanges({ from, to }, bucketMs));
    from = to + 1;
    await breathe(undefined, { signal });
  }
  return counts.flat();
}
