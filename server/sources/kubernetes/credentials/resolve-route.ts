import { resolve } from "node:path";
import { environmentProxy, isProxyUrl } from "./environment-proxy";
import type { ClusterEntry } from "./kubeconfig-schema";
import type { Located } from "./read-kubeconfig";
import type { TrackedFiles } from "./tracked-files";
import { unusable } from "./unusable";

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
