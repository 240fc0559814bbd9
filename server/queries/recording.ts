import type { EventOf, RecordedEvent } from "@/lib/core/events";
import { duringGap, reduce } from "@/lib/core/reduce";
import type { State } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import { isRoutine } from "@/lib/kinds/watch/diff-summaries";
import { sourceOfWatch, type ObjectRef } from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import { RECENT_MS } from "@/lib/model/trail";
import { endOf, type Trend } from "@/lib/protocol/series";
import type { RollupBlock } from "@/lib/protocol/slice";
import type { Point } from "@/lib/protocol/socket";
import { roundStep } from "@/lib/timeline/zoom";
import { floorTo, intervalOf, overlap, without, type Interval } from "@/lib/util/interval";
import type { EventQuery, History } from "../store/journal";
import type { Steps } from "../util/steps";

/** Something that can be replayed: the server's own history, or an incident. */
export interface Recording {
  /** An incident's. */
  title?: string;
  history: History;
  /** Why nothing is being added to it, while that is so. */
  outage?: string;
  /** The moments that can be asked for, in epoch ms. */
  extent: Interval;
  /** The state at its end. */
  latest(): State;
}

/** A history with a gap that is still going on, and so is not recorded yet. */
export function withGap(history: History, gap: Gap): History {
  const begun = (range: Interval) => (Date.parse(gap.from) <= range.to ? [gap] : []);
  return { ...history, gaps: (range) => [...history.gaps(range), ...begun(range)] };
}

/**
 * A history with the roll-ups that were not saved when it was asked. If their minute has been saved
 * since, that is passed over, or its probes would count twice.
 */
export function withUnsaved(history: History, blocks: readonly RollupBlock[]): History {
  const [first] = blocks;
  if (!first) return history;
  return {
    ...history,
    *rollups(range) {
      yield* history.rollups(range);
      yield* blocks.filter(({ from, to }) => to >= range.from && from <= range.to);
    },
    *coarseRollups(range) {
      for (const block of history.coarseRollups(range)) if (block.from < first.from) yield block;
    },
    points: (id, range) => [
      ...history.points(id, range).filter(({ at, ms }) => ms === undefined || at < first.from),
      ...blocks
        .flatMap(({ series }) => series[id] ?? [])
        .map(([at, count, mean, max]) => ({ at, count, mean, max })),
    ],
  };
}

const PAGE = 500;

/** Every matching event, oldest first, without holding them all at once. */
export function* eachEvent(
  history: History,
  query: Omit<EventQuery, "limit" | "order">,
): Generator<RecordedEvent> {
  let page = history.read({ ...query, limit: PAGE });
  yield* page;
  while (page.length === PAGE) {
    page = history.read({ ...query, after: page.at(-1)?.seq, limit: PAGE });
    yield* page;
  }
}

/** The fold of every event up to a moment. Absent for a moment before the oldest that is kept. */
export function foldUpTo(history: History, at: number): State | undefined {
  const start = history.checkpoint(at);
  return start && reduce(start, eachEvent(history, { after: start.seq, to: at }));
}

/** Trouble this soon before a range is told in full, with what coincided with it. */
const LEAD_UP_MS = 60_000;

/** The checkpoint that the timeline of a range is read from, and so that a file of it starts with. */
export function scanStart(history: History, from: number): State | undefined {
  const oldest = history.oldest();
  if (!oldest || oldest.at > from) return undefined;
  return history.checkpoint(from - LEAD_UP_MS - 1) ?? history.checkpointAfter(oldest.seq);
}

/** Everything as it stood at a moment. A gap is only recorded after it, so it is looked up too. */
export function stateAt(history: History, at: number): State | undefined {
  const folded = foldUpTo(history, at);
  if (!folded) return undefined;
  const gaps = history.gaps({ from: at - RECENT_MS, to: at });
  const state = { ...folded, at: isoTime(at), gaps };
  const gap = gaps.find(({ from, to }) => Date.parse(from) < at && at < Date.parse(to));
  return gap ? duringGap(state, gap) : state;
}

/** The points of one series whose buckets overlap a range, oldest first. */
export function pointsOf(history: History, id: string, range: Interval): Point[] {
  const points = history
    .points(id, range)
    .filter((point) => endOf(point) > range.from && point.at <= range.to);
  // A bucket that a restart cut in two is saved twice, and the later copy holds both halves.
  const latest = new Map(points.map((point) => [`${point.at}+${point.ms ?? ""}`, point]));
  return [...latest.values()].sort((a, b) => a.at - b.at);
}

const TREND_STEPS = 360;
const TREND_SLICE_MS = 10 * 60_000;

/** A series in steps of a minute or more, which no saved point is longer than. */
export function* trendOf(
  { history, extent }: Recording,
  id: string,
  range: Interval,
): Steps<Trend> {
  const stepMs = Math.max(60_000, roundStep(range, TREND_STEPS));
  const kept = overlap(range, extent);
  const steps = new Map<number, Point>();
  for (let from = floorTo(kept.from, 60_000); from <= kept.to; from += TREND_SLICE_MS) {
    const slice = { from, to: Math.min(from + TREND_SLICE_MS - 1, kept.to) };
    for (const { at, count, mean, max } of pointsOf(history, id, slice).filter(
      ({ at }) => at >= from,
    )) {
      const start = floorTo(at, stepMs);
      const held = steps.get(start) ?? { count: 0, mean: 0, max };
      const total = held.count + count;
      const sum = held.mean * held.count + mean * count;
      steps.set(start, {
        at: start,
        count: total,
        mean: sum / total,
        max: Math.max(held.max, max),
      });
    }
    yield;
  }
  const observed = without([kept], history.gaps(range).map(intervalOf));
  return { stepMs, points: [...steps.values()], unobserved: without([range], observed) };
}

const CHANGES_AT_A_TIME = 50;
const MOST_CHANGES_READ = 1000;

/** The last changes to some objects in a range, newest first, but for those that are routine. */
export function changesTo(
  history: History,
  objects: readonly ObjectRef[],
  range: Interval,
): EventOf<"object.changed">[] {
  return objects
    .flatMap(({ source, key }) => {
      const query = { ...range, types: ["object.changed"], key, order: "desc" } as const;
      const telling = (page: RecordedEvent[]) =>
        page
          .filter((event) => event.type === "object.changed")
          .filter((event) => sourceOfWatch(event.watch) === source && !isRoutine(event));
      const last = history.read({ ...query, limit: CHANGES_AT_A_TIME });
      const found = telling(last);
      // A rollout buries the edit that began it under its status.
      const mayBeBuried = last.length === CHANGES_AT_A_TIME && found.length < last.length;
      return mayBeBuried ? telling(history.read({ ...query, limit: MOST_CHANGES_READ })) : found;
    })
    .sort((a, b) => b.seq - a.seq);
}
