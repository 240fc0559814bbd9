import type { Draft, Readable } from "@/lib/core/state";
import { gistOf } from "@/lib/model/card";
import type { Kind, Sample } from "@/lib/model/kind";
import { uncapitalise } from "@/lib/util/format";
import { LEASES_WATCH } from "../cluster/built-in";
import { clusterPlace } from "../cluster/cluster";
import { apiServerEvents, apiServerId, apiServerRow, type ApiServer } from "./api-server";
import { apiServerAlerts, apiServerReadings, assessApiServer, laneOf } from "./assess";

export const apiServerKind: Kind<ApiServer, typeof apiServerEvents> = {
  nouns: ["API server", "API servers"],
  counted: true,
  row: apiServerRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ cluster }) => ({ cluster }),
  events: apiServerEvents,
  apply: {
    "apiserver.observed": ({ seq, at, type, was, ...seen }, draft) => {
      const id = apiServerId(seen);
      const before = draft.apiServers.get(id);
      const drainedAt = before?.status === "draining" ? at : before?.drainedAt;
      draft.apiServers.set(id, {
        replicas: { down: 0, total: 1 },
        ...before,
        ...seen,
        id,
        since: before?.status === seen.status ? before.since : at,
        drainedAt: seen.status === "ready" ? undefined : drainedAt,
      });
      recount(draft, seen.cluster);
    },
    "apiserver.removed": (event, draft) => {
      draft.apiServers.delete(apiServerId(event));
      recount(draft, event.cluster);
    },
    "cluster.builtin": ({ at, cluster, id, state }, draft) => {
      const status = state?.status ?? "off";
      if (id !== LEASES_WATCH || status === "live") return;
      for (const row of apiServersOf(cluster, draft).filter(({ by }) => by === "lease")) {
        if (status === "off" || status === "refused") draft.apiServers.delete(row.id);
        else draft.apiServers.set(row.id, goneStale(row, at));
      }
    },
    "cluster.removed": ({ cluster }, draft) => {
      for (const { id } of apiServersOf(cluster, draft)) draft.apiServers.delete(id);
    },
  },
  elapse: undefined,
  unobserved: goneStale,
  assess: assessApiServer,
  lanes: { kind: "clusters", title: "Clusters" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "apiserver.observed": (event) => {
      const { cluster, by, status, was, reason: detail } = event;
      const isNews = by === "probe" ? was !== undefined : was === "down";
      if (status === was || !(isNews || status === "down")) return undefined;
      const [id, { tone: mark, label }] = [apiServerId(event), apiServerReadings[status]];
      const happened = `is ${uncapitalise(label)}`;
      return {
        subject: id,
        lane: laneOf(cluster).id,
        place: clusterPlace(cluster),
        mark,
        happened,
        detail,
      };
    },
  },
  alerts: apiServerAlerts,
  gauges: [
    {
      name: "api_server_up",
      help: "1 while one API server of a cluster serves, draining or not, and 0 while it does not.",
      read: ({ cluster, name: server, status }) =>
        status === "stale" || status === "unknown"
          ? []
          : [[{ cluster, server }, Number(status === "ready" || status === "draining")]],
    },
    {
      name: "api_server_failed_check",
      help: "1 for each check that one API server's /readyz fails.",
      read: ({ cluster, name: server, failedChecks }) =>
        failedChecks.map((check): Sample => [{ cluster, server, check }, 1]),
    },
  ],
  cards: ["overview", "clusters", "timeline"],
  isOnCard: ({ cluster }, card) => card.shows("clusters", cluster),
  /** A card does not say where a cluster is, so its API servers go by number. */
  forCard(row, { state }) {
    const { id, cluster, status, reason, failedChecks } = row;
    const name = String(apiServersOf(cluster, state).findIndex((other) => other.id === id) + 1);
    const isOurWords = status === "ready" || failedChecks.length > 0 || row.by === "lease";
    return {
      ...row,
      id: apiServerId({ cluster, name }),
      name,
      reason: isOurWords ? reason : gistOf(reason),
    };
  },
};

export function apiServersOf(cluster: string, { apiServers }: Readable): ApiServer[] {
  return [...apiServers.values()].filter((row) => row.cluster === cluster);
}

function recount(draft: Draft, cluster: string): void {
  const all = apiServersOf(cluster, draft);
  const [down, total] = [all.filter(({ status }) => status === "down").length, all.length];
  for (const { id, replicas } of all) {
    if (replicas.down === down && replicas.total === total) continue;
    draft.apiServers.update(id, () => ({ replicas: { down, total } }));
  }
}

function goneStale(row: ApiServer, since: string): ApiServer {
  if (row.status === "stale") return row;
  const reason = `not observed; last known ${row.status}`;
  return { ...row, status: "stale", since, reason, failedChecks: [], lasting: false };
}
