import type { EventOf } from "../events";
import { extend } from "../trail";
import type { Draft } from "./draft";

export function clusterConfigured(draft: Draft, event: EventOf<"cluster.configured">): void {
  const { seq, at, type, cluster: name, ...spec } = event;
  draft.clusters.set(name, {
    name,
    ready: "Unknown",
    failedChecks: [],
    reason: "no result yet",
    since: at,
    observedSince: at,
    observedAt: null,
    stale: false,
    readyTrail: [],
    observedTrail: [],
    ...draft.clusters.get(name),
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
    stale: true,
    observedAt: event.observedAt,
    pending: undefined,
    readyTrail: extend(cluster.readyTrail, unseenSince, "stale"),
    observedTrail: extend(cluster.observedTrail, unseenSince, "stale"),
  }));
}

export function clusterNodes(draft: Draft, event: EventOf<"cluster.nodes">): void {
  const { seq, at, type, cluster, ...nodes } = event;
  draft.clusters.update(cluster, () => ({ nodes }));
}

export function clusterKarmada(draft: Draft, event: EventOf<"cluster.karmada">): void {
  const { seq, at, type, cluster, ...karmada } = event;
  draft.clusters.update(cluster, () => ({ karmada }));
}
