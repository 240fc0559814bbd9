import { kindOf, tableNames, type AnyRow, type State, type TableName } from "../core/state";
import type { ResyncCause } from "../kinds/watch/watch";
import { compareTones, noReading, staleReading, type Reading } from "../model/assessment";
import { isoTime } from "../model/fields";
import type { Place } from "../model/place";
import { RECENT_MS, type Trail } from "../model/trail";
import { groupBy } from "../util/group-by";
import { laneKindOf, LaneTicks, layLanes, stripTrack, type Track } from "./lanes";
import { noFilter, type LaneKind, type TimelineLane } from "./timeline";
import { laneMember } from "./turns";

const MOST_LANES = 6;
const BUCKET_MS = 1000;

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

/** One kind's lanes, from the strips of its rows. They are laid again only when a row has changed. */
export function recentLanes(state: State, kind: LaneKind): RecentLane[] {
  const names = tablesOf.get(kind);
  if (!names) return [];
  const tables = names.map((name) => state[name]);
  const held = laid.get(state[names[0]]);
  if (held?.tables.every((table, index) => table === tables[index])) return held.lanes;

  const tracks: Track[] = [];
  for (const table of names) {
    for (const [id, row] of state[table]) {
      const track = trackOf(table, id, row, state);
      if (track) tracks.push(track);
    }
  }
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
    trail: toTrail(lane),
    resyncs: lane.ticks.map(({ at, label }) => ({ at: isoTime(at), value: label as ResyncCause })),
    place: placeOf(lane.id, names, tracks, state),
  }));
  laid.set(state[names[0]], { tables, lanes });
  return lanes;
}

/** The reading of a row that has a lane depends on that row alone. */
const tracked = new WeakMap<AnyRow, Track | undefined>();

function trackOf(table: TableName, id: string, row: AnyRow, state: State): Track | undefined {
  if (tracked.has(row)) return tracked.get(row);
  const kind = kindOf(table);
  const { name, lane } = kind.assess(row, state);
  const strip = kind.strip(row);
  // What is not probed would hide the healthy rows that it shares a lane with.
  const isShown =
    lane === false
      ? strip.at(-1)?.value.label === noReading.label
      : !lane || strip.some(({ value }) => value.tone !== "off");
  const member = laneMember(table, id, name, lane === false ? undefined : lane);
  const track = isShown ? stripTrack(member, strip) : undefined;
  tracked.set(row, track);
  return track;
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
