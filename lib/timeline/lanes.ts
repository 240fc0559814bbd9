import { kindOf } from "../core/state";
import { compareTones, staleReading } from "../model/assessment";
import { compareNames, formatNumber } from "../util/format";
import { groupBy } from "../util/group-by";
import { floorTo, lengthOf, overlap, without, type Interval } from "../util/interval";
import { search } from "../util/search";
import { SpanList, worstOfAll, type Span } from "./spans";
import {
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

export interface Track {
  subject: LaneMember;
  spans: SpanList;
  /** The span that reaches the end of the range. */
  lasting?: Span;
}

type OpenTrack = Track & Pick<Turn, "at" | "reading">;

/** Each subject's states over a range. Time in a gap is stale, whatever was last known. */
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

  add({ subject, at, reading }: Turn): void {
    const track = this.tracks.get(subject.key);
    if (!track) {
      const spans = new SpanList();
      return void this.tracks.set(subject.key, { subject, spans, lasting: undefined, at, reading });
    }
    // A turn may be dated back, but not past the one before it.
    const since = Math.max(at, track.at);
    this.close(track, since);
    track.subject = subject;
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
    // Trouble that began and ended within a millisecond still happened.
    const isTrouble = reading.tone === "bad" || reading.tone === "warn";
    const from = Math.max(at, this.range.from);
    const to = Math.min(Math.max(until, isTrouble ? at + 1 : at), this.range.to);
    if (to <= from) return;

    // A flapping subject must not grow with the range.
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
      const isWorse = !lasting || compareTones(span.reading.tone, lasting.reading.tone) < 0;
      if (span.to >= this.range.to && isWorse) track.lasting = span;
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
  readonly ticks: Ticks = new Map();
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

  has = (kind: LaneKind, lane: string): boolean => this.lanes.get(kind)?.has(lane) ?? false;
}

/** Counts a tick into the one of its bucket. */
export function addTick(ticks: Map<number, Tick>, tick: Tick, bucketMs: number): void {
  const start = floorTo(tick.at, bucketMs);
  const held = ticks.get(start);
  const worst = held && severity(held.mark) <= severity(tick.mark) ? held : tick;
  ticks.set(start, { ...worst, count: (held?.count ?? 0) + tick.count });
}
