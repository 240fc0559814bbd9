import type { EventOf } from "../core/events";
import { kindOf, tableNames } from "../core/state";
import { tones, type Reading } from "../model/assessment";
import type { Description } from "../model/kind";
import type { Labels } from "../model/labels";
import { contains, floorTo, type Interval } from "../util/interval";
import type { Span } from "./spans";

/** The parts of the timeline, in order. */
export const laneTitles = new Map([
  ["changes", "Changes"],
  ...tableNames.map(kindOf).map(({ lanes }) => [lanes.kind, lanes.title] as const),
  ["notes", "Notes"],
]);
export const laneKinds = [...laneTitles.keys()];
export type LaneKind = string;

export interface TimelineFilter {
  /** Words that must all occur. */
  q: string;
  kinds: readonly LaneKind[];
  /** The upstreams whose nodes get lanes of their own. */
  expand: readonly string[];
  /** A label selector, and the name of the label to group the lanes by. */
  labels?: Labels;
  group?: string;
}

export const MOST_EXPANDED = 10;

export const noFilter: TimelineFilter = { q: "", kinds: laneKinds, expand: [] };

/** What happened in one bucket of a lane. `mark` and `label` are those of the worst of it. */
export interface Tick {
  at: number;
  count: number;
  mark: Description["mark"];
  label: string;
}

export interface TimelineLane {
  /** Unique within its kind. Empty for the lane that others are folded into. */
  id: string;
  kind: LaneKind;
  name: string;
  /** The worst state of each bucket, with like neighbours joined. A stale one was not observed. */
  spans: Span[];
  ticks: Tick[];
  /** Its state at the end of the recording, if the range reaches that. It holds until an event. */
  last?: Reading;
  /** How many lanes this one stands for, because there were too many. */
  folded?: number;
  /** An upstream's: how many nodes it stands for. */
  nodes?: number;
  /** A node's: the upstream's lane that it was expanded from. */
  parent?: string;
  /** The title of its group, when lanes are grouped by a label. One that is nobody's has none. */
  heading?: string;
}

/** A line of the list of what happened. */
export interface TimelineEntry extends Description {
  id: string;
  at: number;
  to?: number;
  /** Absent for a gap, which no filter hides. */
  kind?: LaneKind;
  lane?: string;
  /** Set when the entry stands for this many, which were too dense to list. */
  count?: number;
  /** Set for those that open to a diff. */
  event?: EventOf<"object.changed" | "watch.resynced">;
}

export interface Step {
  at: number;
  mark: Description["mark"];
  text: string;
}

/** Trouble that came together, and an account of it. */
export interface Suggestion extends Interval {
  id: string;
  title: string;
  tone: "bad" | "warn";
  /** Some of it had not been seen to recover by `to`. */
  ongoing: boolean;
  steps: Step[];
  /** The changes that came just before it, as a sentence. */
  coincidence?: string;
}

/** `GET /api/v1/timeline`. Times are epoch ms, and buckets start at multiples of `bucketMs`. */
export interface Timeline extends Interval {
  /** The moments that the recording holds. */
  kept: Interval;
  /** The recording's last event. */
  seq: number;
  bucketMs: number;
  lanes: TimelineLane[];
  /** Those in neighbouring buckets are joined. */
  gaps: Interval[];
  entries: TimelineEntry[];
  /** How many changes were too dense to be searched for the filter's words. */
  unsearched: number;
  suggestions: Suggestion[];
  /** How many earlier suggestions were left out. */
  moreSuggestions: number;
}

/** Staleness is recorded late, so events this long after a range may still change its picture. */
export const HINDSIGHT_MS = 60_000;

const MARKS: Description["mark"][] = ["bad", "warn", "resync", ...tones.slice(2)];

/** Lower is worse. */
export function severity(mark: Description["mark"]): number {
  const place = MARKS.indexOf(mark);
  return place < 0 ? MARKS.length : place;
}

export function tickNear({ ticks }: TimelineLane, at: number, nearMs: number): Tick | undefined {
  const distance = (tick: Tick) => Math.abs(tick.at - at);
  return ticks
    .filter((tick) => distance(tick) <= nearMs)
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** The worst state near a moment, since a short failure is too thin to point at. */
export function spanNear({ spans }: TimelineLane, at: number, nearMs: number): Span | undefined {
  return spans
    .filter(({ from, to }) => contains({ from: from - nearMs, to: to + nearMs }, at))
    .sort((a, b) => severity(a.reading.tone) - severity(b.reading.tone))[0];
}

export function bucketOf({ at }: Tick, bucketMs: number): Interval {
  const from = floorTo(at, bucketMs);
  return { from, to: from + bucketMs };
}

/** The listed entries that a tick stands for. */
export function entriesOf(tick: Tick, lane: TimelineLane, timeline: Timeline): TimelineEntry[] {
  return timeline.entries.filter(
    (entry) =>
      entry.kind === lane.kind &&
      (entry.lane === lane.id || lane.folded !== undefined) &&
      entry.count === undefined &&
      (lane.kind !== "watches" || entry.mark === "resync") &&
      floorTo(entry.at, timeline.bucketMs) === floorTo(tick.at, timeline.bucketMs),
  );
}
