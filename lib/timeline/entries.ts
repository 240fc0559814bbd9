import { describeEvent } from "../core/describe";
import type { RecordedEvent } from "../core/events";
import { judgedEvents } from "../core/reduce";
import { kindOf, type Readable } from "../core/state";
import { describeGap } from "../kinds/run/kind";
import type { Gap } from "../kinds/run/run";
import type { Assessment, Fault } from "../model/assessment";
import type { Description } from "../model/kind";
import type { Note } from "../model/note";
import { plural, uncapitalise } from "../util/format";
import { floorTo, intervalOf, type Interval } from "../util/interval";
import { search } from "../util/search";
import type { EntryBatch } from "./summary";
import { severity, type LaneKind, type TimelineEntry, type TimelineFilter } from "./timeline";
import type { LaneMember } from "./turns";

/** The events that are listed or that move a state. Object changes are counted instead. */
export const timelineEvents = judgedEvents.filter(
  (type) =>
    type !== "observation.gap" && type !== "recording.stopped" && !type.endsWith(".changed"),
);

export function eventEntry(
  event: RecordedEvent,
  upstreams: Readable["upstreams"],
): TimelineEntry | undefined {
  const description = describeEvent(event, upstreams);
  if (!description) return undefined;
  const opens = event.type === "object.changed" || event.type === "watch.resynced";
  return {
    lane: "Starts and reloads",
    ...description,
    id: String(event.seq),
    at: Date.parse(event.at),
    event: opens ? event : undefined,
  };
}

/** A fault that has come or gone with no event of its own. */
export function faultEntry(
  { reading, reason }: Fault,
  { name, place, reading: now, lane }: Assessment,
  { table, id }: LaneMember,
  isOver: boolean,
): Description {
  const about = { subject: name, place, kind: kindOf(table).lanes.kind, lane: id };
  const problem = uncapitalise(reading.label);
  if (!isOver) {
    return { ...about, mark: reading.tone, happened: `has a problem: ${problem}`, detail: reason };
  }
  // A worse fault can hide this one, so only a row that is well again has recovered.
  return now.tone === "ok" || lane === false
    ? { ...about, mark: "ok", happened: "recovered", detail: `It had a problem: ${problem}` }
    : {
        ...about,
        mark: "off",
        happened: `no longer shows a problem: ${problem}`,
        detail: `Now: ${uncapitalise(now.label)}`,
      };
}

export function gapEntry(gap: Gap): TimelineEntry {
  const { from: at, to } = intervalOf(gap);
  return { ...describeGap(gap), id: `gap:${at}`, at, to };
}

export function noteEntry(note: Note): TimelineEntry {
  return {
    id: note.id,
    kind: "notes",
    at: Date.parse(note.from),
    to: note.to === undefined ? undefined : Date.parse(note.to),
    mark: "modified",
    subject: note.author,
    happened: "noted",
    detail: note.text,
  };
}

/** A test for the entries that a filter leaves. It never hides a gap. */
export function entryFilter({ q, kinds }: TimelineFilter): (entry: TimelineEntry) => boolean {
  const matches = search(q);
  return ({ kind, lane, subject, happened, detail }) =>
    kind === undefined || (kinds.includes(kind) && matches(lane, subject, happened, detail));
}

export function inOrder(entries: readonly TimelineEntry[]): TimelineEntry[] {
  // An event's id is its `seq`, which orders those of one millisecond.
  const seqOf = ({ id }: TimelineEntry) => Number(id) || 0;
  return entries.toSorted((a, b) => a.at - b.at || seqOf(a) - seqOf(b));
}

export interface ListLimits {
  /** How many entries may be listed one by one. */
  entries: number;
  /** A slot with more than this is one entry, unless the whole list is short. */
  perSlot: number;
  /** The same for changes, which would otherwise drown the rest. */
  changesPerSlot: number;
}

/** A list as short as this is never summarised. */
const SHORT_LIST = 40;

/** The entries of one kind in one stretch of time: listed one by one, or as one. */
export interface Slot extends Interval {
  id: string;
  kind?: LaneKind;
  /** The watch whose changes these are. */
  lane?: string;
  count: number;
  worst?: TimelineEntry;
  /** Empty for changes, which are read only once it is known that they will be listed. */
  entries: TimelineEntry[];
}

const nouns: Partial<Record<LaneKind, string>> = {
  changes: "change",
  watches: "watch event",
  nodes: "node event",
  clusters: "cluster event",
  other: "other event",
  notes: "note",
};

/** Bounds a list without dropping anything from it: what is too dense is counted instead. */
export class Slots {
  private readonly slots = new Map<string, Slot>();
  /** Things come in order of time, so most belong where the last of their kind went. */
  private readonly latest = new Map<LaneKind | undefined, Slot>();

  constructor(
    private readonly slotMs: number,
    private readonly limits: ListLimits,
  ) {}

  add(entry: TimelineEntry): void {
    const slot = this.count({ from: entry.at, to: entry.to ?? entry.at }, 1, entry.kind);
    keepWorst(slot, entry);
    if (slot.count <= this.mostListed) slot.entries.push(entry);
  }

  /** Counts a batch at once, if none of it could be listed. Says whether it did. */
  addBatch({ kind, count, worst, ...during }: EntryBatch): boolean {
    if (floorTo(during.from, this.slotMs) !== floorTo(during.to, this.slotMs)) return false;
    if (this.slotFor(during.from, kind).count + count <= this.mostListed) return false;
    keepWorst(this.count(during, count, kind), worst);
    return true;
  }

  count({ from, to }: Interval, count: number, kind?: LaneKind, lane?: string): Slot {
    const slot = this.slotFor(from, kind, lane);
    slot.from = Math.min(slot.from, from);
    slot.to = Math.max(slot.to, to);
    slot.count += count;
    return slot;
  }

  /** Health comes before changes, and sparse slots before dense ones. */
  split(): { listed: Slot[]; dense: Slot[] } {
    const isChanges = (slot: Slot) => Number(slot.kind === "changes");
    const slots = [...this.slots.values()].sort(
      (a, b) => isChanges(a) - isChanges(b) || a.count - b.count || (a.id < b.id ? -1 : 1),
    );
    const isShort = slots.reduce((sum, { count }) => sum + count, 0) <= SHORT_LIST;
    const [listed, dense]: [Slot[], Slot[]] = [[], []];
    let room = this.limits.entries;
    for (const slot of slots) {
      const most = slot.kind === "changes" ? this.limits.changesPerSlot : this.limits.perSlot;
      const fits = isShort || slot.count === 1 || slot.count <= Math.min(room, most);
      (fits ? listed : dense).push(slot);
      if (fits) room -= slot.count;
    }
    return { listed, dense };
  }

  private get mostListed(): number {
    return Math.max(this.limits.perSlot, SHORT_LIST);
  }

  private slotFor(at: number, kind?: LaneKind, lane?: string): Slot {
    const start = floorTo(at, this.slotMs);
    const latest = this.latest.get(kind);
    if (latest && latest.lane === lane && floorTo(latest.from, this.slotMs) === start)
      return latest;
    const id = [kind ?? "gaps", start, lane].join(":");
    const slot = this.slots.get(id) ?? { id, kind, lane, from: at, to: at, count: 0, entries: [] };
    this.slots.set(id, slot);
    this.latest.set(kind, slot);
    return slot;
  }
}

function keepWorst(slot: Slot, entry: TimelineEntry): void {
  if (!slot.worst || severity(entry.mark) < severity(slot.worst.mark)) slot.worst = entry;
}

export function denseEntry({ id, kind, lane, from, to, count, worst }: Slot): TimelineEntry {
  return {
    id,
    kind,
    lane,
    at: from,
    to,
    count,
    mark: worst?.mark ?? "modified",
    subject: plural(count, kind ? (nouns[kind] ?? "event") : "gap"),
    happened: lane === undefined ? "" : `in ${lane}`,
    detail: worst && `among them: ${worst.subject} ${worst.happened}`,
  };
}
