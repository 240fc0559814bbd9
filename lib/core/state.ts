import type { Finding } from "../kinds/finding/finding";
import type { Gateway } from "../kinds/gateway/gateway";
import type { KarmadaState } from "../kinds/cluster/karmada-view";
import type {
  ClusterSpec,
  ClusterVerdict,
  Counters,
  Gap,
  NodeStatus,
  ObservedState,
  Readiness,
  ResyncCause,
  UpstreamSpec,
  WatchSpec,
  WatchStatus,
} from "../model/model";
import { nodeKey } from "../model/model";
import type { NodeReadinessState } from "../kinds/cluster/node-readiness";
import type { Stretch } from "./stretch";
import type { Trail } from "../model/trail";
import type { Wait } from "../kinds/wait/wait";

export interface Watch extends WatchSpec {
  id: string;
  status: WatchStatus;
  since: string;
  /** The cursor: "0" before the first list. */
  revision: string;
  /** etcd's cluster id, or the API server's URL. */
  store?: string;
  objects: number;
  resyncs: number;
  reconnects: number;
  /** The last time the source showed that this watch is alive. */
  confirmedAt: string | null;
  /** The last time anything changed. A quiet watch has an old one, and a fresh `confirmedAt`. */
  changedAt: string | null;
  /** What is wrong now, in the server's own words. */
  error?: string;
  retryAt?: string;
  /** Kept after the watch has recovered. */
  lastError?: { at: string; message: string };
  audit?: { at: string; error?: string };
  trail: Trail<WatchStatus>;
  resyncTrail: Trail<ResyncCause>;
}

export interface Upstream extends UpstreamSpec {
  id: string;
  addresses: string[];
}

export interface UpstreamNode {
  upstream: string;
  address: string;
  weight: number;
  status: NodeStatus;
  counters: Counters;
  since: string;
  reason: string;
  /** The last reply's status is in neither list. Never draw such a node green. */
  warning: boolean;
  observedAt: string | null;
  /** A result is overdue, so the status is only the last one known. */
  stale: boolean;
  /** The watch that configures this node is not live, so the node may have been removed. */
  configStale: boolean;
  trail: Trail<NodeStatus | "warning" | "stale">;
}

/** Until the first probe ends, Ready is Unknown and the rest of the verdict is absent. */
export interface Cluster extends ClusterSpec, Partial<ClusterVerdict> {
  name: string;
  ready: Readiness;
  failedChecks: string[];
  reason: string;
  /** When Ready last changed. */
  since: string;
  /** When `observed` last changed. */
  observedSince: string;
  observedAt: string | null;
  stale: boolean;
  nodes?: NodeReadinessState;
  /** Set for a member of a Karmada control plane. */
  karmada?: KarmadaState;
  readyTrail: Trail<Readiness | "stale">;
  observedTrail: Trail<ObservedState | "stale">;
}

export interface ServerRun {
  id: string;
  startedAt: string;
  demo: boolean;
  /** Set when this server only shows that incident. */
  incident?: string;
  /** Set when this run found the database corrupt, and moved it to `file`. */
  setAside?: { at: string; file: string };
  /** Set while history's time is ahead of a clock that stepped back: by how much, at first. */
  clockLeadMs?: number;
  /** Set while fewer probes are made than the checks ask for. */
  stretch?: Stretch;
  /** Set while events cannot be written to the journal. */
  recordingStopped?: { at: string; error: string };
  /** Set while the config file differs from the running config because it is not usable. */
  configRejected?: { at: string; problems: string[] };
}

export interface State {
  seq: number;
  at: string;
  run: ServerRun;
  gaps: readonly Gap[];
  watches: ReadonlyMap<string, Watch>;
  upstreams: ReadonlyMap<string, Upstream>;
  /** Keyed by `nodeKey`. */
  nodes: ReadonlyMap<string, UpstreamNode>;
  clusters: ReadonlyMap<string, Cluster>;
  gateways: ReadonlyMap<string, Gateway>;
  findings: ReadonlyMap<string, Finding>;
  waits: ReadonlyMap<string, Wait>;
}

/** The state as JSON: each table is an array. */
export type Snapshot = {
  [Key in keyof State]: State[Key] extends ReadonlyMap<string, infer Row> ? Row[] : State[Key];
};

const never = "1970-01-01T00:00:00.000Z";

export const emptyState: State = {
  seq: 0,
  at: never,
  run: { id: "", startedAt: never, demo: false },
  gaps: [],
  watches: new Map(),
  upstreams: new Map(),
  nodes: new Map(),
  clusters: new Map(),
  gateways: new Map(),
  findings: new Map(),
  waits: new Map(),
};

export function toSnapshot(state: State): Snapshot {
  return {
    ...state,
    watches: [...state.watches.values()],
    upstreams: [...state.upstreams.values()],
    nodes: [...state.nodes.values()],
    clusters: [...state.clusters.values()],
    gateways: [...state.gateways.values()],
    findings: [...state.findings.values()],
    waits: [...state.waits.values()],
  };
}

export function fromSnapshot(snapshot: Snapshot): State {
  return {
    ...snapshot,
    watches: indexBy(snapshot.watches, idOf),
    upstreams: indexBy(snapshot.upstreams, idOf),
    nodes: indexBy(snapshot.nodes, nodeKey),
    clusters: indexBy(snapshot.clusters, (cluster) => cluster.name),
    gateways: indexBy(snapshot.gateways, idOf),
    findings: indexBy(snapshot.findings, idOf),
    waits: indexBy(snapshot.waits, idOf),
  };
}

function idOf(row: { id: string }): string {
  return row.id;
}

function indexBy<Row>(rows: Row[], keyOf: (row: Row) => string): Map<string, Row> {
  return new Map(rows.map((row) => [keyOf(row), row]));
}
