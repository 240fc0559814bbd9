import { lookup } from "node:dns";
import type { Agent } from "node:http";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { resolve } from "node:path";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { isLoopback } from "@/server/util/address";
import { unusable } from "../api";
import type { ClusterEntry, Located } from "./kubeconfig";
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
  const { server } = cluster;
  if (!server) throw unusable("the kubeconfig's cluster has no server");
  const url = URL.parse(server.includes("://") ? server : `${impliedScheme(cluster)}://${server}`);
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw unusable("the kubeconfig's server is not an http:// or https:// URL");
  }
  if (url.username || url.password) {
    throw unusable("the kubeconfig's server URL holds credentials: move them to its user");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function impliedScheme(cluster: ClusterEntry): string {
  const ca = cluster["certificate-authority"] ?? cluster["certificate-authority-data"];
  return ca !== undefined || cluster["insecure-skip-tls-verify"] ? "https" : "http";
}

export async function resolveRoute(
  cluster: Located<ClusterEntry>,
  files: TrackedFiles,
  env: NodeJS.ProcessEnv,
): Promise<Route> {
  const ca = await readPem(cluster, "certificate-authority", files);
  const insecure = cluster["insecure-skip-tls-verify"] ?? false;
  if (ca !== undefined && insecure) {
    throw unusable("the kubeconfig sets both a certificate authority and insecure-skip-tls-verify");
  }
  const proxy = cluster["proxy-url"];
  if (proxy !== undefined && !isProxyUrl(proxy)) {
    throw unusable("the kubeconfig's proxy-url is not an http://, https:// or socks5:// URL");
  }
  const server = serverOf(cluster);
  const serverName = cluster["tls-server-name"];
  return { server, proxy: proxy ?? environmentProxy(server, env), ca, insecure, serverName };
}

type PemKey = "certificate-authority" | "client-certificate" | "client-key";

/** Reads `KEY-data`, which is base64, or else the file that `KEY` names. */
export async function readPem(
  entry: Located<Partial<Record<PemKey | `${PemKey}-data`, string>>>,
  key: PemKey,
  files: TrackedFiles,
): Promise<string | undefined> {
  const data = entry[`${key}-data`];
  const path = entry[key];
  const pem = data
    ? Buffer.from(data, "base64").toString()
    : path && (await files.read(resolve(entry.dir, path), key));
  if (pem === undefined || pem.includes("-----BEGIN ")) return pem;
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
