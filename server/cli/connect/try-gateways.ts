import { plural } from "@/lib/util/format";
import type { GatewayConfig } from "@/server/config/config";
import { highest } from "@/server/sources/apisix/gateways/config-ledger";
import { fetchMetrics, fetchReport } from "@/server/sources/apisix/gateways/fetch-report";
import { readReport } from "@/server/sources/apisix/gateways/read-report";
import { errorCode, messageOf } from "@/server/util/errors";
import { attempt, type Fault, type Outcome, type Result } from "./outcome";

const SCRAPE_MS = 10_000;

/** Each gateway's Control API, and then its metrics if it has any. */
export function tryGateways(
  { gateways, prefix }: { gateways: GatewayConfig[]; prefix: string },
  signal: AbortSignal,
): Promise<Outcome>[] {
  return gateways.flatMap(({ control, metrics }) => [
    attempt(`gateway ${control}`, signal, (signal) => tryGateway(control, prefix, signal)),
    ...(metrics === undefined
      ? []
      : [attempt(`metrics ${metrics}`, signal, (signal) => tryMetrics(metrics, prefix, signal))]),
  ]);
}

async function tryMetrics(url: string, prefix: string, signal: AbortSignal): Promise<Result> {
  try {
    const { indexes, reachesEtcd, version } = await fetchMetrics(url, SCRAPE_MS, signal);
    if (indexes.size > 0) {
      const at = `its config is at revision ${highest(indexes.values())}`;
      if (reachesEtcd !== false) return { detail: at };
      return { fault: "not ready", detail: `${at}, and the gateway cannot reach etcd` };
    }
    // A standalone gateway has no prefix and no revisions, so its metrics give only its version.
    if (prefix.length <= 1 && version !== undefined) return { detail: `APISIX ${version}` };
    const detail = "no apisix_etcd_modify_indexes: turn on APISIX's prometheus plugin";
    return { fault: "invalid", detail };
  } catch (error) {
    return { fault: faultOf(error), detail: messageOf(error) };
  }
}

async function tryGateway(url: string, prefix: string, signal: AbortSignal): Promise<Result> {
  let answered = false;
  try {
    const json = await fetchReport(url, signal);
    answered = true;
    const { targets } = readReport(json, prefix);
    return { detail: `is checking ${plural(targets.size, "upstream")}` };
  } catch (error) {
    return { fault: answered ? "invalid" : faultOf(error), detail: messageOf(error) };
  }
}

function faultOf(error: unknown): Fault {
  if (/CERT|SSL|TLS|^UNABLE_TO_VERIFY|^EPROTO$/.test(errorCode(error) ?? "")) return "TLS";
  const status = /HTTP (\d+)/.exec(messageOf(error))?.[1];
  if (status === undefined) return "unreachable";
  return status === "401" || status === "403" ? "credentials" : "invalid";
}
