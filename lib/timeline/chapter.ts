import type { RecordedEvent } from "../core/events";
import type { TableName } from "../core/state";
import type { Reading } from "../model/assessment";
import { groupBy } from "../util/group-by";
import { laneMember, type LaneMember, type Turn } from "./follow-subjects";
import { getsTick } from "./happenings";
import type { Listener } from "./narrate";
import type { Interval } from "./spans";
import type { Entry, LaneKind } from "./timeline";
import { isNotable } from "./troubles";
import { severity } from "./worst-spans";

/** Raise it when this shape changes, or what a narrator says. Chapters are then written again. */
export const CHAPTER_EDITION = 2;

/** A chapter's entries of one kind, which need not be read if they are only to be counted. */
export interface Crowd extends Interval {
  kind: LaneKind;
  count: number;
  worst: Entry;
}

/** What a narrator said of some events. Saying it again is far quicker than folding them again. */
export interface Chapter {
  from: number;
  /** Four numbers each: ms since the turn before, ms dated back, and places in the next two lists. */
  turns: number[];
  subjects: string[];
  sights: Pick<Turn, "reading" | "reason">[];
  /** Each with how many turns came before it. */
  events: [turns: number, event: RecordedEvent][];
  /** Those that are drawn, and so are always needed. */
  entries: Entry[];
  crowds: Crowd[];
}

export interface WrittenChapter {
  chapter: Chapter;
  /** The entries of each crowd. */
  members: ReadonlyMap<LaneKind, Entry[]>;
}

const FIELDS = 4;

/** A listener that writes down what it hears. */
export function chapterWriter(from: number): Listener & { finish(): WrittenChapter } {
  const turns: number[] = [];
  const events: Chapter["events"] = [];
  const [subjects, sights] = [new Map<string, number>(), new Map<string, number>()];
  const entries: Entry[] = [];
  const crowded: Entry[] = [];
  let lastToldAt = from;
  return {
    onTurn({ subject, at, reading, reason }, toldAt) {
      const sight = placeIn(sights, JSON.stringify({ reading, reason }));
      turns.push(toldAt - lastToldAt, toldAt - at, placeIn(subjects, spell(subject)), sight);
      lastToldAt = toldAt;
    },
    onEntry: (entry) => void (getsTick(entry) ? entries : crowded).push(entry),
    onEvent(event) {
      if (isNotable(event)) events.push([turns.length / FIELDS, event]);
    },
    finish() {
      const members = groupBy(crowded, ({ kind = "other" }) => kind);
      const crowds = [...members].map(([kind, own]) => ({
        ...{ kind, count: own.length, from: own[0].at, to: own.at(-1)?.at ?? own[0].at },
        worst: own.reduce((a, b) => (severity(b.mark) < severity(a.mark) ? b : a)),
      }));
      const lists = {
        subjects: [...subjects.keys()],
        sights: [...sights.keys()].map((text) => JSON.parse(text) as Chapter["sights"][number]),
      };
      return { chapter: { from, turns, events, entries, crowds, ...lists }, members };
    },
  };
}

/** Gives a function that tells chapters again as far as the moment `until`, but for their crowds. */
export function chapterReader(listener: Listener, until: number): (chapter: Chapter) => void {
  // Chapters share these, which saves making them again and lets spans be gathered by reading.
  const subjectOf = remembered(unspell);
  const readingOf = remembered((text) => JSON.parse(text) as Reading);

  return ({ from, turns, events, entries, ...chapter }) => {
    for (const entry of entries) listener.onEntry(entry);
    const subjects = chapter.subjects.map(subjectOf);
    const sights = chapter.sights.map(({ reading, reason }) => ({
      reading: reading && readingOf(JSON.stringify(reading)),
      reason,
    }));

    let toldAt = from;
    let heard = 0;
    for (let index = 0; index < turns.length; index += FIELDS) {
      for (let next = events[heard]; next?.[0] === index / FIELDS; next = events[++heard]) {
        listener.onEvent(next[1]);
      }
      toldAt += turns[index] ?? 0;
      const subject = subjects[turns[index + 2] ?? 0];
      const sight = sights[turns[index + 3] ?? 0];
      if (!subject || !sight || toldAt > until) continue;
      const at = toldAt - (turns[index + 1] ?? 0);
      listener.onTurn({ subject, at, reading: sight.reading, reason: sight.reason }, toldAt);
    }
    for (const [, event] of events.slice(heard)) listener.onEvent(event);
  };
}

/** A subject as one string, which is quick to look up. */
function spell({ table, id, name, group }: LaneMember): string {
  return JSON.stringify(group ? [table, id, name, group.id, group.name] : [table, id, name]);
}

function unspell(text: string): LaneMember {
  const [table, id, name, ...group] = JSON.parse(text) as [
    TableName,
    string,
    string,
    ...([] | [string, string]),
  ];
  return laneMember(
    table,
    id,
    name,
    group.length === 2 ? { id: group[0], name: group[1] } : undefined,
  );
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
