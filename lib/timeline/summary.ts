import type { RecordedEvent } from "../core/events";
import type { Reading } from "../model/assessment";
import type { Interval } from "../util/interval";
import { getsTick } from "./lanes";
import { severity, type LaneKind, type TimelineEntry } from "./timeline";
import { isNotable } from "./troubles";
import { laneMember, type LaneMember, type TimelineListener, type Turn } from "./turns";

/** Raise it when this shape changes, or what is said of events. Summaries are then written again. */
export const SUMMARY_EDITION = 7;

/** A summary's entries of one kind, which need not be read if they are only to be counted. */
export interface EntryBatch extends Interval {
  kind: LaneKind;
  count: number;
  worst: TimelineEntry;
}

/** What was said of the events between two checkpoints. Saying it again is far quicker than folding them again. */
export interface TimelineSummary {
  from: number;
  /** Four numbers each: ms since the turn before, ms dated back, and places in the next two lists. */
  turns: number[];
  rows: string[];
  standings: Omit<Turn, "member" | "at">[];
  /** Each with how many turns came before it. */
  events: [turns: number, event: RecordedEvent][];
  /** Those that are drawn, and so are always needed. */
  entries: TimelineEntry[];
  batches: EntryBatch[];
}

export interface WrittenSummary {
  summary: TimelineSummary;
  /** The entries of each batch. */
  members: ReadonlyMap<LaneKind, TimelineEntry[]>;
}

const FIELDS = 4;

/** A listener that writes down what it hears. */
export function summaryWriter(from: number): TimelineListener & { finish(): WrittenSummary } {
  const turns: number[] = [];
  const events: TimelineSummary["events"] = [];
  const [rows, standings] = [new Map<string, number>(), new Map<string, number>()];
  const entries: TimelineEntry[] = [];
  const members = new Map<LaneKind, TimelineEntry[]>();
  const batches = new Map<LaneKind, EntryBatch>();
  let lastToldAt = from;

  /** As each comes, so that finishing is no long step after a round of 50,000 nodes. */
  function addToBatch(entry: TimelineEntry): void {
    const { kind = "other", at, mark } = entry;
    const own = members.get(kind) ?? [];
    const batch = batches.get(kind) ?? { kind, count: 0, from: at, to: at, worst: entry };
    batch.count = own.push(entry);
    batch.to = at;
    if (severity(mark) < severity(batch.worst.mark)) batch.worst = entry;
    members.set(kind, own);
    batches.set(kind, batch);
  }

  return {
    onTurn({ member, at, ...rest }, toldAt) {
      const standing = placeIn(standings, JSON.stringify(rest));
      turns.push(toldAt - lastToldAt, toldAt - at, placeIn(rows, encode(member)), standing);
      lastToldAt = toldAt;
    },
    onEntry(entry) {
      if (getsTick(entry)) entries.push(entry);
      else addToBatch(entry);
    },
    onEvent(event) {
      if (isNotable(event)) events.push([turns.length / FIELDS, event]);
    },
    finish() {
      const lists = {
        batches: [...batches.values()],
        rows: [...rows.keys()],
        standings: [...standings.keys()].map(
          (text) => JSON.parse(text) as TimelineSummary["standings"][number],
        ),
      };
      return { summary: { from, turns, events, entries, ...lists }, members };
    },
  };
}

/** Gives a function that tells summaries again as far as the moment `until`, but for their batches. */
export function summaryReader(
  listener: TimelineListener,
  until: number,
): (summary: TimelineSummary) => void {
  // Summaries share these, which saves making them again and lets spans be gathered by reading.
  const memberOf = remembered(decode);
  const readingOf = remembered((text) => JSON.parse(text) as Reading);

  return ({ from, turns, events, entries, ...summary }) => {
    for (const entry of entries) listener.onEntry(entry);
    const rows = summary.rows.map(memberOf);
    const standings = summary.standings.map(
      ({ reading, reason, words, isMended, standby, beneath }) => ({
        reading: reading && readingOf(JSON.stringify(reading)),
        reason,
        words,
        isMended,
        standby,
        beneath,
      }),
    );

    let toldAt = from;
    let heard = 0;
    for (let index = 0; index < turns.length; index += FIELDS) {
      for (let next = events[heard]; next?.[0] === index / FIELDS; next = events[++heard]) {
        listener.onEvent(next[1]);
      }
      toldAt += turns[index] ?? 0;
      const member = rows[turns[index + 2] ?? 0];
      const standing = standings[turns[index + 3] ?? 0];
      if (!member || !standing || toldAt > until) continue;
      const at = toldAt - (turns[index + 1] ?? 0);
      const { reading, reason, words, isMended, standby, beneath } = standing;
      listener.onTurn({ member, at, reading, reason, words, isMended, standby, beneath }, toldAt);
    }
    for (const [, event] of events.slice(heard)) listener.onEvent(event);
  };
}

/** A row as one string, which is quick to look up. */
function encode({ key, ...member }: LaneMember): string {
  return JSON.stringify(member);
}

function decode(text: string): LaneMember {
  const { table, id, name, group, related } = JSON.parse(text) as Omit<LaneMember, "key">;
  const member = laneMember(table, id, name, group);
  member.related = related;
  return member;
}

function placeIn(places: Map<string, number>, text: string): number {
  const place = places.get(text) ?? places.size;
  places.set(text, place);
  return place;
}

function remembered<Value>(make: (text: string) => Value): (text: string) => Value {
  const made = new Map<string, Value>();
  return (text) => {
    let value = made.get(text);
    if (value === undefined) made.set(text, (value = make(text)));
    return value;
  };
}
