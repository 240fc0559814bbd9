import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
} from "@/lib/model/assessment";
import { plural } from "@/lib/util/format";
import { clusterTrouble, whyUnheard } from "../cluster/built-in";
import { AFTER_DRAIN_MS, clusterPlace } from "../cluster/cluster";
import type { ApiServer, ApiServerStatus } from "./api-server";

export const apiServerReadings: Record<ApiServerStatus, Reading> = {
  ready: { tone: "ok", label: "Ready" },
  draining: { tone: "busy", label: "Draining" },
  restarting: { tone: "busy", label: "Restarting" },
  down: { tone: "warn", label: "Down" },
  unknown: { tone: "unknown", label: "Unknown" },
  stale: staleReading,
};

/** A Lease shows that its holder can write, and not that it is ready. */
const renewing: Reading = { tone: "ok", label: "Running" };

/** One for all of them, so that a card's timeline shows no address. */
export function laneOf(cluster: string) {
  return { id: `${cluster}/api-servers`, name: `${cluster}/API servers` };
}

export function assessApiServer(server: ApiServer): Assessment {
  const { id, cluster, by, status, reason, since } = server;
  const reading = by === "lease" && status === "ready" ? renewing : apiServerReadings[status];
  const trouble = troubleOf(server);
  return {
    name: id,
    context: cluster,
    lane: laneOf(cluster),
    place: clusterPlace(cluster),
    reading,
    reason,
    since,
    isUp: status === "ready" || status === "draining",
    faults: trouble ? [{ subject: id, reading, reason, since, described: true, ...trouble }] : [],
  };
}

type Trouble = Pick<Fault, "kind" | "title" | "several"> & Partial<Fault>;

function troubleOf({
  cluster,
  name,
  by,
  status,
  reason,
  replicas,
}: ApiServer): Trouble | undefined {
  const is = (kind: string, how: string, aside = "") => ({
    kind,
    title: `API server ${name} of ${cluster} is ${how}${aside}`,
    several: `API servers are ${how}`,
  });
  const writes = problemId("writes_failing", cluster);
  const dependsOn = by === "lease" ? [writes, ...whyUnheard(cluster)] : clusterTrouble(cluster);
  if (status === "stale") return { ...is("api_server_stale", "stale"), dependsOn };
  if (status === "unknown") return { ...is("api_server_unknown", "not known yet"), dependsOn };
  if (status !== "down") return undefined;

  const { down, total } = replicas;
  const fault = {
    ...is("api_server_down", "down", ` (${down} of ${total})`),
    reason: `${reason}; ${down} of ${plural(total, "API server")} ${down === 1 ? "is" : "are"} down`,
  };
  if (down === total) return { ...fault, dependsOn };
  // A balancer that still sends requests to it fails some of the cluster's own probes.
  const explains = ["cluster_flapping", "cluster_failing_probes"].map((kind) =>
    problemId(kind, cluster),
  );
  return { ...fault, dependsOn: [problemId("cluster_not_ready", cluster)], explains };
}

export const apiServerAlerts: AlertRule[] = [
  {
    kind: "api_server_down",
    label: "API server down",
    severity: "warning",
    excuse(id, { apiServers, clusters }, now) {
      const server = apiServers.get(id);
      if (!server) return undefined;
      const { by, lasting, drainedAt, replicas } = server;
      const cluster = clusters.get(server.cluster);
      const isFalling = cluster?.pending?.to === "False" && replicas.down === replicas.total;
      if (cluster?.ready === "False" || isFalling) return "its whole cluster is down";
      if (by === "lease") return lasting ? undefined : "it may have been replaced";
      const isDrained = drainedAt !== undefined && now - Date.parse(drainedAt) < AFTER_DRAIN_MS;
      return lasting && !isDrained ? undefined : "it may be restarting";
    },
    ending(id, { apiServers }) {
      const server = apiServers.get(id);
      if (!server) return removed();
      return server.status === "ready" ? well : unsure(server.reason);
    },
    place: (id) => clusterPlace(id.replace(/\/[^/]*$/, "")),
  },
];
