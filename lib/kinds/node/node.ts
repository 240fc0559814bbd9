import { z } from "zod";
import { behind } from "./pod";
import { count, event, time } from "@/lib/model/fields";
import { trailOf } from "@/lib/model/trail";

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

const address = { upstream: z.string(), address: z.string() };
const result = {
  ...address,
  counters,
  reason: z.string(),
  /** The last reply's status is in neither list: the gateway ignores it, and it is never green. */
  warning: z.boolean(),
  /** After a failed probe: whether it got no connection at all. */
  unreached: z.boolean().optional(),
};

export const nodeRow = z.strictObject({
  ...result,
  weight: z.number(),
  status: nodeStatus,
  since: time,
  /** When it went down, if that was before `since`: a dead node may pass a probe now and then. */
  downSince: time.optional(),
  observedAt: time.nullable(),
  /** A result is overdue, so the status is only the last one known. */
  stale: z.boolean(),
  /** The watch that configures this node is not live, so the node may have been removed. */
  configStale: z.boolean(),
  /**
   * Set for a node from service discovery: when a gateway was last known to find it there. An idle
   * gateway goes on reporting addresses that are gone.
   */
  listed: z.enum(["earlier", "since_failing"]).optional(),
  ...behind,
  /** No enabled route uses its upstream. */
  unused: z.boolean().optional(),
  trail: trailOf(z.enum([...nodeStatus.options, "warning", "stale", "unused"])),
});
export type UpstreamNode = z.infer<typeof nodeRow>;

export const nodeEvents = [
  event("node.status", { ...result, from: nodeStatus, to: nodeStatus }),
  /** A result that left the status alone but changed something else, or ended staleness. */
  event("node.observed", result),
  /** What is behind some of an upstream's nodes has changed. An entry with neither field unties one. */
  event("nodes.tied", {
    upstream: z.string(),
    nodes: z.array(z.strictObject({ address: z.string(), ...behind })),
  }),
  event("node.stale", { ...address, observedAt: time.nullable() }),
] as const;

export const NOT_PROBED = "not probed";
export const NO_RESULT = "no result yet";

export function nodeKey(node: { upstream: string; address: string }): string {
  return `${node.upstream}@${node.address}`;
}

export function upstreamOf(nodeKey: string): string {
  return nodeKey.slice(0, nodeKey.lastIndexOf("@"));
}

export function isDownStatus(status: NodeStatus): boolean {
  return status === "unhealthy" || status === "mostly_unhealthy";
}

export function isDown({ status, stale }: UpstreamNode): boolean {
  return !stale && isDownStatus(status);
}

export function wentDownAt({ downSince, since }: UpstreamNode): string {
  return downSince ?? since;
}

/** It fails its probes, but may only be an old address that nothing will be sent to. */
export function isDoubted(node: UpstreamNode): boolean {
  return node.listed === "earlier" && !node.unused && isDown(node);
}

/** `mostly_healthy` is not enough: a dead node passes through it whenever its checker starts anew. */
export function isUp({ status, stale, warning }: UpstreamNode): boolean {
  return !stale && !warning && status === "healthy";
}

/**
 * When Watchglass stopped observing, for a node that is stale for that reason. Its `observedAt` is
 * then only the last result that changed something, since the others are not recorded.
 */
export function lostSightAt({ stale, observedAt, trail }: UpstreamNode): string | undefined {
  const since = trail.at(-1)?.at;
  return stale && since && observedAt && since > observedAt ? since : undefined;
}

/** Older records tell of a probe that got no connection only in its reason. */
const UNREACHED = /^(connection (refused|timed out)|no connection within|no route to host)|DNS/;

export function isUnreached({
  reason,
  unreached,
}: Pick<UpstreamNode, "reason" | "unreached">): boolean {
  return unreached ?? UNREACHED.test(reason);
}
