import type { z } from "zod";
import type { Belonging, Labels } from "./labels";
import type { StreamEvent } from "../core/events";
import type { Draft, Readable } from "../core/state";
import type { AlertRule } from "./alert-rule";
import type { Assessment, Reading, Tone } from "./assessment";
import type { CardScope, CardView } from "./card";
import type { Place } from "./place";
import type { Trail } from "./trail";

export type EventSchema = z.ZodObject<{ type: z.ZodLiteral<string> }>;

/** A function for each type of event. */
type ByType<Event extends { type: string }, Context, Result> = {
  [Type in Event["type"]]: (event: Extract<Event, { type: Type }>, context: Context) => Result;
};

/** How one kind of row is judged and told of. Watchglass's own run has only this much. */
export interface Judged<Row, Events extends readonly EventSchema[]> {
  events: Events;
  /** Folds each of its own events, and any that it follows of other kinds, which fold them first. */
  apply: ByType<z.infer<Events[number]>, Draft, void> & Partial<ByType<StreamEvent, Draft, void>>;
  /** The events that are more than bookkeeping, in words. */
  describe: Partial<ByType<StreamEvent, Pick<Readable, "upstreams">, Description | undefined>>;
  /**
   * The one judgement of a row. It has no clock, and the reading of a row that has a lane depends on
   * that row alone: what else bears on it is written into the row by `apply` or `elapse`.
   */
  assess: (row: Row, state: Readable) => Assessment;
  /** Which of its faults page. */
  alerts: readonly AlertRule[];
  gauges: readonly Gauge<Row>[];
}

/** All that Watchglass knows of one kind of observed thing. Nothing is optional, so none is forgotten. */
export interface Kind<Row, Events extends readonly EventSchema[]> extends Judged<Row, Events> {
  /** "watch" and "watches". */
  nouns: readonly [one: string, many: string];
  /** Whether the all-clear counts its rows among what it covers. */
  counted: boolean;
  /** Checks a row that comes from a file. A field that was added later is optional. */
  row: z.ZodObject & z.ZodType<Row>;
  keyOf: (row: Row) => string;
  /** Where it has its labels and its runbook from. */
  belongsTo: (row: Row) => Belonging;
  /**
   * What the passing of time makes of a row: another, that same row, or nothing if it is to go. When that
   * turns, the server records a heartbeat, so a replay turns with it.
   */
  elapse: ((row: Row, at: string, state: Readable) => Row | undefined) | undefined;
  /** What a row becomes when nobody has looked since then. Nothing, if it is only ever of the moment. */
  unobserved: (row: Row, since: string, state: Readable) => Row | undefined;
  /** The part of the timeline that it is drawn in. */
  lanes: { kind: string; title: string };
  /** For a row that is there only in trouble: since when its source has been heard without a break. */
  heardSince?: (row: Row, state: Readable) => string | undefined;
  /** Its readings over the recent past. */
  strip: (row: Row) => Trail<Reading>;
  /** The cards that can show its rows, and whether a card with a filter shows this one. */
  cards: readonly CardView[];
  isOnCard: (row: Row, card: CardScope) => boolean;
  /** A row without all that an embed token may not see. */
  forCard: (row: Row, card: CardScope) => Row;
}

/** An event in words. */
export interface Description {
  mark: Tone | "resync" | "added" | "modified" | "deleted";
  subject: string;
  /** What happened to the subject. */
  happened: string;
  detail?: string;
  place?: Place;
  /** Its lane on the timeline. Without one, it goes with starts and reloads. */
  lane?: string;
  kind?: string;
  /** The labels of each thing that it is about, where its `place` does not lead to them. */
  labels?: Labels[];
}

export type Sample = [labels: Record<string, string>, value: number];

/** What was last known of a stale thing is not exported, so that no query can take it for now. */
export interface Gauge<Row> {
  /** Without `watchglass_`. */
  name: string;
  help: string;
  read: (row: Row) => Sample[];
}

/** One series for each value, of which the present one is 1. */
export function oneOf(
  label: string,
  values: readonly string[],
  present: string | undefined,
  labels: Record<string, string> = {},
): Sample[] {
  return values.map((value) => [{ ...labels, [label]: value }, Number(value === present)]);
}

/** An info series for each label, since a metric's own label names cannot follow the config. */
export function labelSamples(of: Labels, labels: Labels = {}): Sample[] {
  return Object.entries(labels).map(([label, value]) => [{ ...of, label, value }, 1]);
}
