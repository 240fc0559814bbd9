import { groupBy } from "@/lib/util/group-by";
import { CHAPTER_EDITION } from "@/lib/timeline/chapter";
import type { Interval } from "@/lib/timeline/spans";
import { floorTo, lengthOf } from "@/lib/timeline/zoom";
import type { ChangeCount, ChangeTally, History, Segment } from "@/server/store/journal";
import type { Steps } from "@/server/util/steps";

const EVENTS_AT_A_TIME = 5000;
/** A longer stretch is tallied by the minute, and a shorter one by the second. */
const SHORT_STRETCH_MS = 15 * 60_000;

/** Counts a range's changes by watch and bucket, oldest first. No bucket starts before the range. */
export function* countChanges(
  history: History,
  range: Interval,
  bucketMs: number,
): Steps<ChangeCount[]> {
  const [first] = history.read({ ...range, limit: 1 });
  const [last] = history.read({ ...range, order: "desc", limit: 1 });
  if (!first || !last) return [];

  const counts = new Counts(bucketMs);
  let after = first.seq - 1;
  for (const stretch of history.summarised(CHAPTER_EDITION, after, range.to)) {
    const tally = stretch.through <= last.seq && history.changesIn(stretch);
    if (!tally || stretch.after < after || bucketMs % tally.stepMs !== 0) continue;
    yield* counts.addEvents(history, after, stretch.after);
    for (const [watch, pairs] of tally.watches) {
      for (let index = 0; index < pairs.length; index += 2) {
        const at = tally.from + (pairs[index] ?? 0) * tally.stepMs;
        counts.add(watch, at, pairs[index + 1] ?? 0);
      }
    }
    after = stretch.through;
    yield;
  }
  yield* counts.addEvents(history, after, last.seq);
  return counts.all().map((part) => ({ ...part, at: Math.max(part.at, range.from) }));
}

export function* tallyChanges(history: History, stretch: Segment): Steps<ChangeTally> {
  const stepMs = lengthOf(stretch) > SHORT_STRETCH_MS ? 60_000 : 1000;
  const from = floorTo(stretch.from, stepMs);
  const counts = new Counts(stepMs);
  yield* counts.addEvents(history, stretch.after, stretch.through);
  const watches = [...groupBy(counts.all(), ({ watch }) => watch)].map(
    ([watch, own]): [string, number[]] => [
      watch,
      own.flatMap(({ at, count }) => [(at - from) / stepMs, count]),
    ],
  );
  return { from, stepMs, watches };
}

/** Takes each watch's counts in order of time. */
class Counts {
  private readonly parts: ChangeCount[] = [];
  private readonly latest = new Map<string, ChangeCount>();

  constructor(private readonly bucketMs: number) {}

  add(watch: string, moment: number, count: number): void {
    const at = floorTo(moment, this.bucketMs);
    const latest = this.latest.get(watch);
    if (latest?.at === at) latest.count += count;
    else {
      const part = { watch, at, count };
      this.latest.set(watch, part);
      this.parts.push(part);
    }
  }

  *addEvents(history: History, after: number, through: number): Steps {
    for (let from = after; from < through; from += EVENTS_AT_A_TIME) {
      const some = { after: from, through: Math.min(from + EVENTS_AT_A_TIME, through) };
      for (const { watch, at, count } of history.countChanges(some, this.bucketMs)) {
        this.add(watch, at, count);
      }
      yield;
    }
  }

  all(): ChangeCount[] {
    return this.parts.sort((a, b) => a.at - b.at || (a.watch < b.watch ? -1 : 1));
  }
}
