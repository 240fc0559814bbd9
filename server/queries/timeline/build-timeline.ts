import { setImmediate as breathe } from "node:timers/promises";
import type { Gap } from "@/lib/kinds/run/run";
import { staleReading } from "@/lib/model/assessment";
import { commonLabels, groupTitle, labelOf } from "@/lib/model/labels";
import { giveAccount } from "@/lib/timeline/account";
import {
  denseEntry,
  entryFilter,
  gapEntry,
  inOrder,
  Slots,
  type ListLimits,
} from "@/lib/timeline/entries";
import { laneKindOf, LaneTicks, layLanes, Tracks, type Track } from "@/lib/timeline/lanes";
import { worstSpans, type Span } from "@/lib/timeline/spans";
import type { EntryBatch } from "@/lib/timeline/summary";
import type {
  Timeline,
  TimelineEntry,
  TimelineFilter,
  TimelineLane,
} from "@/lib/timeline/timeline";
import { groupTroubles } from "@/lib/timeline/trouble-groups";
import { roundStep, SHORTEST_MS } from "@/lib/timeline/zoom";
import { groupBy } from "@/lib/util/group-by";
import { intervalOf, lengthOf, overlap, type Interval } from "@/lib/util/interval";
import { changesTo, type Recording } from "../recording";
import { listChanges } from "./changes";
import { RangeLabels } from "./range-labels";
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
  { history, extent: kept }: Pick<Recording, "history" | "extent">,
  request: TimelineRequest,
  signal: AbortSignal,
): Promise<Timeline> {
  const { from, to, buckets, filter } = request;
  const seq = history.read({ order: "desc", limit: 1 })[0]?.seq ?? 0;
  const range = overlap(request, kept);
  const bucketMs = roundStep(request, buckets);
  const slots = slotsFor(request, bucketMs);
  const laneTicks = new LaneTicks(bucketMs);

  const recorded = gapsIn(history, range);
  const gaps = recorded.map(intervalOf);
  for (const gap of recorded) slots.add(gapEntry(gap));

  const { labels, group } = filter;
  const whose = (labels ?? group) ? new RangeLabels(history, range, labels) : undefined;
  const only = labels && whose;
  const tracks = new Tracks(range, bucketMs, gaps);
  const isWanted = entryFilter(filter);
  function onEntry(entry: TimelineEntry): void {
    if (!isWanted(entry)) return;
    slots.add(entry);
    laneTicks.addEntry(entry);
  }
  const onBatch = (batch: EntryBatch) =>
    !filter.kinds.includes(batch.kind) || (filter.q === "" && !only && slots.addBatch(batch));
  const troubles = await scanHealth(history, range, { tracks, onEntry, onBatch, only }, signal);
  const { listed, dense } = slots.split();
  const health = [...listed.flatMap(({ entries }) => entries), ...dense.map(denseEntry)];
  const changes = await listChanges(
    history,
    { range, bucketMs, filter, slots, laneTicks, only },
    signal,
  );

  const layout = { range, bucketMs, isLatest: range.to >= kept.to, ticks: laneTicks, filter };
  const finished = tracks.finish();
  const laid = layLanes(finished, layout);
  const lanes = whose && group ? withHeadings(laid, finished, whose, group) : laid;
  const groups = groupTroubles(troubles.episodes(), troubles.occurrences, range);
  const around = { gaps, knownAfter: troubles.from, changesTo: changesTo.bind(undefined, history) };
  return {
    ...{ from, to, kept, seq, bucketMs },
    lanes,
    gaps: joinGaps(gaps, range, bucketMs),
    entries: inOrder([...health, ...changes.entries]),
    unsearched: changes.unsearched,
    suggestions: await mapGently(
      groups.slice(-MOST_SUGGESTIONS),
      (group) => giveAccount(group, around),
      signal,
    ),
    moreSuggestions: Math.max(0, groups.length - MOST_SUGGESTIONS),
  };
}

/** A lane goes by the labels that all of its rows have. */
function withHeadings(lanes: TimelineLane[], tracks: Track[], whose: RangeLabels, group: string) {
  const members = tracks.map(({ member }) => member).filter(({ table }) => table !== "maintenance");
  const byLane = groupBy(
    members,
    ({ table, id, group }) => `${laneKindOf(table)} ${group?.id ?? id}`,
  );
  return lanes.map((lane): TimelineLane => {
    const { kind, id, parent, folded } = lane;
    const rows =
      kind === "changes" && !folded
        ? [{ table: "watches" as const, id }]
        : byLane.get(`${kind} ${parent ?? id}`);
    const labels = rows && commonLabels(rows.map((row) => whose.labelsOf(row.table, row.id)));
    return labels ? { ...lane, heading: groupTitle(group, labelOf(labels, group)) } : lane;
  });
}

function slotsFor({ filter, limits, ...range }: TimelineRequest, bucketMs: number): Slots {
  const slotMs = Math.ceil(roundStep(range, SLOTS) / bucketMs) * bucketMs;
  const { entries } = limits;
  // Nobody can zoom into the shortest range, and only changes that are read can be searched.
  const isShortest = lengthOf(range) <= SHORTEST_MS;
  return new Slots(slotMs, {
    entries,
    perSlot: isShortest ? entries : limits.perSlot,
    changesPerSlot: isShortest || filter.q !== "" ? entries : limits.changesPerSlot,
  });
}

/** A gap that goes on is recorded again as it grows. */
export function gapsIn(history: Recording["history"], range: Interval): Gap[] {
  return [...new Map(history.gaps(range).map((gap) => [gap.cause + gap.from, gap])).values()];
}

export function joinGaps(gaps: Interval[], range: Interval, bucketMs: number): Interval[] {
  const spans = gaps.map((gap): Span => ({ ...overlap(gap, range), reading: staleReading }));
  return worstSpans(spans, bucketMs).map(({ from, to }) => ({ from, to }));
}

/** Lets the event loop run between items. */
async function mapGently<In, Out>(items: In[], map: (item: In) => Out, signal: AbortSignal) {
  const mapped: Out[] = [];
  for (const item of items) {
    mapped.push(map(item));
    await breathe(undefined, { signal });
  }
  return mapped;
}
