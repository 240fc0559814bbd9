import type { EventType, RecordedEvent } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import type { Note } from "@/lib/model/note";
import type { ObjectVersion, RollupBlock, Slice } from "@/lib/protocol/slice";
import type { Point } from "@/lib/protocol/socket";
import type { Interval } from "@/lib/util/interval";
import type { Steps } from "../util/steps";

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

/** Where a checkpoint is: its moment, and the last event that it holds. */
export interface Mark {
  at: number;
  seq: number;
}

/** The events from one checkpoint to the next. */
export interface Segment extends Interval {
  after: number;
  through: number;
}

/** For each watch, pairs of a step's number, counted from the moment `from`, and its changes. */
export interface ChangeTally {
  from: number;
  stepMs: number;
  watches: [watch: string, pairs: number[]][];
}

/** What a query has made of a segment, to save reading its events. The store does not look inside. */
export interface SegmentSummary {
  /** A summary of another edition counts as missing, and is made again. */
  edition: number;
  body: unknown;
  /** Large pieces, by name, which are read only when they are needed. */
  parts: ReadonlyMap<string, unknown>;
  changes: ChangeTally;
}

/** One point for each series, which covers the whole block. */
export interface CoarseBlock extends Interval {
  points: (Omit<Point, "at" | "ms"> & { id: string })[];
}

/** Where another thread can read a history. */
export interface HistoryFile {
  path: string;
  /** Differs each time that the path is opened, since it may by then name another file. */
  opening: string;
}

/** The past: the server's own, or an incident's. Times are epoch ms. */
export interface History {
  file?: HistoryFile;
  /** The oldest moment that can be asked for, and the last event before it. */
  oldest(): Mark | undefined;
  /** The newest checkpoint at or before a moment. */
  checkpoint(at: number): State | undefined;
  /** The checkpoint that was made right after an event. */
  checkpointAfter(seq: number): State | undefined;
  /** Frees the checkpoints that are held in memory for the next question. */
  dropHeld?(): void;
  /** Where the checkpoints are that come after an event, as far as a moment. */
  marks(after: number, until: number): Mark[];
  read(query: EventQuery): RecordedEvent[];
  /** Buckets start at multiples of their length. */
  countChanges(within: Interval | Omit<Segment, keyof Interval>, bucketMs: number): ChangeCount[];
  /** The segments with a summary of this edition, from the event `after` on, as far as a moment. */
  summarised(edition: number, after: number, until: number): Segment[];
  summary(segment: Segment): unknown;
  summaryPart(segment: Segment, name: string): unknown;
  changesIn(segment: Segment): ChangeTally | undefined;
  /** A watch's objects as they were after the event `seq`. Absent if their baseline was cut short. */
  objects(watch: string, seq: number): StoredObject[] | undefined;
  /** These give whatever overlaps the range, oldest first. */
  gaps(range: Interval): Gap[];
  rollups(range: Interval): Iterable<RollupBlock>;
  coarseRollups(range: Interval): Iterable<RollupBlock>;
  notes(range: Interval): Note[];
  /** What the events of a range take as JSON, and what its roll-ups take as they are stored. */
  eventBytes(range: Interval): number;
  rollupBytes(range: Interval): number;
  /** One series' part of the roll-ups that overlap the range. */
  points(id: string, range: Interval): Point[];
}

/** What is written in one transaction. */
export interface Commit {
  events: readonly RecordedEvent[];
  /** A watch's whole content as of an event, by that event's `seq`. */
  baselines?: ReadonlyMap<number, ReadonlyMap<string, readonly StoredObject[]>>;
  /** The state after the last of the events. */
  checkpoint?: State;
}

/** A history that can be added to. With `Records`, it is all that the server knows of storage. */
export interface Journal extends History {
  /** Writes all of it, or throws and writes none. Gives roughly how many bytes that took. */
  append(commit: Commit): number;
  /** Writes what is left of large baselines, which `append` only begins. */
  settle(): Steps;
  /** Adds baselines where a watch has changed much, so that its objects are quick to find. */
  shorten(watch: string): Steps;
  addCheckpoint(state: State): Steps;
  /** Adds rows as they are, to rebuild a journal from a slice. */
  load(slice: Partial<Slice>): void;
  addRollups(block: RollupBlock): void;
  addCoarseRollups(block: CoarseBlock): Steps;
  /** The oldest segment that has no summary of this edition. */
  unsummarised(edition: number): Segment | undefined;
  addSummary(segment: Segment, summary: SegmentSummary): Steps;
  putNote(note: Note): void;
  deleteNote(id: string): void;
  /** The last moment at which the server is known to have been running. */
  aliveAt(): number | undefined;
  markAlive(at: number): void;
  /** The newest checkpoint at or before a moment. */
  markUpTo(at: number): Mark | undefined;
  /** The first checkpoint with more than this share of the events before it, or else the last. */
  markPast(share: number): Mark | undefined;
  /** Drops what comes before a checkpoint. It must not run beside `shorten`. */
  dropBefore(start: Mark, how: { isFull: boolean }): Steps;
  /** Drops the events from before the oldest checkpoint, so that they can be written again. */
  dropLeftovers(): void;
  sizeBytes(): number;
  close(): void;
}
