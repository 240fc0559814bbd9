import type { EventOf, RecordedEvent } from "@/lib/core/events";
import type { Snapshot } from "@/lib/core/state";
import type { WatchSpec } from "@/lib/kinds/watch/watch";

export type SourceKind = Exclude<WatchSpec["kind"], "file">;
export const sourceKinds: SourceKind[] = ["etcd", "kubernetes"];

export const faultKinds = ["cut", "silence", "catch-up cut", "compaction", "restart"] as const;
export const browserFaultKinds = ["cut", "silence", "stall"] as const;
type BrowserFaultKind = (typeof browserFaultKinds)[number];

/** In epoch ms. The harness and the server read the same clock. */
interface Span {
  from: number;
  to: number;
}

export interface Version {
  key: string;
  revision: string;
}

/** A change that the store acknowledged, with the revision that it answered. */
export interface Write extends Version {
  change: EventOf<"object.changed">["change"];
}

/** Each fault ends the watch's open connection for good, so each has to be noticed. */
export interface Fault extends Span {
  kind: (typeof faultKinds)[number];
  /** Until then nothing can get through. From then to `to`, some things may. */
  deadUntil: number;
}

/** From `at` on, the source may refuse to resume from before `revision`. */
interface Loss {
  at: number;
  revision: string;
}

export interface WatchHistory {
  id: string;
  kind: SourceKind;
  /** In the store's order. */
  writes: Write[];
  faults: Fault[];
  losses: Loss[];
  /** Spells with no write and no fault. */
  quiet: Span[];
  /** When each connection reached the watch's own proxy. */
  connections: number[];
  /** How many of those the server still held at the end. */
  stillOpen: number;
  /** What Watchglass recorded about this watch. */
  events: RecordedEvent[];
  /** The objects at the end, by Watchglass's account and by the store's. */
  served: Version[];
  stored: Version[];
  endedAt: number;
}

/** A browser's state beside the server's, at one `seq` if the browser ever got there. */
export interface Comparison {
  after: BrowserFaultKind | "failover" | "the run";
  browser: Snapshot | undefined;
  server: Snapshot;
}

export interface BrowserHistory {
  name: string;
  connects: number;
  comparisons: Comparison[];
}

export const threadNames = ["probing", "queries"] as const;
export type ThreadName = (typeof threadNames)[number];

/** It died between `from` and `to`. */
export interface ThreadDeath extends Span {
  name: ThreadName;
  /** Whether its work was seen to be done again. */
  isBack: boolean;
}

/** The upstream that only the agents probe. Its backends never fail. */
export const AGENTS_UPSTREAM = "behind-agents";

export const replicaFaultKinds = [
  "kill",
  "SIGTERM",
  "freeze",
  "cut",
  "both cut",
  "PostgreSQL restart",
  "agent kill",
  "agent freeze",
] as const;

/** The first four befall the leader. A cut is from PostgreSQL. */
export interface ReplicaFault extends Span {
  kind: (typeof replicaFaultKinds)[number];
  leader: string;
  /** When the nodes behind the agents had all been probed again. For an agent's, while it lasted. */
  probedAt: number;
}

/** An entry of the shared log: its events, and those of them that begin a run. */
export interface LogRow {
  position: number;
  epoch: number;
  seqs: number[];
  runs: number[];
}

export interface ReplicaHistory {
  faults: ReplicaFault[];
  /** What each replica's state said of itself around the faults. */
  looks: {
    replica: string;
    at: number;
    answeredAt: number;
    shows: "fresh" | "stale" | "unrecorded";
    seq: number;
    run: string;
  }[];
  /** Each replica's events at the end, up to one `seq`. */
  copies: { name: string; count: number; digest: string }[];
  rows: LogRow[];
}

/** All that a run did and saw. The checkers read nothing else. */
export interface History {
  seed: number;
  watches: WatchHistory[];
  browsers: BrowserHistory[];
  /** Events that belong to no watch. */
  otherEvents: RecordedEvent[];
  threadDeaths: ThreadDeath[];
  /** After a collection, from when the run is warm. */
  heap: { at: number; bytes: number }[];
  replicas?: ReplicaHistory;
}
