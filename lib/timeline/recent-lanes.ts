import { kindOf, tableNames, type AnyRow, type State, type TableName } from "../core/state";
import type { ResyncCause } from "../kinds/watch/watch";
import { compareTones, noReading, staleReading, type Reading } from "../model/assessment";
import { isoTime } from "../model/fields";
import type { Place } from "../model/place";
import { RECENT_MS, type Trail } from "../model/trail";
import { groupBy } from "../util/group-by";
import { finish, type Steps } from "../util/steps";
import { laneKindOf, LaneTicks, layLanes, stripTrack, type Track } from "./lanes";
import { worstTrail } from "./spans";
import { laneTitles, noFilter, type LaneKind, type TimelineLane } from "./timeline";
import { laneMember } from "./turns";

const MOST_LANES = 6;
const BUCKET_MS = 1000;
/** It is not green: a trouble that has cleared leaves no row to say that it was there. */
const watched: Reading = { tone: "off", label: "Watched" };

/** A lane of the recent past, as a strip draws it. */
export interface RecentLane {
  id: string;
  name: string;
  trail: Trail<Reading>;
  resyncs: Trail<ResyncCause>;
  place?: Place;
}

/** The tables that are drawn in each part of the timeline. */
const tablesOf = groupBy(tableNames, laneKindOf);

const laid = new WeakMap<object, { tables: object[]; lanes: RecentLane[] }>();

/** The lanes of each part of the timeline that has any. */
export function* everyRecentLane(state: State): Steps<{ title: string; lanes: RecentLane[] }[]> {
  const parts = [];
  for (const [kind, title] of laneTitles) {
    for (const table of tablesOf.get(kind) ?? []) yield* tracksOf(table, state);
    yield;
    parts.push({ title, lanes: recentLanes(state, kind) });
  }
  return parts.filter(({ lanes }) => lanes.length > 0);
}

/** One kind's lanes, from the strips of its rows. They are laid again only when a row has changed. */
export function recentLanes(state: State, kind: LaneKind): RecentLane[] {
  const names = tablesOf.get(kind);
  if (!names) return [];
  const tables = names.map((name) => state[name]);
  const held = laid.get(state[names[0]]);
  if (held?.tables.every((table, index) => table === tables[index])) return held.lanes;

  const tracks = names.flatMap((table) => finish(tracksOf(table, state)));
  const now = Date.parse(state.at);
  const lanes = layLanes(tracks, {
    range: { from: now - RECENT_MS, to: now + 1 },
    bucketMs: BUCKET_MS,
    isLatest: true,
    ticks: resyncTicks(state),
    filter: { ...noFilter, kinds: [kind] },
    most: MOST_LANES,
  }).map((lane) => ({
    id: lane.id,
    name: lane.name,
    trail: withLeadUp(toTrail(lane), lane.id, tracks, state),
    resyncs: lane.ticks.map(({ at, label }) => ({ at: isoTime(at), value: label as ResyncCause })),
    place: placeOf(lane.id, names, tracks, state),
  }));
  laid.set(state[names[0]], { tables, lanes });
  return lanes;
}

/** Neighbours in a table that share a lane, such as an upstream's nodes, and the worst of them. */
interface Run {
  rows: AnyRow[];
  track: Track | undefined;
}

/** By their first row. The reading of a row that has a lane depends on that row alone. */
const runs = new WeakMap<AnyRow, Run>();
const tracked = new WeakMap<object, Track[]>();

function* tracksOf(table: TableName, state: State): Steps<Track[]> {
  const known = tracked.get(state[table]);
  if (known) return known;
  const rows: AnyRow[] = [...state[table].values()];
  const tracks: Track[] = [];
  for (let start = 0, first = rows[0]; first; first = rows[start]) {
    let run = runs.get(first);
    if (!run?.rows.every((row, index) => row === rows[start + index])) {
      runs.set(first, (run = runFrom(table, first, rows, start, state)));
      yield;
    }
    if (run.track) tracks.push(run.track);
    start += run.rows.length;
  }
  tracked.set(state[table], tracks);
  return tracks;
}

function runFrom(table: TableName, first: AnyRow, all: AnyRow[], start: number, state: State): Run {
  const { assess, keyOf, strip } = kindOf(table);
  const { name, lane } = assess(first, state);
  const group = lane === false ? undefined : lane;
  const rows = [first];
  for (let next = all[start + 1]; group && next; next = all[start + rows.length]) {
    // The nodes of an upstream share its lane, and there are too many to assess for that.
    const isSibling = table === "nodes" && next.upstream === first.upstream;
    const its = isSibling ? group : assess(next, state).lane;
    if (!its || its.id !== group.id) break;
    rows.push(next);
  }
  // What is not probed would hide the healthy rows that it shares a lane with.
  const strips = rows
    .map(strip)
    .filter((own) =>
      lane === false
        ? own.at(-1)?.value.label === noReading.label
        : !group || own.some(({ value }) => value.tone !== "off"),
    );
  const member = laneMember(table, keyOf(first), name, group);
  return { rows, track: strips.length > 0 ? stripTrack(member, worstTrail(strips)) : undefined };
}

function resyncTicks({ watches }: State): LaneTicks {
  const ticks = new LaneTicks(BUCKET_MS);
  for (const { id, resyncTrail } of watches.values()) {
    for (const { at, value: label } of resyncTrail) {
      ticks.addTick("watches", id, { at: Date.parse(at), count: 1, mark: "resync", label });
    }
  }
  return ticks;
}

/** That of the row that a lane is named after, or else of the first row in it. */
function placeOf(lane: string, tables: TableName[], tracks: Track[], state: State) {
  const owner = tables.find((table) => state[table].has(lane));
  const { table, id } = owner
    ? { table: owner, id: lane }
    : (tracks.find(({ member }) => member.group?.id === lane)?.member ?? {});
  const row = table && id !== undefined ? state[table].get(id) : undefined;
  return table && row && kindOf(table).assess(row, state).place;
}

/** The time before a lane's first trouble is not hatched, where all of its sources were heard. */
function withLeadUp(trail: Trail<Reading>, lane: string, tracks: Track[], state: State) {
  const [first] = trail;
  let at = "";
  for (const { table, id, group } of tracks.map(({ member }) => member)) {
    if ((group?.id ?? id) !== lane) continue;
    const row = state[table].get(id);
    const since = row && kindOf(table).heardSince?.(row, state);
    if (since === undefined) return trail;
    if (since > at) at = since;
  }
  return first && at !== "" && at < first.at ? [{ at, value: watched }, ...trail] : trail;
}

/** The worse of two neighbours has won their bucket, so it is the one that knows when they met. */
function toTrail({ spans, last = staleReading }: TimelineLane): Trail<Reading> {
  const trail: { at: string; value: Reading }[] = [];
  const add = (at: number, value: Reading) => trail.push({ at: isoTime(at), value });
  spans.forEach(({ from, to, reading }, index) => {
    const before = spans[index - 1];
    const isApart = before && from - before.to >= BUCKET_MS;
    if (isApart) add(before.to, staleReading);
    const isBetter = before && compareTones(before.reading.tone, reading.tone) < 0;
    add(isBetter && !isApart ? before.to : from, reading);
    if (index === spans.length - 1 && last.label !== reading.label) add(to, last);
  });
  return trail;
}
