import { kindOf } from "../core/state";
import { compareNames, formatNumber } from "../util/format";
import { groupBy } from "../util/group-by";
import type { Span } from "./spans";
import { search } from "../util/search";
import type { LaneKind, Tick, TimelineFilter, TimelineLane } from "./timeline";
import type { Track } from "./tracks";
import { addTick, severity, worstOfAll } from "./worst-spans";

/** For each kind, and for the nodes of each expanded upstream. */
export const MOST_LANES = 12;

/** For each kind and lane, the ticks by the start of their bucket. */
export type Ticks = Map<LaneKind, Map<string, Map<number, Tick>>>;

/** A lane before it is drawn, which most never are. */
type Lane = Omit<TimelineLane, "spans"> & { tracks: Track[] };

/** The lanes that a filter leaves. Their spans are the worst of each bucket, and those that last. */
export function layLanes(
  tracks: readonly Track[],
  ticks: Ticks,
  filter: TimelineFilter,
  /** Whether something in a lane has the filter's words, even if its name has not. */
  hasMatch: (kind: LaneKind, id: string) => boolean,
  bucketMs: number,
): TimelineLane[] {
  const matches = search(filter.q);
  const laneKindOf = ({ subject }: Track) => kindOf(subject.table).lanes.kind;
  const shown = groupBy(
    tracks.filter((track) => {
      const { id, name, group } = track.subject;
      return matches(name, group?.name, group?.id) || hasMatch(laneKindOf(track), id);
    }),
    laneKindOf,
  );
  const ticksOf = (kind: LaneKind, id: string) => [...(ticks.get(kind)?.get(id)?.values() ?? [])];
  function toLane(track: Track): Lane {
    const { id, name } = track.subject;
    const kind = laneKindOf(track);
    return { kind, id, name, tracks: [track], ticks: ticksOf(kind, id) };
  }

  function upstreamLanes(nodes: Track[]): Lane[] {
    const members = groupBy(nodes, ({ subject }) => subject.group?.id ?? "");
    const upstreams = [...members].map(([id, own]): Lane => ({
      kind: "nodes",
      id,
      name: own[0].subject.group?.name ?? id,
      nodes: own.filter(({ subject }) => subject.table === "nodes").length,
      tracks: own,
      ticks: [],
    }));
    return foldCalmest(upstreams, "upstreams", bucketMs).flatMap((lane) => {
      const own = filter.expand.includes(lane.id) ? (members.get(lane.id) ?? []) : [];
      const lanes = foldCalmest(own.map(toLane), "nodes", bucketMs);
      return [lane, ...lanes.map((node) => ({ ...node, parent: lane.id }))];
    });
  }

  const laid = filter.kinds.flatMap((kind) => {
    if (kind === "nodes") return upstreamLanes(shown.get(kind) ?? []);
    const members = groupBy(shown.get(kind) ?? [], ({ subject }) => (subject.group ?? subject).id);
    const ticked = kind === "changes" || kind === "other" ? (ticks.get(kind)?.keys() ?? []) : [];
    const lanes = [...new Set([...members.keys(), ...ticked])].map((id): Lane => {
      const own = members.get(id);
      const { name } = own?.[0].subject.group ?? own?.[0].subject ?? { name: id };
      return { kind, id, name, tracks: own ?? [], ticks: ticksOf(kind, id) };
    });
    return foldCalmest(lanes, kind === "changes" ? "watches" : kind, bucketMs);
  });
  return laid.map((lane) => draw(lane, bucketMs));
}

function draw({ tracks, ...lane }: Lane, bucketMs: number): TimelineLane {
  const worst = worstOfAll(
    (visit) => tracks.forEach(({ spans }) => spans.forEach(visit)),
    bucketMs,
  );
  const lasting = new Map<string, Span>();
  for (const { lasting: span } of tracks) if (span) lasting.set(span.reading.label, span);
  return { ...lane, spans: [...worst, ...lasting.values()] };
}

/** Keeps the lanes with the most to tell, in order of name, and joins the others into one. */
function foldCalmest(lanes: Lane[], noun: string, bucketMs: number): Lane[] {
  const byName = (a: Lane, b: Lane) => compareNames(a.name, b.name);
  const [first] = lanes;
  if (!first || lanes.length <= MOST_LANES) return lanes.sort(byName);

  const ranked = lanes
    .map((lane) => ({ lane, worst: worstOf(lane), activity: activityOf(lane) }))
    .sort((a, b) => a.worst - b.worst || b.activity - a.activity || byName(a.lane, b.lane))
    .map(({ lane }) => lane);
  const others = ranked.slice(MOST_LANES - 1);
  const ticks = new Map<number, Tick>();
  for (const tick of others.flatMap((lane) => lane.ticks)) addTick(ticks, tick, bucketMs);
  const folded: Lane = {
    kind: first.kind,
    id: "",
    name: `${formatNumber(others.length)} other ${noun}`,
    folded: others.length,
    tracks: others.flatMap((lane) => lane.tracks),
    ticks: [...ticks.values()].sort((a, b) => a.at - b.at),
  };
  return [...ranked.slice(0, MOST_LANES - 1).sort(byName), folded];
}

function worstOf({ tracks, ticks }: Lane): number {
  let worst = ticks.reduce((least, { mark }) => Math.min(least, severity(mark)), Infinity);
  for (const { spans } of tracks) {
    for (const { tone } of spans.readings) worst = Math.min(worst, severity(tone));
  }
  return worst;
}

function activityOf({ tracks, ticks, nodes = 1 }: Lane): number {
  const spans = tracks.reduce((sum, track) => sum + track.spans.readings.length, 0);
  return ticks.reduce((sum, { count }) => sum + count, spans - nodes);
}
