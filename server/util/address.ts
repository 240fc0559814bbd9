import { BlockList, isIP, isIPv6 } from "node:net";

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

/** Tells whether an IP address is in any of `ranges`, which are CIDR ranges or single addresses. */
export function addressRanges(ranges: readonly string[]): (ip: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (ip) => {
    const address = ip.replace(/%.*/, "");
    // BlockList holds an IPv4-mapped IPv6 address against the IPv4 rules too.
    return list.check(address, familyOf(address));
  };
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv6(address) ? "ipv6" : "ipv4";
}

/** Whether a server that listens on `host` can be reached only from this machine. */
export function isLoopback(host: string): boolean {
  if (isIP(host) === 0) return host.toLowerCase() === "localhost";
  return addressRanges(["127.0.0.0/8", "::1"])(host);
}

/** Whether a server that listens on this host takes connections to any of the machine's addresses. */
export function isEveryAddress(host: string): boolean {
  return host === "0.0.0.0" || host === "::";
}

/** For dialling with TLS. With Node 20's own choice, a resumed handshake takes several times the CPU. */
export const CURVES = "P-256:X25519:P-384:P-521";
