import type { EventOf } from "@/lib/core/events";
import type { NodeReadiness } from "./node-readiness";
import type { Cluster } from "@/lib/core/state";
import { extend, type Trail } from "@/lib/model/trail";
import type { Draft } from "@/lib/model/draft";

const NO_RESULT = "no result yet";

export function clusterConfigured(draft: Draft, event: EventOf<"cluster.configured">): void {
  const { seq, at, type, cluster: name, server, ...spec } = event;
  const before = draft.clusters.get(name);
  draft.clusters.set(name, {
    name,
    ready: "Unknown",
    failedChecks: [],
    reason: NO_RESULT,
    since: at,
    observedSince: at,
    observedAt: null,
    stale: false,
    readyTrail: [],
    observedTrail: [],
    ...before,
    // The verdict is about the address that the cluster had before.
    ...(before?.observed && before.server !== server && goneStale(before, at)),
    server,
    ...spec,
  });
}

export function clusterObserved(draft: Draft, event: EventOf<"cluster.observed">): void {
  const { seq, at, type, cluster: name, previous, pending, ...verdict } = event;
  draft.clusters.update(name, (cluster) => ({
    ...verdict,
    pending,
    since: verdict.ready === cluster.ready ? cluster.since : at,
    observedSince: verdict.observed === cluster.observed ? cluster.observedSince : at,
    observedAt: at,
    stale: false,
    readyTrail: extend(cluster.readyTrail, at, verdict.ready),
    observedTrail: extend(cluster.observedTrail, at, verdict.observed),
  }));
}

export function clusterStale(draft: Draft, event: EventOf<"cluster.stale">): void {
  const unseenSince = event.observedAt ?? event.at;
  draft.clusters.update(event.cluster, (cluster) => ({
    ...goneStale(cluster, unseenSince),
    observedAt: event.observedAt,
  }));
}

function goneStale({ readyTrail, observedTrail }: Cluster, since: string): Partial<Cluster> {
  return {
    stale: true,
    pending: undefined,
    readyTrail: extend(readyTrail, since, "stale"),
    observedTrail: extend(observedTrail, since, "stale"),
  };
}

/** Like Karmada's view, the counts are stale until `settleClusters` has looked at their watch. */
export function clusterNodes(draft: Draft, event: EventOf<"cluster.nodes">): void {
  const { at, cluster, nodes } = event;
  const allReady = ({ ready, total }: NodeReadiness) => ready === total;
  draft.clusters.update(cluster, ({ nodes: before }) => {
    if (!nodes) return { nodes };
    const since = before && allReady(before) === allReady(nodes) ? before.since : at;
    return { nodes: { ...nodes, since, stale: true } };
  });
}

export function clusterKarmada(draft: Draft, event: EventOf<"cluster.karmada">): void {
  const { seq, at, type, cluster: name, ...view } = event;
  draft.clusters.update(name, (cluster) => ({
    karmada: { ...view, stale: true },
    ...(view.probed ? probedAgain(cluster) : unprobed(cluster, at)),
  }));
}

function probedAgain({ karmada }: Cluster): Partial<Cluster> {
  return karmada?.probed === false ? { reason: NO_RESULT, stale: false } : {};
}

/** Karmada's verdict never stands in for ours, which is Unknown for as long as we do not look. */
function unprobed(cluster: Cluster, at: string): Partial<Cluster> {
  const unseen = <Value>(trail: Trail<Value | "stale">) =>
    trail.length > 0 ? extend(trail, at, "stale") : trail;
  return {
    ready: "Unknown",
    reason: "not probed: the hub has no address or no credentials for it",
    since: cluster.ready === "Unknown" ? cluster.since : at,
    observed: undefined,
    observedAt: null,
    failedChecks: [],
    pending: undefined,
    readyz: undefined,
    livez: undefined,
    readyTrail: unseen(cluster.readyTrail),
    observedTrail: unseen(cluster.observedTrail),
  };
}
