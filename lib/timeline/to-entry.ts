import { describeEvent } from "../core/describe";
import type { RecordedEvent } from "../core/events";
import { judgedEvents } from "../core/reduce";
import { kindOf, type Readable } from "../core/state";
import { describeGap } from "../kinds/run/kind";
import type { Gap } from "../kinds/run/run";
import type { Assessment, Fault } from "../model/assessment";
import type { Description } from "../model/kind";
import type { Note } from "../protocol/note";
import { uncapitalise } from "../util/format";
import { search } from "../util/search";
import type { LaneMember } from "./follow-subjects";
import type { Interval } from "./spans";
import type { Entry, TimelineFilter } from "./timeline";

/** The events that are listed or that move a state. Object changes are counted instead. */
export const timelineEvents = judgedEvents.filter(
  (type) =>
    type !== "observation.gap" && type !== "recording.stopped" && !type.endsWith(".changed"),
);

export function eventEntry(
  event: RecordedEvent,
  upstreams: Readable["upstreams"],
): Entry | undefined {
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
  fault: Fault,
  { name, place }: Assessment,
  member: LaneMember,
  isOver: boolean,
): Description {
  const { reading, reason } = fault;
  const about = { subject: name, place, kind: kindOf(member.table).lanes.kind, lane: member.id };
  return isOver
    ? { ...about, mark: "off", happened: "had a problem end", detail: reading.label }
    : {
        ...about,
        mark: reading.tone,
        happened: `has a problem: ${uncapitalise(reading.label)}`,
        detail: reason,
      };
}

export function gapEntry(gap: Gap): Entry {
  const { from: at, to } = intervalOf(gap);
  return { ...describeGap(gap), id: `gap:${at}`, at, to };
}

export function noteEntry(note: Note): Entry {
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

export function intervalOf({ from, to = from }: { from: string; to?: string }): Interval {
  return { from: Date.parse(from), to: Date.parse(to) };
}

/** A test for the entries that a filter leaves. It never hides a gap. */
export function entryFilter({ q, kinds }: TimelineFilter): (entry: Entry) => boolean {
  const matches = search(q);
  return ({ kind, lane, subject, happened, detail }) =>
    kind === undefined || (kinds.includes(kind) && matches(lane, subject, happened, detail));
}

export function inOrder(entries: readonly Entry[]): Entry[] {
  // An event's id is its `seq`, which orders those of one millisecond.
  const seqOf = ({ id }: Entry) => Number(id) || 0;
  return entries.toSorted((a, b) => a.at - b.at || seqOf(a) - seqOf(b));
}
