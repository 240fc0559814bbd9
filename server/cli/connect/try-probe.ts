import type { KubeApi } from "@/server/sources/kubernetes/api";
import { askHealth, type Reply } from "@/server/sources/kubernetes/probe/ask-health";
import { observeHealth } from "@/server/sources/kubernetes/probe/observe-health";
import type { Result } from "./outcome";

/** One try keeps no account of stalls or shortages. */
const observer = { isOwnTrouble: () => false, lostMs: () => 0 };

export async function tryProbe(
  api: KubeApi,
  timeout: number,
  signal: AbortSignal,
): Promise<Result> {
  let last: Reply | undefined;
  const observation = await observeHealth(
    async (path) => (last = await askHealth(path, { api, observer, timeout, signal })),
  );
  if (!observation) throw new Error("the probe could not be sent");
  const { observed, reason: detail, readyz } = observation;
  switch (observed) {
    case "ready":
    case "draining":
      return { detail };
    case "notReady":
      return { fault: "not ready", detail };
    case "unreachable":
      return {
        fault: last?.kind === "untrusted" || /TLS/.test(detail) ? "TLS" : "unreachable",
        detail,
      };
    case "unauthorized": {
      if (last?.kind === "denied") return { fault: "denied", detail };
      if (readyz.status !== 403) return { fault: "credentials", detail };
      const rule = "{ nonResourceURLs: [/readyz, /livez, /healthz], verbs: [get] }";
      return { fault: "RBAC", detail, advice: `missing rule in a ClusterRole: ${rule}` };
    }
  }
}
