import type { EventOf, StreamEvent } from "../core/events";
import type { Snapshot } from "../core/state";
import type { Freshness } from "../kinds/run/run";
import type { LabState } from "./lab";
import type { Asked } from "./page/asked";
import type { PageUpdate } from "./page/page";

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
  /** In place of those two, for a client whose handshake has `auth.page`, which is an `Asked`. */
  page: (update: PageUpdate) => void;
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
  /** From a page. Each replaces the one before. */
  ask: (asked: Asked) => void;
}
