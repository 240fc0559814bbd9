import type { State } from "../core/state";
import { kinds } from "../kinds";
import { perUpstream, upstreamName } from "../kinds/upstream/upstream";
import type { ResyncCause } from "../kinds/watch/watch";
import { compareTones, type Reading, type Tone } from "../model/assessment";
import type { Place } from "../model/place";
import type { Trail } from "../model/trail";
import { compareNames, formatNumber } from "../util/format";
import { worstTrail } from "./spans";

const MOST_LANES = 6;

export interface Lane {
  id: string;
  name: string;
  trail: Trail<Reading>;
  resyncs?: Trail<ResyncCause>;
  place?: Place;
}

export function clusterLanes(clusters: State["clusters"]): Lane[] {
  const lanes = [...clusters.values()].map((cluster): Lane => ({
    id: cluster.name,
    name: cluster.name,
    trail: kinds.clusters.strip(cluster),
    place: { view: "clusters", cluster: cluster.name },
  }));
  return foldCalmest(lanes, "clusters");
}

export function watchLanes(watches: State["watches"]): Lane[] {
  const lanes = [...watches.values()].map((watch): Lane => ({
    id: watch.id,
    name: watch.id,
    trail: kinds.watches.strip(watch),
    resyncs: watch.resyncTrail,
    place: { view: "watches", watch: watch.id },
  }));
  return foldCalmest(lanes, "watches");
}

/** A lane for each probed upstream, showing its worst node. */
export function upstreamLanes({ upstreams, nodes }: Pick<State, "upstreams" | "nodes">): Lane[] {
  const lanes = [...upstreams.values()].flatMap((upstream) => upstreamLane(upstream, nodes) ?? []);
  return foldCalmest(lanes, "upstreams");
}

const upstreamLane = perUpstream((upstream, members): Lane | undefined => {
  if (!upstream.check || members.length === 0) return undefined;
  const { id } = upstream;
  const trail = worstTrail(members.map(kinds.nodes.strip));
  return { id, name: upstreamName(upstream), trail, place: { view: "upstreams", q: id } };
});

/** Keeps the lanes with the most to tell, in order of name, and joins the others into one. */
function foldCalmest(lanes: Lane[], noun: string): Lane[] {
  const byName = (a: Lane, b: Lane) => compareNames(a.name, b.name);
  if (lanes.length <= MOST_LANES) return lanes.sort(byName);

  const ranked = lanes
    .map((lane) => ({ lane, tone: worstTone(lane) }))
    .sort((a, b) => compareTones(a.tone, b.tone))
    .map(({ lane }) => lane);
  const others = ranked.slice(MOST_LANES - 1);
  const folded: Lane = {
    id: "",
    name: `${formatNumber(others.length)} other ${noun}`,
    trail: worstTrail(others.map((lane) => lane.trail)),
    resyncs: others.flatMap((lane) => lane.resyncs ?? []),
  };
  return [...ranked.slice(0, MOST_LANES - 1).sort(byName), folded];
}

function worstTone({ trail, resyncs = [] }: Lane): Tone {
  // Every trail opens with a wait for the first result, which tells nothing.
  const told = trail.length > 1 ? trail.slice(1) : trail;
  const seen = told.map((entry) => entry.value.tone);
  if (resyncs.length > 0) seen.push("warn");
  return seen.sort(compareTones)[0] ?? "unknown";
}
