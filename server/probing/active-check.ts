import { isIP } from "node:net";
import type { CheckSpec } from "@/lib/kinds/node/node";
import { withFields } from "@/lib/util/with-fields";
import type { ActiveCheck, ApisixUpstream } from "../config/upstream-schema";
import { bracketed, splitAddress } from "../util/address";
import type { ProbeTarget } from "./protocol";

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

export function probeTarget(
  node: { host: string; port: number },
  host: string,
  active: ActiveCheck,
  { type, timeoutMs }: CheckSpec,
): ProbeTarget {
  const target = { host: node.host, port: active.port ?? node.port, timeoutMs };
  if (type === "tcp") return target;

  const request = httpRequest(active, host);
  if (type === "http") return withFields(target, { request });

  const name = splitAddress(host)?.host ?? host;
  const tls = { name, verify: active.https_verify_certificate ?? true };
  return withFields(target, { request, tls });
}

/** A line break would start another header or request, and a blank line would end the head. */
export function isSafeHeader(line: string): boolean {
  return line.trim() !== "" && !/[\r\n\0]/.test(line);
}

export function safePath(path: string): string {
  return path.replace(/\p{Cc}/gu, encodeURIComponent);
}

export function hostHeader(
  node: { host: string },
  upstream: ApisixUpstream,
  active: ActiveCheck,
  prefersName: boolean,
): string {
  const rewritten = upstream.pass_host === "rewrite" ? upstream.upstream_host : undefined;
  const domain = isIP(node.host) ? undefined : node.host;
  const preferred = prefersName || upstream.pass_host === "node" ? domain : undefined;
  return rewritten ?? preferred ?? active.host ?? bracketed(node.host);
}

/** The bytes that the gateway sends, in its order. The schema has vetted the method and host. */
function httpRequest(active: ActiveCheck, host: string): string {
  const { http_method = "GET", http_path = "/", http_req_body = "", req_headers = [] } = active;
  return [
    `${http_method} ${safePath(http_path)} HTTP/1.1`,
    "Connection: close",
    ...req_headers.filter(isSafeHeader),
    `Host: ${host}`,
    ...(http_req_body ? [`Content-Length: ${Buffer.byteLength(http_req_body)}`] : []),
    "",
    http_req_body,
  ].join("\r\n");
}
