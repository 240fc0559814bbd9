import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { z } from "zod";
import type { State } from "@/lib/core/state";
import { upstreamOf } from "@/lib/kinds/node/node";
import type { EtcdConfig } from "@/server/config/config";
import type { ShownCertificate } from "@/server/probing/protocol";
import { parseJson } from "@/server/util/parse";
import { every } from "@/server/util/signals";
import type { SourceContext } from "../context";
import type { CertificateListener } from "../kubernetes/create-kube-api";
import type { Consumer, Item } from "../watch/source";
import { parseCertificate, type Certificates } from "./certificates";

type Context = Pick<SourceContext, "certificates" | "signal">;

const ETCD_EVERY_MS = 30_000;
const HANDSHAKE_MS = 5000;

/** For a cluster's client, whose probes each make a new connection. */
export function ofCluster(cluster: string, { certificates, signal }: Context): CertificateListener {
  const isWanted = () => !signal.aborted;
  return ({ host, server, client }) => {
    if (server) certificates.see({ role: "apiServer", cluster, name: host, isWanted }, [server]);
    const own = client === undefined ? undefined : parseCertificate(client);
    certificates.see(
      { role: "client", cluster, name: "its kubeconfig", isWanted },
      own ? [own] : [],
    );
  };
}

/** For the prober, which hears of each full handshake of an HTTPS probe. */
export function ofNodes(certificates: Certificates) {
  return (key: string, certificate: ShownCertificate): void => {
    const isWanted = ({ nodes, upstreams }: State) =>
      nodes.has(key) &&
      !nodes.get(key)?.unused &&
      upstreams.get(upstreamOf(key))?.check?.type === "https";
    const name = key.slice(key.lastIndexOf("@") + 1);
    certificates.see({ role: "node", name, key, isWanted }, [certificate]);
  };
}

/** A watch stays on one member for months, so each endpoint gets a handshake of its own now and then. */
export function watchEtcdCertificates(
  config: Pick<EtcdConfig, "name" | "tls" | "endpoints" | "metrics">,
  { certificates, signal }: Context,
): void {
  const { name: source, tls } = config;
  const secure = [...config.endpoints, ...(config.metrics ?? [])]
    .map((each) => new URL(each))
    .filter((url) => url.protocol === "https:");
  const isWanted = () => !signal.aborted;

  async function look(): Promise<void> {
    const [key, cert] = await Promise.all(
      [tls?.key, tls?.cert].map(async (file) => (file ? readFile(file) : undefined)),
    );
    const own = cert && parseCertificate(cert);
    if (own) certificates.see({ role: "client", source, name: "tls.cert", isWanted }, [own]);

    for (const { host: name, hostname, port } of secure) {
      const host = hostname.replace(/^\[|\]$/g, "");
      const socket = connect({
        ...{ host, port: Number(port || 443), key, cert, ALPNProtocols: ["h2", "http/1.1"] },
        servername: [tls?.sni, host].find((each) => each && !isIP(each)),
        // Nothing is sent, and a certificate that has expired must be seen too.
        rejectUnauthorized: false,
      });
      const limit = AbortSignal.timeout(HANDSHAKE_MS);
      limit.addEventListener("abort", () => socket.destroy());
      socket
        .unref()
        .resume()
        .on("error", () => socket.destroy());
      socket.on("secureConnect", () => {
        certificates.see({ role: "etcd", source, name, isWanted }, [
          socket.getPeerX509Certificate(),
        ]);
        socket.end();
      });
    }
  }
  if (secure.length === 0) return;
  // The watch tells of files that cannot be used, and of endpoints that cannot be reached.
  const lookQuietly = () => void look().catch(() => undefined);
  lookQuietly();
  every(ETCD_EVERY_MS, signal, lookQuietly);
}

/** Only the public halves are taken from the value. */
const sslObject = z.object({
  status: z.number().optional(),
  cert: z.string().optional(),
  certs: z.array(z.string()).catch([]),
});

/** Passes an APISIX prefix on, and reads the certificates of its SSL objects on the way. */
export function withSslCertificates(
  next: Consumer<Buffer>,
  { name: source, prefix }: { name: string; prefix: string },
  { certificates, signal }: Context,
): Consumer<Buffer> {
  const known = new Set<string>();
  const folder = `${prefix}ssls/`;

  function see(key: string, value?: Buffer): void {
    if (!key.startsWith(folder) || key.endsWith("/")) return;
    const {
      cert,
      certs = [],
      status,
    } = sslObject.safeParse(value && parseJson(value.toString())).data ?? {};
    const served = cert === undefined || status === 0 ? [] : [cert, ...certs];
    if (served.length > 0) known.add(key);
    else known.delete(key);
    const holder = { role: "ssl", source, name: key.slice(prefix.length) } as const;
    certificates.see({ ...holder, isWanted: () => !signal.aborted }, served.map(parseCertificate));
  }

  return {
    replace(items: readonly Item<Buffer>[], shortcut) {
      for (const key of [...known]) see(key);
      for (const { key, value } of items) see(key, value);
      return next.replace(items, shortcut);
    },
    update(updates) {
      next.update(updates);
      for (const update of updates) {
        if (update.kind === "put") see(update.item.key, update.item.value);
        else see(update.key);
      }
    },
  };
}
