import { setImmediate as breathe } from "node:timers/promises";
import type { Interval, Span } from "@/lib/recent/spans";
import { compareTones, staleReading } from "@/lib/reading/reading";
import { search } from "@/lib/search";
import { giveAccount } from "@/lib/timeline/give-account";
import { groupTroubles } from "@/lib/timeline/group-troubles";
import { Happenings } from "@/lib/timeline/happenings";
import { layLanes, MOST_LANES } from "@/lib/timeline/lay-lanes";
import { denseEntry, Slots, type ListLimits, type Slot } from "@/lib/timeline/slots";
import type { Entry, Timeline, TimelineFilter, TimelineLane } from "@/lib/timeline/timeline";
import { entryFilter, eventEntry, gapEntry, inOrder, intervalOf } from "@/lib/timeline/to-entry";
import { Tracks } from "@/lib/timeline/tracks";
import { worstSpans } from "@/lib/timeline/worst-spans";
import { floorTo, lengthOf, overlap, roundStep, SHORTEST_MS } from "@/lib/timeline/zoom";
import type { Recording } from "../history/recording";
import { eachEvent } from "../history/state-at";
import type { ChangeCount, History } from "../journal/journal";
import { countChanges } from "./count-changes";
import { scanHealth } from "./scan-health";

/** A dense stretch of the list is summarised in about this many parts. */
const SLOTS = 12;
const MOST_SUGGESTIONS = 20;

export interface TimelineRequest extends Interval {
  buckets: number;
  filter: TimelineFilter;
  limits: ListLimits;
}

/** A range of a recording, at a size that depends on the buckets and limits and not on the range. */
export async function buildTimeline(
  { history, extent }: Pick<Recording, "history" | "extent">,
  { from, to, buckets, filter, limits }: TimelineRequest,
  signal: AbortSignal,
): Promise<Timeline> {
  const seq = history.read({ order: "desc", limit: 1 })[0]?.seq ?? 0;
  const known = overlap({ from, to }, extent);
  const bucketMs = roundStep({ from, to }, buckets);
  const slotMs = Math.ceil(roundStep({ from, to }, SLOTS) / bucketMs) * bucketMs;
  // Nobody can zoom into the shortest range, so it lists all that there is room for.
  const perSlot = to - from <= SHORTEST_MS ? limits.entries : limits.perSlot;
  const slots = new Slots(slotMs, { ...limits, perSlot });
  const happenings = new Happenings(bucketMs);
  const isWanted = entryFilter(filter);

  // A gap that goes on is recorded again as it grows.
  const recordedGaps = [
    ...new Map(history.gaps(known).map((gap) => [gap.cause + gap.from, gap])).values(),
  ];
  const gaps = recordedGaps.map(intervalOf);
  for (const gap of recordedGaps) slots.add(gapEntry(gap));

  const tracks = new Tracks(known, bucketMs, gaps);
  function onEntry(entry: Entry): void {
    if (!isWanted(entry)) return;
    slots.add(entry);
    happenings.addEntry(entry);
  }
  const troubles = await scanHealth(history, known, { tracks, onEntry }, signal);

  const counts = filter.kinds.includes("changes")
    ? await countChanges(history, known, bucketMs, signal)
    : [];
  const byWatch = new Set(counts.map(({ watch }) => watch)).size <= MOST_LANES;
  const counted = counts.map((part) => {
    const bucket = {
      from: part.at,
      to: Math.min(floorTo(part.at, bucketMs) + bucketMs - 1, known.to),
    };
    return {
      ...part,
      slot: slots.count(bucket, part.count, "changes", byWatch ? part.watch : undefined),
    };
  });

  const { listed, dense } = slots.split();
  const entries: Entry[] = [];
  for (const slot of listed) {
    const own =
      slot.kind === "changes"
        ? (await changesOf(history, slot, signal)).filter(isWanted)
        : slot.entries;
    for (const entry of own) entries.push(entry);
    if (slot.kind === "changes") for (const entry of own) happenings.addEntry(entry);
  }

  const isDense = new Set(dense);
  const matches = search(filter.q);
  let unsearched = 0;
  for (const { watch, at, count } of counted.filter(({ slot }) => isDense.has(slot))) {
    if (!matches(watch)) unsearched += count;
    else happenings.addTick("changes", watch, { at, count, mark: "modified", label: "A change" });
  }
  const summaries = dense.filter(({ kind, lane }) => kind !== "changes" || matches(lane));

  const lanes: TimelineLane[] = [];
  for (const lane of layLanes(
    tracks.finish(),
    happenings.ticks,
    filter,
    happenings.has,
    bucketMs,
  )) {
    const lasting = lane.spans.filter((span) => span.to >= extent.to).map(({ reading }) => reading);
    const [last] = lasting.sort((a, b) => compareTones(a.tone, b.tone));
    lanes.push({ ...lane, spans: worstSpans(lane.spans, bucketMs), last });
    await breathe(undefined, { signal });
  }

  const groups = groupTroubles(troubles.spells(), troubles.moments, known);
  const changesIn = (range: Interval): ChangeCount[] =>
    history.countChanges(range, lengthOf(range) + 1);
  const suggestions = [];
  for (const group of groups.slice(-MOST_SUGGESTIONS)) {
    suggestions.push(giveAccount(group, { gaps, changesIn }));
    await breathe(undefined, { signal });
  }

  return {
    ...{ from, to, kept: extent, seq, bucketMs, lanes, unsearched, suggestions },
    gaps: joinGaps(gaps, known, bucketMs),
    entries: inOrder([...entries, ...summaries.map(denseEntry)]),
    moreSuggestions: groups.length - suggestions.length,
  };
}

async function changesOf(history: History, slot: Slot, signal: AbortSignal): Promise<Entry[]> {
  const { from, to, lane: watch } = slot;
  await breathe(undefined, { signal });
  const changes = eachEvent(history, { from, to, watch, types: ["object.changed"] });
  return [...changes].flatMap((change) => eventEntry(change, new Map()) ?? []);
}

function joinGaps(gaps: Interval[], range: Interval, bucketMs: number): Interval[] {
  const spans = gaps.map((gap): Span => ({ ...overlap(gap, range), reading: staleReading }));
  return worstSpans(spans, bucketMs).map(({ from, to }) => ({ from, to }));
}
