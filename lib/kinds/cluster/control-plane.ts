import type { Readable } from "@/lib/core/state";
import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import type { Fault, Unchecked } from "@/lib/model/assessment";
import { CONTROLLER_MANAGER, controllerId } from "../controller/controller";
import { clusterTrouble, isUnchecked, LEASES_WATCH } from "./built-in";
import { clusterPlace, type Cluster } from "./cluster";
import { impliedBy } from "./readiness";

/** It ends only when the controller manager is seen at work, or is no longer checked. */
export function frozenSinceOf(cluster: Cluster, { controllers }: Readable): string | undefined {
  if (isUnchecked(cluster, LEASES_WATCH)) return undefined;
  const manager = controllers.get(
    controllerId({ cluster: cluster.name, name: CONTROLLER_MANAGER }),
  );
  if (!manager || manager.status === "renewing" || manager.status === "absent") return undefined;
  return cluster.frozenSince ?? manager.silentSince;
}

export const WRITES_FAILING =
  "reads work, but no Lease is being renewed, not even an API server's own: " +
  "etcd may be out of space, or an admission webhook may be refusing every write";

export function writesFailing({ name, writes }: Cluster): Fault | undefined {
  if (writes?.status !== "failing") return undefined;
  return {
    kind: "writes_failing",
    subject: name,
    title: `writes to cluster ${name} are failing`,
    several: "clusters are failing writes",
    reading: { tone: "bad", label: "Writes failing" },
    reason: WRITES_FAILING,
    since: writes.since,
    dependsOn: clusterTrouble(name).slice(0, 2),
    described: true,
  };
}

export function controlPlaneUnchecked({ name, apiServers, writes }: Cluster): Unchecked[] {
  const replicas = {
    what: `each API server of ${name}`,
    why: "Replicas are not probed one by one. A balancer can hide a sick one, which shows only if its identity Lease stops.",
    fix: "List their addresses under the cluster's apiServers.",
  };
  const writing = {
    what: `writes to ${name}`,
    why: "Its API servers have no identity Leases, which are what shows that writes work.",
    fix: "Run Kubernetes 1.26 or later, with the APIServerIdentity feature gate on.",
  };
  return [
    ...(apiServers === 0 ? [replicas] : []),
    ...(writes?.status === "unchecked" ? [writing] : []),
  ];
}

export const writesAlert: AlertRule = {
  kind: "writes_failing",
  label: "Writes failing",
  severity: "critical",
  excuse(name, { clusters }) {
    const { observed = "ready", reason } = clusters.get(name) ?? {};
    return impliedBy(observed) === "False" ? reason : undefined;
  },
  ending(name, { clusters }) {
    const cluster = clusters.get(name);
    if (!cluster) return removed();
    if (isUnchecked(cluster, LEASES_WATCH) || cluster.writes?.status === "unchecked") {
      return removed("its writes are no longer checked");
    }
    return cluster.writes ? well : unsure("no Lease has been seen renewed yet");
  },
  place: clusterPlace,
};
