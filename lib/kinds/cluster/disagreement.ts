import type { ClusterVerdict } from "@/lib/model/model";
import type { KarmadaView } from "./karmada-view";

type Seen = Partial<Pick<ClusterVerdict, "observed" | "reason" | "readyz">>;

export function karmadaSays({ ready }: Pick<KarmadaView, "ready">): string {
  switch (ready?.status) {
    case undefined:
      return "Karmada has no verdict yet";
    case "True":
      return "Karmada says ready";
    case "False":
      return `Karmada says not ${ready.reason === "ClusterNotReachable" ? "reachable" : "ready"}`;
    case "Unknown":
      return "Karmada says its status is unknown";
  }
}

/** Compares with the last probe and not with our Ready, which lags behind it by a threshold. */
export function disagreement(karmada: Pick<KarmadaView, "ready">, seen: Seen): string | undefined {
  if (!karmada.ready) return undefined;
  const ours = karmada.ready.status === "True" ? againstReady(seen) : againstNotReady(seen);
  return ours && `${karmadaSays(karmada)}; ${ours}`;
}

function againstReady({ observed, reason = "" }: Seen): string | undefined {
  if (observed === "notReady") return `the API server is not ready (${reason})`;
  if (observed === "unreachable") return `the API server cannot be reached from here (${reason})`;
  return undefined;
}

function againstNotReady({ observed, readyz }: Seen): string | undefined {
  if (observed === "ready") return "the API server is ready";
  if (observed === "draining") return "the API server is draining and serving";
  // Karmada probes with the same Secret, and calls a 401 "not reachable" too.
  if (readyz?.status === 401) return "the API server answers, and refuses the Secret's token";
  return undefined;
}
