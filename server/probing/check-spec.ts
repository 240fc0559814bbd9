import type { CheckSpec } from "@/lib/model/model";
import type { ActiveCheck } from "../config/upstream-schema";

/** nginx reads a timeout of 0 as its own default. */
const NGINX_TIMEOUT_S = 60;
/** Keeps a probe's timers within what `setTimeout` can hold. */
const MAX_TIMEOUT_S = 86_400;

/** The settings of a check that may be shown, with APISIX's defaults filled in. */
export function checkSpec(active: ActiveCheck): CheckSpec {
  const { type = "http", timeout = 1, http_path = "/", port, healthy, unhealthy } = active;
  return {
    type,
    path: type === "tcp" ? undefined : publicPath(http_path),
    port,
    timeoutMs: toMs(Math.min(timeout || NGINX_TIMEOUT_S, MAX_TIMEOUT_S)),
    healthyIntervalMs: toMs(healthy?.interval ?? 1),
    unhealthyIntervalMs: toMs(unhealthy?.interval ?? 1),
    healthyStatuses: healthy?.http_statuses ?? [200, 302],
    unhealthyStatuses: unhealthy?.http_statuses ?? [404, 429, 500, 501, 502, 503, 504, 505],
    thresholds: {
      success: healthy?.successes ?? 2,
      http: unhealthy?.http_failures ?? 5,
      tcp: unhealthy?.tcp_failures ?? 2,
      timeout: unhealthy?.timeouts ?? 3,
    },
  };
}

/** Without a query, a URL's credentials, or whatever was put after the path on its line. */
export function publicPath(path: string): string {
  return path.replace(/[?#\s].*/s, "").replace(/^(\w+:\/\/)[^/]*@/, "$1");
}

function toMs(seconds: number): number {
  return Math.min(Math.max(Math.round(seconds * 1000), 1), Number.MAX_SAFE_INTEGER);
}
