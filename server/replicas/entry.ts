import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { RecordedEvent } from "@/lib/core/events";
import { toSnapshot, type Snapshot, type State } from "@/lib/core/state";
import type { RollupBlock } from "@/lib/protocol/slice";
import type { Sighted } from "../recorder/sightings";
import type { CoarseBlock, Commit, History, Mark, StoredObject } from "../store/journal";
import { stored } from "../store/object-tables";
import type { Steps } from "../util/steps";

/** A watch's whole content as of an event. */
type Baseline = [seq: number, watch: string, objects: readonly StoredObject[]];

/** One row of the shared log. Sightings are brief, and have rows of their own. */
export interface Entry {
  /** The last event before these. */
  after?: number;
  events?: readonly RecordedEvent[];
  baselines?: Baseline[];
  /** The state after the events, where folding them might not give it: in a history copied in. */
  state?: Snapshot;
  rollups?: RollupBlock[];
  coarse?: CoarseBlock[];
  sightings?: readonly Sighted[];
}

/** All that a replica needs in order to follow the log from an entry on. */
export interface Start {
  state: Snapshot;
  baselines: Baseline[];
}

/** As the store's `pack`, but off the event loop: a first list may be many megabytes. */
export function encode(body: Entry | Start): Promise<Buffer> {
  return promisify(gzip)(JSON.stringify(body), { level: 1 });
}

export function markOf({ seq, at }: Pick<State, "seq" | "at">): Mark {
  return { seq, at: Date.parse(at) };
}

export function listBaselines(baselines: Commit["baselines"]): Baseline[] {
  return [...(baselines ?? [])].flatMap(([seq, watches]) =>
    [...watches].map(([watch, objects]): Baseline => [seq, watch, objects.map(stored)]),
  );
}

/** Several entries as one commit. */
export function commitOf(entries: readonly Pick<Entry, "events" | "baselines">[]): Commit {
  const baselines = new Map<number, Map<string, readonly StoredObject[]>>();
  for (const [seq, watch, objects] of entries.flatMap((entry) => entry.baselines ?? [])) {
    baselines.set(seq, (baselines.get(seq) ?? new Map<string, never>()).set(watch, objects));
  }
  return { events: entries.flatMap((entry) => entry.events ?? []), baselines };
}

/** A state, with the objects that a history has for it. */
export function* startAt(state: State, history: Pick<History, "objects">): Steps<Start> {
  const baselines: Baseline[] = [];
  for (const watch of state.watches.keys()) {
    const objects = history.objects(watch, state.seq);
    if (objects) baselines.push([state.seq, watch, objects]);
    yield;
  }
  return { state: toSnapshot(state), baselines };
}
