import type { EventBody, RecordedEvent } from "@/lib/core/events";
import { reduce } from "@/lib/core/reduce";
import { emptyState } from "@/lib/core/state";
import type { ClusterVerdict } from "@/lib/kinds/cluster/cluster";
import { noCounts, type NodeStatus } from "@/lib/kinds/node/node";
import { isoTime } from "@/lib/model/fields";

/** Epoch ms, so many seconds into a story. */
export const second = (seconds: number) => Date.UTC(2026, 0, 1) + seconds * 1000;

/** Writes events one after another, and folds them with the real reducer. */
export class Story {
  readonly events: RecordedEvent[] = [];
  private time = isoTime(second(0));

  constructor() {
    this.add({ type: "run.started", run: "one", demo: false });
  }

  get state() {
    return reduce(emptyState, this.events);
  }

  at(seconds: number) {
    this.time = isoTime(second(seconds));
    return this;
  }

  add(body: EventBody) {
    this.events.push({ ...body, seq: this.events.length + 1, at: this.time });
    return this;
  }

  /** Time passes, and the server records that, as it does when a verdict turns. */
  heartbeat(seconds: number, confirmed: string[] = []) {
    const confirmedAt = isoTime(second(seconds));
    const watches = confirmed.map((id) => ({ id, confirmedAt, revision: "1" }));
    return this.at(seconds).add({ type: "heartbeat", watches, clusters: [], nodes: [] });
  }

  /** The state if nothing but a heartbeat were to follow. */
  stateAt(seconds: number) {
    const heartbeat = { type: "heartbeat", watches: [], clusters: [], nodes: [] } as const;
    return reduce(this.state, [{ ...heartbeat, seq: 0, at: isoTime(second(seconds)) }]);
  }

  upstream(upstream: string, addresses: string[], { probed = true, weights = {}, ...more } = {}) {
    const check = {
      type: "tcp" as const,
      timeoutMs: 1000,
      healthyIntervalMs: 1000,
      unhealthyIntervalMs: 1000,
      healthyStatuses: [],
      unhealthyStatuses: [],
      thresholds: noCounts,
    };
    const nodes = addresses.map((address) => ({ address, weight: weights[address] ?? 1 }));
    const spec = { check: probed ? check : undefined, notes: [], routes: [], ...more };
    return this.add({ type: "upstream.configured", upstream, nodes, ...spec });
  }

  node(upstream: string, address: string, to: NodeStatus, { reason = "", warning = false } = {}) {
    const result = { upstream, address, counters: noCounts, reason, warning };
    return this.add({ type: "node.status", from: "unknown", to, ...result });
  }

  liveWatch(watch: string, more = {}) {
    this.add({
      type: "watch.added",
      watch,
      kind: "etcd",
      target: "/",
      silenceLimitMs: 10_000,
      ...more,
    });
    const confirmed = { reconnects: 0, confirmedAt: this.time };
    return this.add({ type: "watch.status", watch, from: "syncing", to: "live", ...confirmed });
  }

  change(key: string, change: "added" | "modified" | "deleted", watch = "gw") {
    const revision = String(this.events.length + 1);
    return this.add({ type: "object.changed", watch, key, revision, change, inferred: false });
  }

  cluster(cluster: string, observed: ClusterVerdict["observed"], ready: ClusterVerdict["ready"]) {
    const known = this.state.clusters.get(cluster);
    const times = { intervalMs: 1000, failureThresholdMs: 0, successThresholdMs: 0 };
    if (!known) this.add({ type: "cluster.configured", cluster, ...times });
    const answer = { path: "/readyz", failedChecks: [] };
    const previous = known?.observed && { observed: known.observed, ready: known.ready };
    const verdict = {
      observed,
      ready,
      reason: "",
      failedChecks: [],
      readyz: answer,
      livez: answer,
    };
    return this.add({ type: "cluster.observed", cluster, previous, ...verdict });
  }
}
