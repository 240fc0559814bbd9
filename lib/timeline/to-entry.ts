import { describeEvent } from "../core/describe-event";
import type { EventType, RecordedEvent } from "../core/events";
import { nodeKey, type Gap } from "../model/model";
import type { Note } from "../protocol/note";
import type { Interval } from "./spans";
import { search } from "../util/search";
import type { State } from "../core/state";
import type { Entry, TimelineFilter } from "./timeline";

/** The events that are listed or that move a state. Object changes are counted instead. */
export const timelineEvents: EventType[] = [
  ...(["run.started", "recording.resumed", "config.reloaded", "config.rejected"] as const),
  "probes.stretched",
  ...(["watch.added", "watch.removed", "watch.status", "watch.resynced"] as const),
  ...(["upstream.configured", "upstream.removed"] as const),
  ...(["node.status", "node.observed", "node.stale"] as const),
  ...(["cluster.configured", "cluster.removed", "cluster.observed", "cluster.stale"] as const),
  ...([
    "cluster.karmada",
    "finding.raised",
    "finding.cleared",
    "wait.started",
    "wait.ended",
  ] as const),
];

export function eventEntry(event: RecordedEvent, upstreams: State["upstreams"]): Entry | undefined {
  const description = describeEvent(event, upstreams);
  if (!description) return undefined;
  const opens = event.type === "object.changed" || event.type === "watch.resynced";
  return {
    ...description,
    ...laneOf(event),
    id: String(event.seq),
    at: Date.parse(event.at),
    event: opens ? event : undefined,
  };
}

export function gapEntry(gap: Gap): Entry {
  const told = describeEvent({ type: "observation.gap", seq: 0, at: gap.to, ...gap }, new Map());
  const { from: at, to } = intervalOf(gap);
  return {
    subject: "Watchglass",
    happened: "missed time",
    ...told,
    mark: "stale",
    id: `gap:${at}`,
    at,
    to,
  };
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

function laneOf(event: RecordedEvent): Pick<Entry, "kind" | "lane"> {
  switch (event.type) {
    case "object.changed":
      return { kind: "changes", lane: event.watch };
    case "watch.status":
    case "watch.resynced":
      return { kind: "watches", lane: event.watch };
    case "node.status":
    case "node.stale":
      return { kind: "nodes", lane: nodeKey(event) };
    case "upstream.removed":
      return { kind: "nodes", lane: event.upstream };
    case "cluster.observed":
    case "cluster.stale":
    case "cluster.removed":
      return { kind: "clusters", lane: event.cluster };
    case "finding.raised":
    case "finding.cleared":
      return { kind: "other", lane: "Findings" };
    case "wait.started":
    case "wait.ended":
      return { kind: "other", lane: "Waits" };
    default:
      return { kind: "other", lane: "Starts and reloads" };
  }
}
