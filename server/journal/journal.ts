import type { EventType, RecordedEvent } from "@/lib/events";
import type { ObjectVersion, RollupBlock, Slice } from "@/lib/incident/slice";
import type { Gap } from "@/lib/model";
import type { Note } from "@/lib/note";
import type { Interval } from "@/lib/recent/spans";
import type { State } from "@/lib/state";

export interface EventQuery {
  /** Bounds on `seq`, both exclusive. */
  after?: number;
  before?: number;
  /** Bounds on time, in epoch ms, both inclusive. */
  from?: number;
  to?: number;
  limit: number;
  order?: "asc" | "desc";
  types?: readonly EventType[];
  watch?: string;
  key?: string;
}

export type StoredObject = Omit<ObjectVersion, "watch" | "since" | "until">;

/** One watch's object changes in one bucket of time, which starts at `at`. */
export interface ChangeCount {
  watch: string;
  at: number;
  count: number;
}

/** The past: the server's own, or an incident's. Times are epoch ms. */
export interface History {
  /** The oldest moment that can be asked for, and the last event before it. */
  oldest(): { at: number; seq: number } | undefined;
  /** The newest checkpoint at or before a moment. */
  checkpoint(at: number): State | undefined;
  read(query: EventQuery): RecordedEvent[];
  countChanges(range: Interval, bucketMs: number): ChangeCount[];
  /** A watch's objects as they were after the event `seq`. */
  objects(watch: string, seq: number): StoredObject[];
  /** These three give whatever overlaps the range, oldest first. */
  gaps(range: Interval): Gap[];
  rollups(range: Interval): RollupBlock[];
  notes(range: Interval): Note[];
  /** Every version of an object that stood at some point from `after` up to `through`. */
  versions(after: number, through: number): ObjectVersion[];
}

/** What is written in one transaction. */
export interface Commit {
  events: readonly RecordedEvent[];
  /** A watch's whole content as of an event, by that event's `seq`. */
  baselines?: ReadonlyMap<number, ReadonlyMap<string, readonly StoredObject[]>>;
  /** The state after the last of the events. */
  checkpoint?: State;
}

/** Where history is kept. This is all that the rest of the server knows of storage. */
export interface Journal extends History {
  /** Writes all of it, or throws and writes none. Gives roughly how many bytes that took. */
  append(commit: Commit): number;
  /** Adds rows as they are, to rebuild a journal from a slice. */
  load(slice: Partial<Slice>): void;
  addRollups(block: RollupBlock): void;
  putNote(note: Note): void;
  deleteNote(id: string): void;
  /** The last moment at which the server is known to have been running. */
  aliveAt(): number | undefined;
  markAlive(at: number): void;
  /** Drops what comes before the second checkpoint, if that is no later than `upTo`. */
  dropOldest(upTo: number): boolean;
  sizeBytes(): number;
  close(): void;
}
