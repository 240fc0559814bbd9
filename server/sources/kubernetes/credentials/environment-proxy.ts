import { BlockList, isIP } from "node:net";
import { isLoopback } from "@/server/config/is-loopback";
import { unusable } from "./unusable";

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
