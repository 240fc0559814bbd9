import { z } from "zod";

/** ISO 8601, in UTC. */
export const time = z.iso.datetime();
export const count = z.int().nonnegative();

/** What may be shown of a watched object: built from an allow-list, so it holds no secret. */
export const summary = z.record(z.string(), z.json());
export type Summary = z.infer<typeof summary>;

/**
 * `retrying` is trouble that may pass by itself. `failed` needs a person (credentials, RBAC, an
 * unknown resource). Both are retried for ever.
 */
export const watchStatus = z.enum(["syncing", "live", "retrying", "failed"]);
export type WatchStatus = z.infer<typeof watchStatus>;

export const watchSpec = z.strictObject({
  kind: z.enum(["etcd", "kubernetes"]),
  /** The cluster that a Kubernetes watch belongs to. */
  cluster: z.string().optional(),
  /** What is watched, in words: `/apisix/`, or `deployments.apps in shop`. */
  target: z.string(),
  /** A live watch is confirmed at least this often, however quiet it is. */
  silenceLimitMs: count,
});
export type WatchSpec = z.infer<typeof watchSpec>;

export const resyncCause = z.enum([
  "compacted",
  "expired",
  "rewound",
  "drift",
  "restart",
  "unrecorded",
  "undecodable",
  "oversized",
]);
export type ResyncCause = z.infer<typeof resyncCause>;

export const nodeStatus = z.enum([
  "healthy",
  "mostly_healthy",
  "mostly_unhealthy",
  "unhealthy",
  "unknown",
  "unchecked",
]);
export type NodeStatus = z.infer<typeof nodeStatus>;

export const counters = z.strictObject({ success: count, http: count, tcp: count, timeout: count });
export type Counters = z.infer<typeof counters>;
export const noCounts: Counters = { success: 0, http: 0, tcp: 0, timeout: 0 };

/** The settings of an active check that may be shown: no header, body or query. */
export const checkSpec = z.strictObject({
  type: z.enum(["http", "https", "tcp"]),
  path: z.string().optional(),
  port: count.optional(),
  timeoutMs: z.number(),
  healthyIntervalMs: z.number(),
  unhealthyIntervalMs: z.number(),
  healthyStatuses: z.array(count),
  unhealthyStatuses: z.array(count),
  thresholds: counters,
});
export type CheckSpec = z.infer<typeof checkSpec>;

export const upstreamSpec = z.strictObject({
  name: z.string().optional(),
  /** The watch that this config is read from. While it is not live, the config is stale. */
  watch: z.string().optional(),
  /** Set when the nodes are not in etcd, but come from the gateways' reports. */
  discovery: z.strictObject({ type: z.string(), service: z.string() }).optional(),
  /** Absent when the nodes are not probed. */
  check: checkSpec.optional(),
  /** Why a check that is set is not run. It is the reason of each node. */
  refusal: z.string().optional(),
  /** The check is our `defaultCheck`: the gateway itself has none. */
  defaultCheck: z.boolean().optional(),
  /** Why the nodes are not probed, or how our probes differ from the gateway's. */
  notes: z.array(z.string()),
  /** The routes whose traffic goes here. */
  routes: z.array(
    z.strictObject({ id: z.string(), label: z.string().optional(), enabled: z.boolean() }),
  ),
});
export type UpstreamSpec = z.infer<typeof upstreamSpec>;

export const clusterSpec = z.strictObject({
  /** The API server's URL, without credentials. Absent while the kubeconfig cannot be read. */
  server: z.string().optional(),
  intervalMs: count,
  failureThresholdMs: count,
  successThresholdMs: count,
});
export type ClusterSpec = z.infer<typeof clusterSpec>;

export const observedState = z.enum([
  "ready",
  "draining",
  "notReady",
  "unauthorized",
  "unreachable",
]);
export type ObservedState = z.infer<typeof observedState>;

export const readiness = z.enum(["True", "False", "Unknown"]);
export type Readiness = z.infer<typeof readiness>;

/** What one health path answered. `status` is absent when no answer came. */
const healthAnswer = z.strictObject({
  path: z.string(),
  status: count.optional(),
  failedChecks: z.array(z.string()),
  error: z.string().optional(),
});
export type HealthAnswer = z.infer<typeof healthAnswer>;

export const clusterVerdict = z.strictObject({
  observed: observedState,
  failedChecks: z.array(z.string()),
  ready: readiness,
  reason: z.string(),
  /** Ready becomes `to` at the first probe after `flipsAt`, if nothing changes before. */
  pending: z.strictObject({ to: readiness, since: time, flipsAt: time }).optional(),
  /** `/readyz`, or `/healthz` where that stood in for it. */
  readyz: healthAnswer,
  livez: healthAnswer,
});
export type ClusterVerdict = z.infer<typeof clusterVerdict>;

/** Time in which Watchglass itself could not observe, or could not record. */
export const gap = z.strictObject({
  from: time,
  to: time,
  cause: z.enum(["restart", "stall", "sleep", "resources", "unrecorded"]),
  detail: z.string().optional(),
});
export type Gap = z.infer<typeof gap>;

/** When things were last seen unchanged. Nodes are keyed by `nodeKey`. */
export const freshness = z.strictObject({
  watches: z.array(z.strictObject({ id: z.string(), confirmedAt: time, revision: z.string() })),
  clusters: z.array(z.strictObject({ name: z.string(), observedAt: time })),
  nodes: z.array(z.strictObject({ key: z.string(), observedAt: time })),
});
export type Freshness = z.infer<typeof freshness>;

export const NOT_PROBED = "not probed";
export const NO_RESULT = "no result yet";

export function nodeKey(node: { upstream: string; address: string }): string {
  return `${node.upstream}@${node.address}`;
}

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
