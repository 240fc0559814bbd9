import { randomUUID, generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { z } from "zod";
import { scratchDir } from "@/server/util/folders";
import { apiRequest, type ApiRequest } from "./api-request";
import { requireBinary } from "./binaries";
import {
  createAuthority,
  writeKeyPair,
  type CertificateAuthority,
  type KeyPair,
} from "./certificates";
import type { EtcdTls } from "./etcd-member";
import { freePort, loopback, onFreePorts } from "./free-port";
import { processControls, type ProcessControls } from "./process";
import { Teardown } from "./teardown";

export interface ApiServerOptions {
  etcd: { url: string; tls?: EtcdTls | undefined };
  /** Separates clusters that share one etcd. The default is `/registry`. */
  etcdPrefix?: string;
  shutdownDelaySeconds?: number;
  /** Without the cache, a watch from before etcd's last compaction gets a 410. */
  watchCache?: boolean;
  /** Names of users that get a token and no permissions. */
  users?: string[];
  /** Those of another server on the same etcd and prefix, which makes this its replica. */
  keys?: ApiServerKeys;
  /** Records each request for `auditEvents`. */
  auditLog?: boolean;
  flags?: string[];
  /** Gives up on a start that is under way. */
  signal?: AbortSignal;
}

interface KubeconfigOptions {
  /** The default is the admin's token, unless there is a `clientCertificate`. */
  token?: string;
  clientCertificate?: KeyPair;
  /** Another address for the server, such as a proxy's. */
  server?: string;
}

const AUDIT_LOG = "audit.log";
const auditEvent = z.looseObject({
  stage: z.string(),
  verb: z.string(),
  requestURI: z.string(),
  userAgent: z.string().optional(),
  user: z.looseObject({ username: z.string().optional() }),
});
type AuditEvent = z.infer<typeof auditEvent>;

export interface LabApiServer extends ProcessControls {
  url: string;
  port: number;
  /** Holds its files, and goes when it is stopped. */
  dir: string;
  caFile: string;
  /** Signed the serving certificate. The client certificates that it issues are accepted. */
  authority: CertificateAuthority;
  adminToken: string;
  tokens: Record<string, string>;
  keys: ApiServerKeys;
  /** Writes a new kubeconfig, whose one context is `lab`, and gives its path. */
  kubeconfig: (options?: KubeconfigOptions) => string;
  request: ApiRequest;
  /** One event for each stage of each request so far; `RequestReceived` is the first. */
  auditEvents: () => Promise<AuditEvent[]>;
  /** SIGTERM. Resolves when it has exited, after its shutdown delay. */
  drain: () => Promise<void>;
  stop: () => Promise<void>;
}

/** A real kube-apiserver on loopback. No controllers run, so nothing writes `status`. */
export function startApiServer(options: ApiServerOptions): Promise<LabApiServer> {
  return onFreePorts(() => Teardown.onFailure((teardown) => launch(options, teardown)));
}

async function launch(options: ApiServerOptions, teardown: Teardown): Promise<LabApiServer> {
  const binary = requireBinary("kube-apiserver");
  const { path: dir, remove } = scratchDir("apiserver");
  teardown.add(remove);
  const keys = options.keys ?? (await writeKeys(dir, options.users ?? []));
  const { authority, caFile, adminToken, tokens } = keys;
  const flags = [...keys.flags, ...(options.auditLog ? await auditFlags(dir) : [])];
  const port = await freePort();
  const url = `https://${loopback}:${port}`;
  const client = apiClient({ url, dir, ca: authority.cert, caFile, adminToken });

  const { controls, terminate } = processControls(() => ({
    binary,
    args: [...serverFlags(port, options), ...flags, ...(options.flags ?? [])],
    isReady: () => isServing(client.request),
    signal: teardown.or(options.signal),
  }));
  teardown.add(controls.kill);
  await controls.start();

  return {
    url,
    port,
    caFile,
    authority,
    adminToken,
    tokens,
    keys,
    dir,
    ...client,
    ...controls,
    drain: terminate,
    stop: () => teardown.run(),
  };
}

/** Ways to use a running server. They need only these facts, so any process can have them. */
export function apiClient(
  facts: Record<"url" | "dir" | "ca" | "caFile" | "adminToken", string>,
): Pick<LabApiServer, "request" | "kubeconfig" | "auditEvents"> {
  const { url, dir, caFile, adminToken } = facts;
  return {
    request: apiRequest(facts),
    kubeconfig({ server = url, clientCertificate, token } = {}) {
      const user = clientCertificate
        ? { ...certificateUser(clientCertificate), token }
        : { token: token ?? adminToken };
      return writeKubeconfig(dir, { server, "certificate-authority": caFile }, user);
    },
    async auditEvents() {
      const wholeLines = (await readFile(join(dir, AUDIT_LOG), "utf8")).split("\n").slice(0, -1);
      return wholeLines.map((line) => auditEvent.parse(JSON.parse(line)));
    },
  };
}

function serverFlags(port: number, options: ApiServerOptions): string[] {
  const { etcd, etcdPrefix = "/registry", shutdownDelaySeconds = 0, watchCache = true } = options;
  return [
    `--etcd-servers=${etcd.url}`,
    ...(etcd.tls ? etcdTlsFlags(etcd.tls) : []),
    `--etcd-prefix=${etcdPrefix}`,
    // History is lost only when the lab compacts it.
    "--etcd-compaction-interval=0",
    `--bind-address=${loopback}`,
    `--advertise-address=${loopback}`,
    `--secure-port=${port}`,
    "--endpoint-reconciler-type=none",
    "--authorization-mode=RBAC",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-cluster-ip-range=10.0.0.0/24",
    "--disable-admission-plugins=ServiceAccount",
    `--watch-cache=${String(watchCache)}`,
    `--shutdown-delay-duration=${shutdownDelaySeconds}s`,
    // Otherwise one open watch keeps a drained server alive for another minute.
    "--shutdown-watch-termination-grace-period=1s",
  ];
}

function etcdTlsFlags({ caFile, certFile, keyFile }: EtcdTls): string[] {
  return [`--etcd-cafile=${caFile}`, `--etcd-certfile=${certFile}`, `--etcd-keyfile=${keyFile}`];
}

/** The `default` namespace is made in the background, and can come after `/readyz` passes. */
async function isServing(request: ApiRequest): Promise<boolean> {
  for (const path of ["/readyz", "/api/v1/namespaces/default"]) {
    const { status } = await request("GET", path, undefined, { signal: AbortSignal.timeout(5000) });
    if (status !== 200) return false;
  }
  return true;
}

function certificateUser({ cert, key }: KeyPair) {
  return { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
}

function writeKubeconfig(dir: string, cluster: object, user: object): string {
  const file = join(dir, `kubeconfig-${randomUUID()}.yaml`);
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "lab", cluster }],
    users: [{ name: "lab", user }],
    contexts: [{ name: "lab", context: { cluster: "lab", user: "lab" } }],
    "current-context": "lab",
  };
  writeFileSync(file, stringify(kubeconfig), { mode: 0o600 });
  return file;
}

const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  rules: [{ level: "None", users: ["system:apiserver"] }, { level: "Metadata" }],
};

function writer(dir: string) {
  return async (name: string, content: string | Buffer) => {
    await writeFile(join(dir, name), content);
    return join(dir, name);
  };
}

type ApiServerKeys = Awaited<ReturnType<typeof writeKeys>>;

/** Writes what the replicas of one cluster share in `dir`, and gives the flags for it. */
async function writeKeys(dir: string, users: string[]) {
  const write = writer(dir);
  const authority = await createAuthority();
  const caFile = await write("ca.crt", authority.cert);
  const serving = await writeKeyPair(dir, "server", await authority.issueServer());
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = await write(
    "accounts.key",
    privateKey.export({ type: "sec1", format: "pem" }),
  );

  const adminToken = randomUUID();
  const tokens = Object.fromEntries(users.map((user) => [user, randomUUID()]));
  const tokenLines = [
    `${adminToken},admin,admin,system:masters`,
    ...Object.entries(tokens).map(([user, token]) => `${token},${user},${user}`),
  ];

  const flags = [
    `--cert-dir=${dir}`,
    `--tls-cert-file=${serving.certFile}`,
    `--tls-private-key-file=${serving.keyFile}`,
    `--client-ca-file=${caFile}`,
    `--token-auth-file=${await write("tokens.csv", tokenLines.join("\n"))}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
  ];
  return { authority, caFile, adminToken, tokens, flags };
}

/** Writes an audit policy in `dir`, and gives the flags that log by it there. */
async function auditFlags(dir: string): Promise<string[]> {
  const policyFile = await writer(dir)("audit-policy.json", JSON.stringify(auditPolicy));
  return [`--audit-policy-file=${policyFile}`, `--audit-log-path=${join(dir, AUDIT_LOG)}`];
}
