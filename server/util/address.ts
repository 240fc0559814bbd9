import { isIPv6 } from "node:net";

/** A domain name or an IPv4 address, as APISIX's schema has it. */
export const hostPattern = /^\*?[\w.-]+$/;

/** Reads `host`, `host:port`, `[v6]`, `[v6]:port` or a bare IPv6 address. */
export function splitAddress(address: string): { host: string; port?: number } | undefined {
  if (isIPv6(address)) return { host: address };
  const [, v6, name, digits] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(address) ?? [];
  const host = v6 ?? name;
  if (host === undefined || !(v6 ? isIPv6(host) : hostPattern.test(host))) return undefined;
  if (digits === undefined) return { host };
  const port = Number(digits);
  return port >= 1 && port <= 65_535 ? { host, port } : undefined;
}

/** A host as it is written in an address or a Host header. */
export function bracketed(host: string): string {
  return host.includes(":") ? `[${host}]` : host;
}
