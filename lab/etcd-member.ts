import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { requireBinary } from "./binaries";
import { createAuthority, writeKeyPair, type CertificateAuthority } from "./certificates";
import { etcdWriter, type EtcdWriter } from "./etcd-writer";
import { loopback } from "./free-port";
import { processControls, type ProcessControls } from "./process";

export interface EtcdMember extends EtcdWriter, ProcessControls {
  name: string;
  url: string;
  port: number;
  /** Serves only `/metrics` and `/health`, without TLS. */
  metricsUrl: string;
  /** SIGTERM, on which a leader hands over first. Resolves when it has exited. */
  terminate: () => Promise<void>;
}

export interface MemberOptions {
  name: string;
  dataDir: string;
  port: number;
  peerPort: number;
  metricsPort: number;
  quotaBytes?: number | undefined;
  /** Where each member of the cluster is reached by the others, by name. */
  peerPorts: Record<string, number>;
  /** Read at each start. A new cluster's id is derived from it. */
  clusterToken: () => string;
  tls?: EtcdTls | undefined;
  flags: string[];
  signal?: AbortSignal | undefined;
}

/** One etcd process, not yet started. It uses only flags that etcd 3.4 to 3.6 all accept. */
export function etcdMember(options: MemberOptions): EtcdMember {
  const { name, port, peerPort, peerPorts, tls, signal } = options;
  const binary = requireBinary("etcd");
  const url = `${tls ? "https" : "http"}://${loopback}:${port}`;
  const metricsUrl = `http://${loopback}:${options.metricsPort}`;
  const peerUrl = (at: number) => `http://${loopback}:${at}`;
  const peers = Object.entries(peerPorts).map(([peer, at]) => `${peer}=${peerUrl(at)}`);
  const writer = etcdWriter(url, tls);

  const { controls, terminate } = processControls(() => ({
    binary,
    args: [
      `--name=${name}`,
      `--data-dir=${options.dataDir}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peerUrl(peerPort)}`,
      `--initial-advertise-peer-urls=${peerUrl(peerPorts[name] ?? peerPort)}`,
      `--initial-cluster=${peers.join(",")}`,
      `--initial-cluster-token=${options.clusterToken()}`,
      `--listen-metrics-urls=${metricsUrl}`,
      `--quota-backend-bytes=${options.quotaBytes ?? 0}`,
      "--logger=zap",
      ...(tls?.serverFlags ?? []),
      ...options.flags,
    ],
    // The log shows that it is this process that holds the port.
    isReady: async (etcd) => etcd.log().includes("serving client traffic") && answers(writer),
    signal,
  }));
  return { name, url, port, metricsUrl, terminate, ...writer, ...controls };
}

async function answers({ client }: EtcdWriter): Promise<boolean> {
  try {
    await client.kv.range({ key: Buffer.from("/") }, { deadline: Date.now() + 2000 });
    return true;
  } catch (error) {
    // With auth enabled, a refusal is an answer too.
    if (error instanceof Error && /user name is empty|permission denied/.test(error.message)) {
      return true;
    }
    throw error;
  }
}

export interface EtcdTls {
  authority: CertificateAuthority;
  caFile: string;
  /** A client certificate for the user `root`. */
  certFile: string;
  keyFile: string;
  serverFlags: string[];
}

/** Writes in `dir` what an etcd that demands client certificates needs, and what its clients do. */
export async function createEtcdTls(dir: string): Promise<EtcdTls> {
  const authority = await createAuthority();
  const caFile = join(dir, "ca.crt");
  await writeFile(caFile, authority.cert);
  const server = await writeKeyPair(dir, "server", await authority.issueServer());
  const client = await writeKeyPair(dir, "client", await authority.issueClient({ name: "root" }));
  const serverFlags = [
    `--cert-file=${server.certFile}`,
    `--key-file=${server.keyFile}`,
    `--trusted-ca-file=${caFile}`,
    "--client-cert-auth",
  ];
  return { authority, caFile, ...client, serverFlags };
}
