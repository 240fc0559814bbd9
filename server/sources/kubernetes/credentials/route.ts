import { lookup } from "node:dns";
import type { Agent } from "node:http";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { resolve } from "node:path";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { isLoopback } from "@/server/util/address";
import { unusable } from "../api";
import type { ClusterEntry, Located } from "./entries";
import type { TrackedFiles } from "./tracked-files";

/** How to reach an API server, and how to know that it is the right one. */
export interface Route {
  /** May have a path, as behind Rancher. It has no credentials, query or final slash. */
  server: string;
  /** May hold the proxy's password. */
  proxy?: string;
  ca?: string;
  serverName?: string;
  insecure: boolean;
  /** For addresses that come from watched data. A proxy from our own environment is not one. */
  deny?: { has: (ip: string) => boolean; coversProxy: boolean };
}

export function serverOf(cluster: ClusterEntry): string {
  const url = urlOf(cluster);
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** The server as it is written, which may be with a password. */
export function urlOf({ server, caFile, caData, skipTLSVerify }: ClusterEntry): URL {
  const scheme = (caFile ?? caData) !== undefined || skipTLSVerify ? "https" : "http";
  const url = URL.parse(server.includes("://") ? server : `${scheme}://${server}`);
  if (url && ["http:", "https:"].includes(url.protocol)) return url;
  throw unusable("the kubeconfig's server is not an http:// or https:// URL");
}

export async function resolveRoute(
  cluster: Located<ClusterEntry>,
  files: TrackedFiles,
  env: NodeJS.ProcessEnv,
): Promise<Route> {
  const { dir, caData: data, caFile: path, skipTLSVerify: insecure, proxyUrl } = cluster;
  if (proxyUrl !== undefined && !isProxyUrl(proxyUrl)) {
    throw unusable("the kubeconfig's proxy-url is not an http://, https:// or socks5:// URL");
  }
  const server = serverOf(cluster);
  const proxy = proxyUrl ?? environmentProxy(server, env);
  if (server.startsWith("http:")) return { server, proxy, insecure };

  const ca = await readPem("certificate-authority", { dir, data, path }, files);
  if (ca !== undefined && insecure) {
    throw unusable("the kubeconfig sets both a certificate authority and insecure-skip-tls-verify");
  }
  return { server, proxy, ca, insecure, serverName: cluster.tlsServerName };
}

/** Reads `KEY-data`, which is base64, or else the file that `KEY` names. An empty file is none. */
export async function readPem(
  key: "certificate-authority" | "client-certificate" | "client-key",
  { dir, data, path }: Located<{ data?: string; path?: string }>,
  files: TrackedFiles,
): Promise<string | undefined> {
  const pem = data
    ? Buffer.from(data, "base64").toString()
    : path && (await files.read(resolve(dir, path), key));
  if (!pem && !data) return undefined;
  if (pem?.includes("-----BEGIN ")) return pem;
  throw unusable(`the kubeconfig's ${data ? `${key}-data is not base64 of` : `${key} is not`} PEM`);
}

export function isProxyUrl(url: string): boolean {
  return /^(https?|socks5):$/.test(URL.parse(url)?.protocol ?? "");
}

/** The proxy that kubectl would take from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
export function environmentProxy(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string) => [env[name], env[name.toLowerCase()]].find(Boolean);
  const url = new URL(server);
  const secure = url.protocol === "https:";
  const variable = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = read(variable);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = url.port || (secure ? "443" : "80");
  const exceptions = (read("NO_PROXY") ?? "").toLowerCase().split(",");
  if (!proxy || isLoopback(host) || exceptions.some((entry) => covers(entry.trim(), host, port))) {
    return undefined;
  }
  const proxyUrl = proxy.includes("://") ? proxy.replace(/^socks5h/, "socks5") : `http://${proxy}`;
  if (isProxyUrl(proxyUrl)) return proxyUrl;
  throw unusable(`${variable} is not an http://, https:// or socks5:// URL`);
}

/** As in Go: `*`, a range, an address, a domain with its subdomains, or `.domain` for those alone. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*)(?::(\d+))?$/.exec(entry) ?? [];
  if (name === "" || onlyPort !== port) return false;
  if (isIP(host)) return inRange(host, name.replace(/^\[|\]$/g, ""));
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

function inRange(address: string, range: string): boolean {
  const [family, width] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const [, start = "", bits = width] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(start) !== isIP(address) || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return list.check(address, family);
}

export class Denied extends Error {
  constructor(ip: string) {
    super(`not probed: ${ip} is in probes.deny`);
  }
}

/**
 * Holds one request to its route's deny list. It throws `Denied` for an address that is written
 * out, since Node looks none of those up. For a name it gives the look-up to dial with, so that the
 * address that is checked is the one that is dialled.
 */
export function dialGuard(
  { server, proxy, deny }: Route,
  onDenied: (error: Denied) => void,
): LookupFunction | undefined {
  if (!deny) return undefined;
  for (const url of proxy && deny.coversProxy ? [server, proxy] : [server]) {
    const host = hostOf(url);
    if (isIP(host) && deny.has(host)) throw new Denied(host);
  }
  if (proxy && !deny.coversProxy) return undefined;

  return (name, options, answer) => {
    lookup(name, { ...options, all: true }, (error, found) => {
      if (error) {
        answer(error, []);
        return;
      }
      const allowed = found.filter(({ address }) => !deny.has(address));
      const [first] = allowed;
      if (first) {
        answer(null, options.all ? allowed : first.address, first.family);
        return;
      }
      // The order of DNS answers varies, and the reason must not.
      const denied = new Denied(found.map(({ address }) => address).sort()[0] ?? name);
      onDenied(denied);
      answer(denied, []);
    });
  };
}

export function hostOf(url: string): string {
  return new URL(url).hostname.replace(/^\[(.*)\]$/, "$1");
}

interface Dialling {
  signal: AbortSignal;
  /** For the proxy's own name. */
  lookup?: LookupFunction;
}

/** An agent for one request, so that aborting the request also ends a tunnel that is half made. */
export function proxyAgent(proxy: string, secure: boolean, { signal, lookup }: Dialling): Agent {
  // With socks5h the proxy resolves the server's name, as it does for kubectl.
  if (/^socks5:/i.test(proxy)) {
    const socketOptions = { lookup };
    return new SocksProxyAgent(proxy.replace(/^socks5/i, "socks5h"), { socketOptions });
  }
  const proxyRequestOptions: object = { signal, lookup };
  const options = { proxy, proxyRequestOptions };
  return secure ? new HttpsProxyAgent(options) : new HttpProxyAgent(options);
}
