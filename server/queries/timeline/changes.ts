import { setImmediate as breathe } from "node:timers/promises";
import type { EventOf } from "@/lib/core/events";
import { changedFields, isRoutine } from "@/lib/kinds/watch/diff-summaries";
import { denseEntry, entryFilter, eventEntry, type Slot, type Slots } from "@/lib/timeline/entries";
import { MOST_LANES, type LaneTicks } from "@/lib/timeline/lanes";
import type { TellingChanges } from "@/lib/timeline/postmortem";
import { SUMMARY_EDITION } from "@/lib/timeline/summary";
import type { TimelineEntry, TimelineFilter } from "@/lib/timeline/timeline";
import { groupBy } from "@/lib/util/group-by";
import { floorTo, lengthOf, type Interval } from "@/lib/util/interval";
import { search } from "@/lib/util/search";
import type { ChangeCount, ChangeTally, History, Segment } from "@/server/store/journal";
import { runGently, type Steps } from "@/server/util/steps";
import { eachEvent } from "../recording";
import { RangeLabels } from "./range-labels";

interface Options {
  range: Interval;
  bucketMs: number;
  filter: TimelineFilter;
  /** It already holds the other entries, which have the first claim on the list. */
  slots: Slots;
  laneTicks: LaneTicks;
  only?: RangeLabels;
}

/** Counts a range's changes, and reads only those that are sparse enough to be listed. */
export async function listChanges(history: History, options: Options, signal: AbortSignal) {
  const { range, bucketMs, filter, slots, laneTicks, only } = options;
  const isShown = filter.kinds.includes("changes");
  const all = isShown ? await runGently(countChanges(history, range, bucketMs), signal) : [];
  const counts = only ? all.filter(({ watch }) => only.hasWatch(watch)) : all;
  const isByWatch = new Set(counts.map(({ watch }) => watch)).size <= MOST_LANES;
  const parts = new Map<Slot, ChangeCount[]>();
  for (const part of counts) {
    const to = Math.min(floorTo(part.at, bucketMs) + bucketMs - 1, range.to);
    const slot = slots.count(
      { from: part.at, to },
      part.count,
      "changes",
      isByWatch ? part.watch : undefined,
    );
    const own = parts.get(slot) ?? [];
    own.push(part);
    parts.set(slot, own);
  }

  const isListed = new Set(slots.split().listed);
  const [isWanted, matches] = [entryFilter(filter), search(filter.q)];
  const entries: TimelineEntry[] = [];
  let unsearched = 0;
  for (const [slot, own] of parts) {
    if (isListed.has(slot)) {
      const { from, to, lane: watch } = slot;
      for (const change of eachEvent(history, { from, to, watch, types: ["object.changed"] })) {
        if (only && "watch" in change && !only.hasWatch(change.watch ?? "")) continue;
        const entry = eventEntry(change, new Map());
        if (!entry || !isWanted(entry)) continue;
        entries.push(entry);
        laneTicks.addEntry(entry);
      }
      await breathe(undefined, { signal });
      continue;
    }
    // Of a dense stretch, only the watch's name can be searched.
    let count = 0;
    for (const part of own.filter(({ watch }) => matches(watch))) {
      laneTicks.addTick("changes", part.watch, {
        at: part.at,
        count: part.count,
        mark: "modified",
        label: "A change",
      });
      count += part.count;
    }
    unsearched += slot.count - count;
    if (count > 0) entries.push(denseEntry({ ...slot, count }));
  }
  return { entries, unsearched };
}

const MOST_EDITS = 200;
/** Pods come and go by the thousand. */
const MOST_ADDED_OR_DELETED = 20;
const MOST_READ = 200_000;

/**
 * The changes that a postmortem lists, however dense the stretch that they lie in. That something
 * was modified is no row: it takes a field to say so.
 */
export function* tellingChanges(
  history: History,
  { from, to }: Interval,
  filter: TimelineFilter,
): Steps<TellingChanges> {
  if (!filter.kinds.includes("changes")) return { listed: [], more: 0, routine: 0 };
  const isWanted = entryFilter(filter);
  const only = filter.labels && new RangeLabels(history, { from, to }, filter.labels);
  const edits: EventOf<"object.changed">[] = [];
  const others: typeof edits = [];
  let [read, telling, routine] = [0, 0, 0];
  let readUntil: string | undefined;
  for (const event of eachEvent(history, { from, to, types: ["object.changed"] })) {
    if (event.type !== "object.changed") continue;
    if (++read > MOST_READ) {
      readUntil = event.at;
      break;
    }
    if (read % 500 === 0) yield;
    const entry = filter.q === "" ? undefined : eventEntry(event, new Map());
    if ((entry && !isWanted(entry)) || only?.hasWatch(event.watch) === false) continue;
    const isEdit = event.change === "modified";
    if (isEdit && (isRoutine(event) || changedFields(event).length === 0)) routine++;
    else {
      telling++;
      const like = isEdit ? edits : others;
      if (like.length < (isEdit ? MOST_EDITS : MOST_ADDED_OR_DELETED)) like.push(event);
    }
  }
  const listed = [...edits, ...others].sort((a, b) => a.seq - b.seq);
  return { listed, more: telling - listed.length, routine, readUntil };
}

const EVENTS_AT_A_TIME = 5000;
/** A longer segment is tallied by the minute, and a shorter one by the second. */
const SHORT_SEGMENT_MS = 15 * 60_000;

/** Counts a range's changes by watch and bucket, oldest first. No bucket starts before the range. */
function* countChanges(history: History, range: Interval, bucketMs: number): Steps<ChangeCount[]> {
  const [first] = history.read({ ...range, limit: 1 });
  const [last] = history.read({ ...range, order: "desc", limit: 1 });
  if (!first || !last) return [];

  const counts = new Counts(bucketMs);
  let after = first.seq - 1;
  for (const segment of history.summarised(SUMMARY_EDITION, after, range.to)) {
    const tally = segment.through <= last.seq && history.changesIn(segment);
    if (!tally || segment.after < after || bucketMs % tally.stepMs !== 0) continue;
    yield* counts.addEvents(history, after, segment.after);
    for (const [watch, pairs] of tally.watches) {
      for (let index = 0; index < pairs.length; index += 2) {
        const at = tally.from + (pairs[index] ?? 0) * tally.stepMs;
        counts.add(watch, at, pairs[index + 1] ?? 0);
      }
    }
    after = segment.through;
    yield;
  }
  yield* counts.addEvents(history, after, last.seq);
  return counts.all().map((part) => ({ ...part, at: Math.max(part.at, range.from) }));
}

export function* tallyChanges(history: History, segment: Segment): Steps<ChangeTally> {
  const stepMs = lengthOf(segment) > SHORT_SEGMENT_MS ? 60_000 : 1000;
  const from = floorTo(segment.from, stepMs);
  const counts = new Counts(stepMs);
  yield* counts.addEvents(history, segment.after, segment.through);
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
