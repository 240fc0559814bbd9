import type { ApiServerObservation, ApiServerStatus } from "@/lib/kinds/api-server/api-server";
import { apiServersOf } from "@/lib/kinds/api-server/kind";
import type { ClusterVerdict } from "@/lib/kinds/cluster/cluster";
import type { ClusterConfig } from "@/server/config/config";
import type { Reporter } from "@/server/recorder/reporter";
import type { SourceContext } from "../../context";
import type { KubeApi } from "../api";
import { probeHealth, type ProbeListener } from "./probe-cluster";

type Context = Pick<SourceContext, "reporter" | "observer" | "state" | "signal">;

/** Probes each of a cluster's `apiServers` by itself, until the signal aborts. */
export async function probeApiServers(
  { name: cluster, apiServers, probe }: ClusterConfig,
  apiAt: (server: string) => KubeApi,
  { reporter, observer, state, signal }: Context,
): Promise<void> {
  const names = apiServers.map(nameOf);
  for (const { name, by } of apiServersOf(cluster, state())) {
    const isWanted = by === "probe" ? names.includes(name) : names.length === 0;
    if (!isWanted) reporter.emit({ type: "apiserver.removed", cluster, name });
  }
  await Promise.all(
    apiServers.map(async (server, index) => {
      const api = apiAt(server);
      const listener = apiServerListener({ cluster, name: nameOf(server) }, reporter);
      // The alert's own delay does for one replica what the success threshold does for a cluster.
      const settings = { probe: { ...probe, successThreshold: 0 }, place: index + 1 };
      await probeHealth({ ...settings, api, observer, signal }, listener);
      api.close();
    }),
  );
}

export function nameOf(server: string): string {
  return new URL(server).host;
}

function apiServerListener(
  server: Pick<ApiServerObservation, "cluster" | "name">,
  reporter: Reporter,
): ProbeListener {
  let last: Pick<ApiServerObservation, "status" | "reason" | "lasting"> | undefined;
  /** It has drained, and has not been ready since. */
  let isDrained = false;
  let hasAnswered = false;

  function tell(status: ApiServerStatus, reason: string, verdict?: ClusterVerdict): void {
    const lasting = status === "down" && verdict?.ready === "False";
    if (last?.status === status && last.reason === reason && last.lasting === lasting) return;
    const seen = { status, reason, lasting, failedChecks: verdict?.failedChecks ?? [] };
    const was = hasAnswered ? last?.status : undefined;
    reporter.emit({ type: "apiserver.observed", ...server, by: "probe", ...seen, was });
    last = seen;
  }

  function statusOf({ observed, ready, pending }: ClusterVerdict): ApiServerStatus {
    if (observed === "ready" || observed === "draining") return observed;
    if (ready === "Unknown" && !pending) return "unknown";
    return isDrained && pending ? "restarting" : "down";
  }

  return {
    configured: () => tell("unknown", "no result yet"),
    observed(verdict) {
      const status = statusOf(verdict);
      if (status === "ready" || status === "draining") isDrained = status === "draining";
      tell(status, verdict.reason, verdict);
      hasAnswered = true;
    },
    stale: () => tell("stale", "probe overdue"),
    sighted: () => undefined,
  };
}
