import type { ObservedState, Readiness } from "../model";
import type { Cluster } from "../state";
import { staleReading, type Reading } from "./reading";

export const readyReadings: Record<Readiness | "stale", Reading> = {
  True: { tone: "ok", label: "Ready" },
  False: { tone: "bad", label: "Not ready" },
  Unknown: { tone: "unknown", label: "Unknown" },
  stale: staleReading,
};

export const observedReadings: Record<ObservedState | "stale", Reading> = {
  ready: { tone: "ok", label: "Ready" },
  draining: { tone: "busy", label: "Draining" },
  notReady: { tone: "bad", label: "Not ready" },
  unauthorized: { tone: "warn", label: "Unauthorized" },
  unreachable: { tone: "bad", label: "Unreachable" },
  stale: staleReading,
};

/** Ready after its thresholds, unless the last probe says something that Ready would hide. */
export function readCluster(
  cluster: Pick<Cluster, "ready" | "observed"> & { stale?: boolean },
): Reading {
  const { ready, observed, stale } = cluster;
  if (stale) return staleReading;
  if (observed === "unauthorized") return observedReadings.unauthorized;
  if (ready === "False" || observed === undefined) return readyReadings[ready];
  if (observed === "notReady" || observed === "unreachable") return failingProbes;
  return ready === "True" ? observedReadings[observed] : readyReadings.Unknown;
}

const failingProbes: Reading = { tone: "warn", label: "Failing probes" };

/** When the cluster's present reading began. */
export function clusterSince(cluster: Cluster): string {
  if (cluster.stale) return cluster.observedAt ?? cluster.since;
  if (cluster.ready === "False") return cluster.since;
  return cluster.observedSince > cluster.since ? cluster.observedSince : cluster.since;
}

export function clusterReason(cluster: Cluster): string {
  if (!cluster.stale) return cluster.reason;
  return `probe overdue; last known ${readyReadings[cluster.ready].label.toLowerCase()}`;
}
