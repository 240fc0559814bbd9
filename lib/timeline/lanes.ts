import { kindOf } from "../core/state";
import {
  compareTones,
  isFailing,
  noReading,
  staleReading,
  type Reading,
} from "../model/assessment";
import type { Trail } from "../model/trail";
import { compareNames, formatNumber, uncapitalise } from "../util/format";
import { groupBy } from "../util/group-by";
import { floorTo, lengthOf, overlap, without, type Interval } from "../util/interval";
import { search } from "../util/search";
import { SpanList, worstOfAll } from "./spans";
import {
  laneTitles,
  severity,
  type LaneKind,
  type Tick,
  type TimelineEntry,
  type TimelineFilter,
  type TimelineLane,
} from "./timeline";
import type { LaneMember, Turn } from "./turns";

/** For each kind, and for the nodes of each expanded upstream. */
export const MOST_LANES = 12;

export interface Layout {
  range: Interval;
  bucketMs: number;
  /** Whether the range reaches the newest that is known, so that its lanes have a `last`. */
  isLatest: boolean;
  ticks: LaneTicks;
  filter: TimelineFilter;
  /** More lanes of one kind than this are folded. */
  most?: number;
}

/** A lane before it is drawn, which most never are. */
type Lane = Omit<TimelineLane, "spans"> & { tracks: Track[] };

const foldedNouns: Record<LaneKind, string> = {
  changes: "watches",
  nodes: "upstreams",
  other: "lanes",
};

/**
 * The one lane engine. The server feeds it tracks made of turns, and the Overview tracks made of
 * strips. Rows that share a lane show their worst, and so does each bucket.
 */
export function layLanes(tracks: readonly Track[], layout: Layout): TimelineLane[] {
  const { ticks, filter } = layout;
  const matches = search(filter.q);
  const isShown = ({ member: { table, id, name, group } }: Track) =>
    matches(name, group?.name, group?.id) || ticks.hasEntries(laneKindOf(table), id);
  const shown = groupBy(filter.q === "" ? tracks : tracks.filter(isShown), ({ member }) =>
    laneKindOf(member.table),
  );

  function laneOf(kind: LaneKind, id: string, name: string, own: Track[]): Lane {
    const lane: Lane = { kind, id, name, tracks: own, ticks: ticks.of(kind, id) };
    if (kind === "nodes") lane.nodes = own.filter(({ member }) => member.table === kind).length;
    return lane;
  }

  function nodesOf({ kind, id: parent, tracks: own }: Lane): Lane[] {
    if (kind !== "nodes" || !filter.expand.includes(parent)) return [];
    const lanes = own
      .filter(({ member }) => member.id !== parent)
      .map((track): Lane => {
        const { id, name } = track.member;
        return { kind, id, name, tracks: [track], ticks: [] };
      });
    return foldCalmest(lanes, "nodes", layout).map((lane) => ({ ...lane, parent }));
  }

  const laid = filter.kinds.flatMap((kind) => {
    const members = groupBy(shown.get(kind) ?? [], ({ member }) => (member.group ?? member).id);
    const ticked = kind === "changes" || kind === "other" ? ticks.lanesOf(kind) : [];
    const lanes = [...new Set([...members.keys(), ...ticked])].map((id) => {
      const member = members.get(id)?.[0].member;
      return laneOf(kind, id, (member?.group ?? member)?.name ?? id, members.get(id) ?? []);
    });
    const noun = foldedNouns[kind] ?? uncapitalise(laneTitles.get(kind) ?? kind);
    return foldCalmest(lanes, noun, layout).flatMap((lane) => [lane, ...nodesOf(lane)]);
  });
  return laid.map((lane) => draw(lane, layout));
}

export function laneKindOf(table: LaneMember["table"]): LaneKind {
  return kindOf(table).lanes.kind;
}

function draw({ tracks, ...lane }: Lane, { range, bucketMs, isLatest }: Layout): TimelineLane {
  const spans = worstOfAll((visit) => {
    const clipped: typeof visit = (from, to, reading) =>
      visit(Math.max(from, range.from), Math.min(to, range.to), reading);
    for (const track of tracks) track.spans.forEach(clipped);
  }, bucketMs);
  let last: Reading | undefined;
  for (const { lasting } of isLatest ? tracks : []) {
    if (lasting && (!last || compareTones(lasting.tone, last.tone) < 0)) last = lasting;
  }
  return { ...lane, spans, last };
}

/** Keeps the lanes with the most to tell, in order of name, and joins the others into one. */
function foldCalmest(lanes: Lane[], noun: string, { bucketMs, most = MOST_LANES }: Layout): Lane[] {
  const byName = (a: Lane, b: Lane) => compareNames(a.name, b.name);
  const [first] = lanes;
  if (!first || lanes.length <= most) return lanes.sort(byName);

  // Names are slow to compare, so thousands of lanes are not sorted for the sake of a few.
  const best: Rank[] = [];
  const compare = (a: Rank, b: Rank) =>
    a.worst - b.worst || b.activity - a.activity || byName(a.lane, b.lane);
  for (const rank of lanes.map(rankOf)) {
    const place = best.findLastIndex((held) => compare(held, rank) <= 0) + 1;
    best.splice(place, 0, rank);
    if (best.length === most) best.pop();
  }
  const kept = best.map(({ lane }) => lane);
  const others = lanes.filter((lane) => !kept.includes(lane));
  const ticks = new Map<number, Tick>();
  const tracks: Track[] = [];
  for (const lane of others) {
    for (const tick of lane.ticks) addTick(ticks, tick, bucketMs);
    for (const track of lane.tracks) tracks.push(track);
  }
  const folded: Lane = {
    kind: first.kind,
    id: "",
    name: `${formatNumber(others.length)} other ${noun}`,
    folded: others.length,
    tracks,
    ticks: [...ticks.values()].sort((a, b) => a.at - b.at),
  };
  return [...kept.sort(byName), folded];
}

type Rank = ReturnType<typeof rankOf>;

function rankOf(lane: Lane) {
  let worst = Infinity;
  let activity = -(lane.nodes ?? 1);
  for (const { mark, count } of lane.ticks) {
    worst = Math.min(worst, severity(mark));
    activity += count;
  }
  for (const { spans } of lane.tracks) {
    for (const { tone } of spans.readings) worst = Math.min(worst, severity(tone));
    activity += spans.readings.length;
  }
  return { lane, worst, activity };
}

/** One row's readings over time. */
export interface Track {
  member: LaneMember;
  spans: SpanList;
  /** The reading that reaches the end of the range. */
  lasting?: Reading;
}

/** It has no end, so it holds for as long as the row is unchanged. */
export function stripTrack(member: LaneMember, strip: Trail<Reading>): Track {
  const track: Track = { member, spans: new SpanList(), lasting: undefined };
  let to = Infinity;
  for (const { at, value } of strip.toReversed()) {
    const from = Date.parse(at);
    if (value.label !== noReading.label) {
      track.spans.add(from, endOf(from, to, value), value);
      if (to === Infinity) track.lasting = value;
    }
    to = from;
  }
  return track;
}

/** Trouble that began and ended within a millisecond still happened. */
function endOf(from: number, to: number, { tone }: Reading): number {
  return Math.max(to, isFailing(tone) ? from + 1 : from);
}

type OpenTrack = Track & Pick<Turn, "at" | "reading">;

/** Each row's states over a range. Time in a gap is stale, whatever was last known. */
export class Tracks {
  private readonly tracks = new Map<string, OpenTrack>();
  private readonly mostSpans: number;

  constructor(
    private readonly range: Interval,
    private readonly bucketMs: number,
    private readonly gaps: readonly Interval[],
  ) {
    this.mostSpans = 2 * (lengthOf(range) / bucketMs + 2);
  }

  add({ member, at, reading }: Turn): void {
    const track = this.tracks.get(member.key);
    if (!track) {
      const spans = new SpanList();
      return void this.tracks.set(member.key, { member, spans, lasting: undefined, at, reading });
    }
    // A turn may be dated back, but not past the one before it.
    const since = Math.max(at, track.at);
    this.close(track, since);
    track.member = member;
    track.at = since;
    track.reading = reading;
  }

  finish(): Track[] {
    for (const track of this.tracks.values()) this.close(track, this.range.to);
    return [...this.tracks.values()].filter(({ spans }) => spans.readings.length > 0);
  }

  private close(track: OpenTrack, until: number): void {
    const { at, reading } = track;
    if (!reading) return;
    const from = Math.max(at, this.range.from);
    const to = Math.min(endOf(at, until, reading), this.range.to);
    if (to <= from) return;

    // A flapping row must not grow with the range.
    if (track.spans.readings.length > this.mostSpans) {
      const { spans } = track;
      track.spans = new SpanList();
      for (const span of worstOfAll((visit) => spans.forEach(visit), this.bucketMs)) {
        track.spans.add(span.from, span.to, span.reading);
      }
    }
    if (to < this.range.to && !this.hasGap(from, to)) {
      track.spans.addVisible(from, to, reading, this.bucketMs);
      return;
    }
    const held = { from, to, reading };
    const holes = this.gaps
      .filter((gap) => gap.from < to && gap.to > from)
      .map((gap) => ({ ...overlap(gap, held), reading: staleReading }));
    for (const span of [...without([held], holes), ...holes]) {
      track.spans.add(span.from, span.to, span.reading);
      const { lasting } = track;
      const isWorse = !lasting || compareTones(span.reading.tone, lasting.tone) < 0;
      if (span.to >= this.range.to && isWorse) track.lasting = span.reading;
    }
  }

  private hasGap(from: number, to: number): boolean {
    for (const gap of this.gaps) if (gap.from < to && gap.to > from) return true;
    return false;
  }
}

/** A change of state is drawn as a span, so it gets no tick. */
export function getsTick({ kind, mark }: TimelineEntry): boolean {
  return kind === "other" || kind === "changes" || mark === "resync";
}

/** What has happened in each lane: its ticks, and whether there was anything at all. */
export class LaneTicks {
  /** For each kind and lane, by the start of their bucket. */
  private readonly ticks = new Map<LaneKind, Map<string, Map<number, Tick>>>();
  private readonly lanes = new Map<LaneKind, Set<string>>();

  constructor(private readonly bucketMs: number) {}

  addEntry(entry: TimelineEntry): void {
    const { kind, lane, at, mark, subject, happened } = entry;
    if (!kind || lane === undefined) return;
    if (!this.lanes.get(kind)?.add(lane)) this.lanes.set(kind, new Set([lane]));
    if (!getsTick(entry)) return;
    this.addTick(kind, lane, { at, count: 1, mark, label: `${subject} ${happened}` });
  }

  addTick(kind: LaneKind, lane: string, tick: Tick): void {
    const lanes = this.ticks.get(kind) ?? new Map<string, Map<number, Tick>>();
    const ticks = lanes.get(lane) ?? new Map<number, Tick>();
    this.ticks.set(kind, lanes.set(lane, ticks));
    addTick(ticks, tick, this.bucketMs);
  }

  of(kind: LaneKind, lane: string): Tick[] {
    return [...(this.ticks.get(kind)?.get(lane)?.values() ?? [])];
  }

  lanesOf(kind: LaneKind): Iterable<string> {
    return this.ticks.get(kind)?.keys() ?? [];
  }

  hasEntries(kind: LaneKind, lane: string): boolean {
    return this.lanes.get(kind)?.has(lane) ?? false;
  }
}

/** Counts a tick into the one of its bucket. */
function addTick(ticks: Map<number, Tick>, tick: Tick, bucketMs: number): void {
  const start = floorTo(tick.at, bucketMs);
  const held = ticks.get(start);
  const worst = held && severity(held.mark) <= severity(tick.mark) ? held : tick;
  ticks.set(start, { ...worst, count: (held?.count ?? 0) + tick.count });
}
