import { karmadaSays } from "./disagreement";
import type { KarmadaState } from "./karmada-view";
import { isoTime, type ObservedState, type Readiness } from "@/lib/model/model";
import type { Cluster, Watch } from "@/lib/core/state";
import { clusterConcerns, flappingReading, type Concern } from "./cluster-concerns";
import { staleReading, type Reading } from "@/lib/model/reading";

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

/** Karmada's word is not our observation, so it is never green. */
export const karmadaReadings: Record<Readiness, Reading> = {
  True: { tone: "off", label: "Ready per Karmada" },
  False: { tone: "bad", label: "Not ready per Karmada" },
  Unknown: readyReadings.Unknown,
};

/** The one thing to say of a cluster, and in `others` what else its Ready condition hides. */
export function assessCluster(
  cluster: Cluster,
  watches: readonly Watch[],
  now: number,
): Concern & { others: Concern[] } {
  if (cluster.karmada?.probed === false)
    return { ...byKarmada(cluster, cluster.karmada), others: [] };
  const reading = readCluster(cluster);
  const own = { reading, reason: clusterReason(cluster), since: clusterSince(cluster) };
  const concerns = clusterConcerns(cluster, watches, now);
  const [first, ...others] = concerns;
  const looksWell = reading.tone === "ok" || reading.tone === "busy";
  // Otherwise a flapping cluster would change its label with every probe.
  const flaps = reading === failingProbes && first?.reading === flappingReading;
  if (!first || !(looksWell || flaps)) return { ...own, others: concerns };
  return { ...first, others: reading.tone === "ok" ? others : [...others, own] };
}

function byKarmada(cluster: Cluster, karmada: KarmadaState): Concern {
  const since = isoTime(Date.parse(karmada.ready?.since ?? cluster.since));
  if (karmada.stale) {
    return {
      reading: staleReading,
      reason: "not probed, and its hub's watch is not live",
      since: karmada.staleSince ?? since,
    };
  }
  const reading = karmadaReadings[karmada.ready?.status ?? "Unknown"];
  return { reading, reason: `${karmadaSays(karmada)}; ${cluster.reason}`, since };
}

/** When the cluster's present reading began. */
export function clusterSince(cluster: Cluster): string {
  if (cluster.stale) return cluster.observedAt ?? cluster.since;
  if (cluster.ready === "False") return cluster.since;
  return cluster.observedSince > cluster.since ? cluster.observedSince : cluster.since;
}

function clusterReason(cluster: Cluster): string {
  if (!cluster.stale) return cluster.reason;
  return `probe overdue; last known ${readyReadings[cluster.ready].label.toLowerCase()}`;
}
