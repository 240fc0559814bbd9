import type { EventOf, RecordedEvent, StreamEvent } from "../core/events";
import type { Snapshot } from "../core/state";
import type { Freshness } from "../kinds/run/run";
import type { Summary } from "../model/fields";
import type { LabState } from "./lab";

export const SOCKET_PATH = "/socket.io";
export const HEARTBEAT_MS = 1000;
export const BUCKET_MS = 5000;

/** Sent as the handshake's `auth.resume`, to get the rest instead of a snapshot. */
export interface ResumePoint {
  run: string;
  seq: number;
}

/** Applies only to a state whose `seq` is `after`. It is empty when a resume missed nothing. */
export interface Batch {
  after: number;
  events: StreamEvent[];
}

/** `latency` is in milliseconds. In `changes`, only `count` means anything. */
export type SeriesId =
  | `node-latency:${string}`
  | `cluster-latency:${string}`
  | `watch-revision:${string}`
  | `watch-changes:${string}`;

/** The samples of one bucket, which starts at `at` in epoch ms. An empty bucket has no point. */
export interface Point {
  at: number;
  /** How long the bucket is, where that is not `BUCKET_MS`. */
  ms?: number;
  count: number;
  mean: number;
  max: number;
}

/** What a browser is looking at. Each `follow` replaces the one before. */
export interface Interests {
  /** Watch ids, for their object changes. */
  watches: string[];
  /** Node keys, for their `observedAt`. */
  nodes: string[];
  series: SeriesId[];
}

export interface Heartbeat extends Freshness {
  at: string;
  seq: number;
  /** For each followed series: all its points at first, then the newest, to merge by `at`. */
  series: { id: SeriesId; points: Point[] }[];
}

export interface ServerMessages {
  snapshot: (snapshot: Snapshot) => void;
  batch: (batch: Batch) => void;
  /** Every second, and at once after a connect or a `follow`. */
  heartbeat: (heartbeat: Heartbeat) => void;
  /** The changes of followed watches, in full. They are not replayed after a reconnect. */
  objects: (changes: EventOf<"object.changed">[]) => void;
  /** Only under `demo`: at once, and whenever it changes. */
  lab: (lab: LabState) => void;
  /** A message from the browser was not understood. */
  refused: (reason: string) => void;
}

export interface BrowserMessages {
  follow: (interests: Interests) => void;
}

export interface WatchedObject {
  key: string;
  revision: string;
  summary?: Summary;
}

/** `GET /api/v1/objects?watch=ID[&cursor=][&limit=][&search=]`, in key order. */
export interface ObjectsPage {
  objects: WatchedObject[];
  total: number;
  cursor?: string;
  /** The page holds every change up to this one. */
  seq: number;
}

/** `GET /api/v1/events[?after=][&before=][&limit=][&order=desc][&type=A,B][&watch=][&key=]` */
export interface EventsPage {
  events: RecordedEvent[];
  /** Set when events after `after` are no longer kept: the `seq` of the oldest that is. */
  keptFrom?: number;
  /** Set, to the reason, while newer events exist that are not being recorded. */
  recordingStopped?: string;
}

/** `GET /api/v1/series?id=&from=&to=` */
export interface SeriesPage {
  points: Point[];
}
