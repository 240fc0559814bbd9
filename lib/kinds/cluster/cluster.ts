import { z } from "zod";
import { labelMap } from "@/lib/model/labels";
import { keptStrip } from "@/lib/model/assessment";
import { gistOf } from "@/lib/model/card";
import { count, event, time } from "@/lib/model/fields";
import type { Place } from "@/lib/model/place";
import { trailOf } from "@/lib/model/trail";
import { builtInsById, builtInState } from "./built-in";

const clusterSpec = z.strictObject({
  /** The API server's URL, without credentials. Absent while the kubeconfig cannot be read. */
  server: z.string().optional(),
  intervalMs: count,
  failureThresholdMs: count,
  successThresholdMs: count,
  /** How many of its API servers are probed one by one. Absent for a Karmada member. */
  apiServers: count.optional(),
});
export type ClusterSpec = z.infer<typeof clusterSpec>;

export const observedState = z.enum([
  "ready",
  "draining",
  "notReady",
  "unauthorized",
  "misconfigured",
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

const clusterVerdict = z.strictObject({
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

/** How many of a cluster's Kubernetes nodes are Ready, by its watch on them. */
const nodeReadiness = z.strictObject({
  watch: z.string(),
  /** The watch has a name or a selector, so the cluster may have other nodes. */
  filtered: z.boolean(),
  ready: count,
  total: count,
  /** The names of the first few that are not. */
  notReady: z.array(z.string()),
  /** Those that are neither joining nor leaving, each a problem of its own. Absent in old history. */
  down: z.strictObject({ count, names: z.array(z.string()) }).optional(),
});
export type NodeReadiness = z.infer<typeof nodeReadiness>;

/** What a Karmada control plane says of one of its members. None of it is our own observation. */
const karmadaView = z.strictObject({
  hub: z.string(),
  /** The watch that this is read from. */
  watch: z.string(),
  syncMode: z.string().optional(),
  /** Those of its Cluster object that the hub's config lists. */
  labels: labelMap.optional(),
  /** False when the hub has no address or credentials for the member, so that this is all we know. */
  probed: z.boolean(),
  /** The Ready condition. Absent until Karmada has set one. */
  ready: z
    .strictObject({
      status: readiness,
      reason: z.string().optional(),
      message: z.string().optional(),
      since: z.iso.datetime({ offset: true }).optional(),
    })
    .optional(),
  taints: z.array(
    z.strictObject({ key: z.string(), value: z.string().optional(), effect: z.string() }),
  ),
  kubernetesVersion: z.string().optional(),
  nodes: z.strictObject({ ready: count, total: count }).optional(),
});
export type KarmadaView = z.infer<typeof karmadaView>;

const karmadaState = karmadaView.extend({
  /** The hub's watch is not live, or nothing is known to be keeping Karmada's verdict up. */
  stale: z.boolean(),
  /** Set when it is the second: Karmada's controller manager is down, or is not being heard from. */
  frozen: z.boolean().optional(),
  staleSince: time.optional(),
  /** How Karmada's verdict differs from our last probe. Absent while either is stale. */
  disagreement: z.string().optional(),
});
export type KarmadaState = z.infer<typeof karmadaState>;

const nodeReadinessState = nodeReadiness.extend({
  /** The watch is not live, so these are only the last counts known. */
  stale: z.boolean(),
  /** Since when all have been ready, or some have not. */
  since: time,
});
export type NodeReadinessState = z.infer<typeof nodeReadinessState>;

const writesStatus = z.enum(["passing", "failing", "unchecked"]);
export type WritesStatus = z.infer<typeof writesStatus>;

/** Until the first probe ends, Ready is Unknown and the rest of the verdict is absent. */
export const clusterRow = z.strictObject({
  ...clusterSpec.shape,
  ...clusterVerdict.partial().shape,
  name: z.string(),
  ready: readiness,
  failedChecks: z.array(z.string()),
  reason: z.string(),
  /** When Ready last changed. */
  since: time,
  /** When `observed` last changed. */
  observedSince: time,
  observedAt: time.nullable(),
  stale: z.boolean(),
  nodes: nodeReadinessState.optional(),
  /** As its API server last gave it. */
  version: z.string().optional(),
  builtIns: builtInsById.optional(),
  /** By whether its Leases are renewed. Absent while that is not known. */
  writes: z.strictObject({ status: writesStatus, since: time }).optional(),
  /** Set for a member once it has answered a probe at its present address. */
  reached: z.boolean().optional(),
  /** Set while the hub lacks a member's Secret. */
  secretMissing: z.strictObject({ secret: z.string(), since: time }).optional(),
  /** Set while its controller manager is down: nodes and workloads may be as it last left them. */
  frozenSince: time.optional(),
  /** Set for a member of a Karmada control plane. */
  karmada: karmadaState.optional(),
  /** Set while its probes keep going from passing to failing: how often, in the time up to `until`. */
  flapping: z.object({ since: time, falls: count, from: time, until: time }).optional(),
  /** It has been draining for longer than a restart takes. */
  stuck: z.boolean().optional(),
  /** Set while some of its watches are not live. `failing` is false if they are only stalled. */
  unwatched: z
    .object({ targets: z.array(z.string()), since: time, failing: z.boolean() })
    .optional(),
  readyTrail: trailOf(z.enum([...readiness.options, "stale"])),
  observedTrail: trailOf(z.enum([...observedState.options, "stale"])),
  strip: keptStrip,
});
export type Cluster = z.infer<typeof clusterRow>;

const cluster = z.string();

export const clusterEvents = [
  /** Sent again when the settings change; the verdict is kept. */
  event("cluster.configured", { cluster, ...clusterSpec.shape }),
  event("cluster.removed", { cluster }),
  event("cluster.observed", {
    cluster,
    ...clusterVerdict.shape,
    previous: z.strictObject({ observed: observedState, ready: readiness }).optional(),
  }),
  event("cluster.stale", { cluster, observedAt: time.nullable() }),
  event("cluster.version", { cluster, version: z.string(), was: z.string().optional() }),
  event("cluster.nodes", { cluster, nodes: nodeReadiness.optional() }),
  /** Without a `state`, the cluster no longer has that built-in watch. */
  event("cluster.builtin", { cluster, id: z.string(), state: builtInState.optional() }),
  event("cluster.writes", {
    cluster,
    status: writesStatus.optional(),
    silentSince: time.optional(),
    recovered: z.boolean().optional(),
  }),
  /** `missing` names a member's Secret for as long as the hub lacks it. */
  event("cluster.secret", { cluster, missing: z.string().optional() }),
  /** `readyWas` is set when Karmada has changed its verdict. */
  event("cluster.karmada", { cluster, ...karmadaView.shape, readyWas: readiness.optional() }),
] as const;

export function clusterPlace(cluster: string): Place {
  return { view: "clusters", cluster };
}

/** A Kubernetes name has no "/", so the members of two hubs never share one of these. */
export function memberName(hub: string, member: string): string {
  return `${hub}/${member}`;
}

/** For the API server to stop, start and be found again, after the last probe that saw it drain. */
export const AFTER_DRAIN_MS = 2 * 60_000;

/** Whether the cluster was seen draining at `time`, or shortly before it. */
export function followsDrain(cluster: Cluster | undefined, time: number): boolean {
  return (cluster?.observedTrail ?? []).some(({ at, value }, index, trail) => {
    if (value !== "draining" || Date.parse(at) > time) return false;
    const next = trail[index + 1];
    return !next || time - Date.parse(next.at) < AFTER_DRAIN_MS;
  });
}

/** A cluster that answered is described by its answer. One that did not, by an error. */
export function redactReason(reason: string, observed: ObservedState | undefined): string {
  return observed === "unreachable" || observed === "unauthorized" || observed === "misconfigured"
    ? gistOf(reason)
    : reason;
}

export function redactAnswer({ path, status, failedChecks }: HealthAnswer): HealthAnswer {
  return { path, status, failedChecks };
}
