import { z } from "zod";
import type { Place } from "./place";
import { trailOf, type Trail } from "./trail";

/**
 * Each tone has its own shape and colour, worst first. `busy` is an expected passing state, `off`
 * is not looked at by choice, and `stale` is a value that nobody has confirmed lately.
 */
export const tones = ["bad", "warn", "stale", "unknown", "busy", "off", "ok"] as const;
export type Tone = (typeof tones)[number];

/** How a state is shown. */
const reading = z.object({ tone: z.enum(tones), label: z.string() });
export type Reading = z.infer<typeof reading>;

export const staleReading: Reading = { tone: "stale", label: "Stale" };
/** In a strip: from here on it has no lane of its own. */
export const noReading: Reading = { tone: "off", label: "" };

export function compareTones(a: Tone, b: Tone): number {
  return tones.indexOf(a) - tones.indexOf(b);
}

export function needsAttention(tone: Tone): boolean {
  return tone !== "ok" && tone !== "off";
}

/** How many there are of each reading, worst first. */
export function tally(readings: Iterable<Reading>): (Reading & { count: number })[] {
  const counts = new Map<string, Reading & { count: number }>();
  for (const reading of readings) {
    const entry = counts.get(reading.label);
    if (entry) entry.count += 1;
    else counts.set(reading.label, { ...reading, count: 1 });
  }
  return [...counts.values()].sort((a, b) => compareTones(a.tone, b.tone));
}

/** A row whose schema has this as `strip` has its recent readings kept there by the reducer. */
export const keptStrip = trailOf(reading).optional();

export function readTrail<Value extends string>(
  trail: Trail<Value>,
  readings: Record<Value, Reading>,
): Trail<Reading> {
  return trail.map(({ at, value }) => ({ at, value: readings[value] }));
}

/** A reading, with why and since when. */
export interface Standing {
  reading: Reading;
  reason: string;
  since: string;
}

/** All that is judged of one row. Every view, alert and metric takes it from here. */
export interface Assessment extends Standing {
  name: string;
  /** What it belongs to, or what it covers. */
  context?: string;
  /** What else a search finds it by. */
  keywords?: string;
  place: Place;
  /** Whether it counts as up, where its tone does not say: a draining cluster is Ready. */
  isUp?: boolean;
  /** It takes no traffic, as a node without weight does not, so its health saves nobody. */
  standby?: true;
  /** The lane that it shares with others on the timeline, or `false` to be left off it. */
  lane?: { id: string; name: string } | false;
  /** The watched objects that it depends on, nearest first. By default the one that its `place` shows. */
  objects?: readonly ObjectRef[];
  /** The clusters and sources that it depends on, beside those of its `place` and its `objects`. */
  sources?: readonly string[];
  faults: readonly Fault[];
  /** The labels of trouble that is no fault now, and was not seen to end: it is hidden, or out of sight. */
  unended?: readonly string[];
  unchecked?: readonly Unchecked[];
}

/** One thing that is wrong with one row. */
export interface Fault extends Standing {
  /** A public name, in snake case. */
  kind: string;
  /** The id of what it is about, by which its alert is known too. */
  subject: string;
  /** The subject as people know it, where that is more than the row's name. */
  name?: string;
  /** A clause that can stand in the headline: "watch gw is retrying". */
  title: string;
  /** What follows the number when there are several: "watches are retrying". */
  several: string;
  /** Faults of one kind that have this in common are one problem, and it is that one's subject. */
  shared?: string;
  /** The problems that would explain it, by `problemId`. The first that stands does. */
  dependsOn?: readonly string[];
  /** The problems that it would explain, for a cause that their rows do not know of. */
  explains?: readonly string[];
  /** The problems that together make it. It is explained by whatever they all come from. */
  madeOf?: readonly string[];
  /** The problems that it tells of itself, so that they need no entry beside it. */
  includes?: readonly string[];
  affects?: Affected;
  /** By itself it fails no request: others stand in for its subject, or its time has not come. */
  redundant?: boolean;
  /** False keeps it on screen and out of the alerts, though its kind has an alert rule. */
  pages?: boolean;
  /** Its kind's `describe` tells when it comes and goes. Otherwise the timeline says so itself. */
  described?: boolean;
}

/** `source` is a cluster, or the id of a watch that belongs to none. */
export interface ObjectRef {
  source: string;
  key: string;
}

/** A cluster's watch is named CLUSTER/ID, and no other has a slash in its id. */
export function sourceOfWatch(watch: string): string {
  return watch.replace(/\/[^/]*$/, "");
}

export function objectsOf({ objects, place }: Assessment): readonly ObjectRef[] {
  if (objects) return objects;
  const isObject =
    place.view === "watches" && place.watch !== undefined && place.object !== undefined;
  return isObject ? [{ source: sourceOfWatch(place.watch ?? ""), key: place.object ?? "" }] : [];
}

/** Trouble is related when it has one of these in common. */
export function sourcesOf(assessment: Assessment): string[] {
  const { place, sources = [] } = assessment;
  const shown =
    place.view === "clusters"
      ? place.cluster
      : place.view === "watches"
        ? sourceOfWatch(place.watch ?? "")
        : "";
  const all = [shown ?? "", ...sources, ...objectsOf(assessment).map(({ source }) => source)];
  return [...new Set(all.filter((source) => source !== ""))];
}

/** An upstream whose traffic a fault hurts. */
export interface Affected {
  upstream: string;
  name: string;
  /** The first few of its enabled routes, and how many there are. */
  routes: readonly string[];
  routeCount: number;
}

/** What nobody is looking at. It is no problem, and it is never counted as healthy. */
export interface Unchecked {
  what: string;
  why: string;
  /** What to add, such as a config key or an RBAC rule. */
  fix: string;
}

export function problemId(kind: string, subject: string): string {
  return `${kind}:${subject}`;
}

export function countsAsUp({ isUp, reading }: Assessment): boolean {
  return isUp ?? reading.tone === "ok";
}

export function isFailing(tone: Tone): boolean {
  return tone === "bad" || tone === "warn";
}
