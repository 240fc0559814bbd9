import { compareNames, formatNumber } from "../format";
import { groupBy } from "../group-by";
import type { Span } from "../recent/spans";
import { search } from "../search";
import type { LaneKind, Tick, TimelineFilter, TimelineLane } from "./timeline";
import type { Track } from "./tracks";
import { addTick, severity } from "./worst-spans";

/** For each kind, and for the nodes of each expanded upstream. */
export const MOST_LANES = 12;

/** For each kind and lane, the ticks by the start of their bucket. */
export type Ticks = Map<LaneKind, Map<string, Map<number, Tick>>>;

/** The lanes that a filter leaves. Their spans are as they were recorded, not yet in buckets. */
export function layLanes(
  tracks: readonly Track[],
  ticks: Ticks,
  filter: TimelineFilter,
  /** Whether something in a lane has the filter's words, even if its name has not. */
  hasMatch: (kind: LaneKind, id: string) => boolean,
  bucketMs: number,
): TimelineLane[] {
  const matches = search(filter.q);
  const shown = groupBy(
    tracks.filter(
      ({ subject: { kind, id, name, upstream } }) =>
        matches(name, upstream?.name, upstream?.id) || hasMatch(kind, id),
    ),
    ({ subject }): LaneKind => subject.kind,
  );
  const ticksOf = (kind: LaneKind, id: string) => [...(ticks.get(kind)?.get(id)?.values() ?? [])];
  const toLane = ({ subject: { kind, id, name }, spans }: Track): TimelineLane => ({
    kind,
    id,
    name,
    spans,
    ticks: ticksOf(kind, id),
  });

  function upstreamLanes(nodes: Track[]): TimelineLane[] {
    const members = groupBy(nodes, ({ subject }) => subject.upstream?.id ?? "");
    const upstreams = [...members].map(([id, own]): TimelineLane => ({
      kind: "nodes",
      id,
      name: own[0].subject.upstream?.name ?? id,
      nodes: own.length,
      spans: spansOf(own),
      ticks: [],
    }));
    return foldCalmest(upstreams, "upstreams", bucketMs).flatMap((lane) => {
      const own = filter.expand.includes(lane.id) ? (members.get(lane.id) ?? []) : [];
      const lanes = foldCalmest(own.map(toLane), "nodes", bucketMs);
      return [lane, ...lanes.map((node) => ({ ...node, parent: lane.id }))];
    });
  }

  return filter.kinds.flatMap((kind) => {
    if (kind === "nodes") return upstreamLanes(shown.get(kind) ?? []);
    const lanes =
      kind === "watches" || kind === "clusters"
        ? (shown.get(kind) ?? []).map(toLane)
        : [...(ticks.get(kind)?.keys() ?? [])].map((id): TimelineLane => ({
            kind,
            id,
            name: id,
            spans: [],
            ticks: ticksOf(kind, id),
          }));
    return foldCalmest(lanes, kind === "changes" ? "watches" : kind, bucketMs);
  });
}

/** Keeps the lanes with the most to tell, in order of name, and joins the others into one. */
function foldCalmest(lanes: TimelineLane[], noun: string, bucketMs: number): TimelineLane[] {
  const byName = (a: TimelineLane, b: TimelineLane) => compareNames(a.name, b.name);
  const [first] = lanes;
  if (!first || lanes.length <= MOST_LANES) return lanes.sort(byName);

  const ranked = lanes
    .map((lane) => ({ lane, worst: worstOf(lane), activity: activityOf(lane) }))
    .sort((a, b) => a.worst - b.worst || b.activity - a.activity || byName(a.lane, b.lane))
    .map(({ lane }) => lane);
  const others = ranked.slice(MOST_LANES - 1);
  const ticks = new Map<number, Tick>();
  for (const tick of others.flatMap((lane) => lane.ticks)) addTick(ticks, tick, bucketMs);
  const folded: TimelineLane = {
    kind: first.kind,
    id: "",
    name: `${formatNumber(others.length)} other ${noun}`,
    folded: others.length,
    spans: spansOf(others),
    ticks: [...ticks.values()].sort((a, b) => a.at - b.at),
  };
  return [...ranked.slice(0, MOST_LANES - 1).sort(byName), folded];
}

/** `flatMap` takes ten times as long. */
function spansOf(owners: readonly { spans: Span[] }[]): Span[] {
  const all: Span[] = [];
  for (const { spans } of owners) for (const span of spans) all.push(span);
  return all;
}

function worstOf({ spans, ticks }: TimelineLane): number {
  return Math.min(
    spans.reduce((worst, { reading }) => Math.min(worst, severity(reading.tone)), Infinity),
    ticks.reduce((worst, { mark }) => Math.min(worst, severity(mark)), Infinity),
  );
}

function activityOf({ spans, ticks, nodes = 1 }: TimelineLane): number {
  return ticks.reduce((sum, { count }) => sum + count, spans.length - nodes);
}
