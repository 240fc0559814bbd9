import type { RecordedEvent } from "../events";
import { nodeKey } from "../model";
import type { Reading } from "../reading/reading";
import { subjectKey, type Subject, type Turn } from "./follow-subjects";
import type { Listener } from "./narrate";
import type { Entry } from "./timeline";
import { isNotable } from "./troubles";

/** Raise it when this shape changes, or what a narrator says. Chapters are then written again. */
export const CHAPTER_EDITION = 1;

/** A node's has its upstream's id and name too. */
type SubjectRow = [kind: Subject["kind"], name: string, upstream?: string, upstreamName?: string];
type Wording = Pick<Entry, "mark" | "happened" | "detail">;

const Line = { turn: 0, nodeEntry: 1, entry: 2, event: 3 };

/** What a narrator said of some events. Saying it again is far quicker than folding them again. */
export interface Chapter {
  /** Each line is its kind and then its fields: times since `from`, and places in the lists. */
  lines: number[];
  from: number;
  subjects: SubjectRow[];
  sights: Pick<Turn, "reading" | "reason">[];
  nodes: [key: string, name: string][];
  wordings: Wording[];
  entries: Entry[];
  events: RecordedEvent[];
}

/** A listener that writes down what it hears. */
export function chapterWriter(from: number): Listener & { chapter: Chapter } {
  const chapter: Chapter = {
    ...{ from, lines: [], entries: [], events: [] },
    ...{ subjects: [], sights: [], nodes: [], wordings: [] },
  };
  const { lines } = chapter;
  const placeOfSubject = placer(chapter.subjects);
  const placeOfSight = placer(chapter.sights);
  const placeOfNode = placer(chapter.nodes);
  const placeOfWording = placer(chapter.wordings);
  return {
    chapter,
    onTurn({ subject: { kind, name, upstream }, at, reading, reason }, toldAt) {
      const who = placeOfSubject(
        upstream ? [kind, name, upstream.id, upstream.name] : [kind, name],
      );
      lines.push(Line.turn, toldAt - from, toldAt - at, who, placeOfSight({ reading, reason }));
    },
    onEntry(entry) {
      const { id, at, kind, lane, place, subject, mark, happened, detail } = entry;
      // There can be very many of these, so they get a short form.
      if (kind === "nodes" && lane !== undefined && place?.view === "upstreams") {
        const what = placeOfWording({ mark, happened, detail });
        lines.push(Line.nodeEntry, at - from, Number(id), placeOfNode([lane, subject]), what);
      } else lines.push(Line.entry, at - from, chapter.entries.push(entry) - 1, 0, 0);
    },
    onEvent(event) {
      if (!isNotable(event)) return;
      lines.push(Line.event, Date.parse(event.at) - from, chapter.events.push(event) - 1, 0, 0);
    },
  };
}

/** Gives a function that tells chapters again, as far as the moment `until`. */
export function chapterReader(listener: Listener, until: number): (chapter: Chapter) => void {
  // Chapters share their readings, since what is drawn is gathered by reading.
  const readings = new Map<string, Reading>();
  function shared(reading: Reading): Reading {
    const name = `${reading.tone} ${reading.label}`;
    if (!readings.has(name)) readings.set(name, reading);
    return readings.get(name) ?? reading;
  }

  return ({ from, lines, nodes, wordings, entries, events, ...chapter }) => {
    const subjects = chapter.subjects.map(toSubject);
    const { sights } = chapter;
    for (const sight of sights) sight.reading &&= shared(sight.reading);
    for (let index = 0; index < lines.length; index += 5) {
      const line = item(lines, index);
      const at = from + item(lines, index + 1);
      if (at > until) return;
      const first = item(lines, index + 2);
      if (line === Line.turn) {
        const subject = item(subjects, item(lines, index + 3));
        const { reading, reason } = item(sights, item(lines, index + 4));
        listener.onTurn({ subject, at: at - first, reading, reason }, at);
      } else if (line === Line.nodeEntry) {
        const [lane, subject] = item(nodes, item(lines, index + 3));
        const { mark, happened, detail } = item(wordings, item(lines, index + 4));
        const place = { view: "upstreams", node: lane } as const;
        const id = String(first);
        listener.onEntry({ id, at, kind: "nodes", lane, subject, place, mark, happened, detail });
      } else if (line === Line.entry) listener.onEntry(item(entries, first));
      else listener.onEvent(item(events, first));
    }
  };
}

function toSubject([kind, name, upstream, upstreamName = ""]: SubjectRow): Subject {
  const id = upstream === undefined ? name : nodeKey({ upstream, address: name });
  const of = upstream === undefined ? undefined : { id: upstream, name: upstreamName };
  return { key: subjectKey({ kind, id }), kind, id, name, upstream: of };
}

/** Gives the place of a value in a list, and adds it if it is new. */
function placer<Value>(list: Value[]): (value: Value) => number {
  const places = new Map<string, number>();
  return (value) => {
    const text = JSON.stringify(value);
    const place = places.get(text) ?? list.push(value) - 1;
    places.set(text, place);
    return place;
  };
}

function item<Value>(list: readonly Value[], index: number): Value {
  const value = list[index];
  if (value === undefined) throw new Error("a chapter of the timeline is damaged");
  return value;
}
