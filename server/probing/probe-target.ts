import { isIP } from "node:net";
import type { CheckSpec } from "@/lib/model/model";
import { bracketed, splitAddress } from "../util/address";
import type { ConfiguredNode } from "./read-nodes";
import type { ActiveCheck, ApisixUpstream } from "../config/upstream-schema";

/** All that one probe needs. `request` may hold secrets, so a target is never emitted. */
export interface ProbeTarget {
  host: string;
  port: number;
  timeoutMs: number;
  /** The name to ask for and to verify. Absent without TLS. */
  tls?: { name: string; verify: boolean };
  /** Absent when a connection is all that is asked. */
  request?: string;
}

export function probeTarget(
  node: ConfiguredNode,
  upstream: ApisixUpstream,
  active: ActiveCheck,
  { type, timeoutMs }: CheckSpec,
): ProbeTarget {
  const target = { host: node.host, port: active.port ?? node.port, timeoutMs };
  if (type === "tcp") return target;

  const host = hostHeader(node, upstream, active);
  const request = httpRequest(active, host);
  if (type === "http") return { ...target, request };

  const name = splitAddress(host)?.host ?? host;
  return { ...target, request, tls: { name, verify: active.https_verify_certificate ?? true } };
}

/** A line break would start another header or request, and a blank line would end the head. */
export function isSafeHeader(line: string): boolean {
  return line.trim() !== "" && !/[\r\n\0]/.test(line);
}

export function safePath(path: string): string {
  return path.replace(/\p{Cc}/gu, encodeURIComponent);
}

function hostHeader(node: ConfiguredNode, upstream: ApisixUpstream, active: ActiveCheck): string {
  const rewritten = upstream.pass_host === "rewrite" ? upstream.upstream_host : undefined;
  const domain = isIP(node.host) ? undefined : node.host;
  return rewritten ?? domain ?? active.host ?? bracketed(node.host);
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
