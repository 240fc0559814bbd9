import { isIPv6 } from "node:net";
import { dirname } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { TrackedFiles } from "./tracked-files";
import { unusable } from "../api";

/** Go reads null and "" as a field that is not set. */
const text = z
  .string()
  .nullish()
  .transform((value) => (value === "" || value === null ? undefined : value));
const flag = z.boolean().nullish();
/** Hand-written files leave `name: 1` and `value: true` unquoted. */
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

function list<Item extends z.ZodType>(item: Item) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const clusterEntry = z.object({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": flag,
  "tls-server-name": text,
  "proxy-url": text,
  extensions: list(z.object({ name: text, extension: z.unknown().optional() })),
});
export type ClusterEntry = z.infer<typeof clusterEntry>;

const execEntry = z.object({
  apiVersion: z.string(),
  command: z.string().min(1),
  args: list(scalar),
  env: list(z.object({ name: z.string(), value: scalar.nullish() })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});
export type ExecEntry = z.infer<typeof execEntry>;

const userEntry = z.object({
  token: text,
  tokenFile: text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  username: text,
  password: text,
  as: text,
  "as-uid": text,
  "as-groups": list(z.string()),
  "as-user-extra": z.record(z.string(), z.array(z.string())).nullish(),
  exec: execEntry.nullish(),
  "auth-provider": z
    .object({ name: z.string(), config: z.object({ "id-token": text }).nullish() })
    .nullish(),
});
export type UserEntry = z.infer<typeof userEntry>;

const contextEntry = z.object({ cluster: scalar.nullish(), user: scalar.nullish() });

/** An entry is checked only when it is used, so that a broken one does not take the others down. */
const named = list(z.looseObject({ name: scalar.nullish() }));

const kubeconfigFile = z.object({
  "current-context": scalar.nullish(),
  clusters: named,
  users: named,
  contexts: named,
});

const KINDS = ["cluster", "user", "context"] as const;
type Kind = (typeof KINDS)[number];

/** Several files merged into one. Each entry remembers the file that its paths are relative to. */
interface Kubeconfig extends Record<Kind, Map<string, { file: string; body: unknown }>> {
  currentContext?: string;
}

export type Located<Entry> = Entry & { dir: string };

export interface Context {
  name: string;
  cluster: Located<ClusterEntry>;
  user?: Located<UserEntry>;
}

/** As in kubectl, a missing file is skipped, and the first to use a name wins. */
export async function readKubeconfig(
  paths: readonly string[],
  files = new TrackedFiles(),
): Promise<Kubeconfig> {
  const merged: Kubeconfig = { cluster: new Map(), user: new Map(), context: new Map() };
  let found = false;
  for (const file of paths) {
    const content = await files.readIfPresent(file, "kubeconfig");
    if (content === undefined) continue;
    found = true;
    const parsed = check(kubeconfigFile, parseYaml(content, file), `kubeconfig ${file}`);
    if (parsed["current-context"]) merged.currentContext ??= parsed["current-context"];
    for (const kind of KINDS) {
      for (const { name, [kind]: body } of parsed[`${kind}s`]) {
        if (name && !merged[kind].has(name)) merged[kind].set(name, { file, body });
      }
    }
  }
  if (!found) throw unusable(`there is no kubeconfig at ${paths.join(" or ")}`);
  return merged;
}

export function selectContext(config: Kubeconfig, name = config.currentContext): Context {
  if (name === undefined) throw unusable("the kubeconfig has no current context: set context");
  const context = lookUp(config, "context", name, contextEntry);
  if (!context.cluster) throw unusable(`context "${name}" names no cluster`);
  return {
    name,
    cluster: lookUp(config, "cluster", context.cluster, clusterEntry),
    user: context.user ? lookUp(config, "user", context.user, userEntry) : undefined,
  };
}

function lookUp<Entry>(config: Kubeconfig, kind: Kind, name: string, schema: z.ZodType<Entry>) {
  const entry = config[kind].get(name);
  if (!entry) throw unusable(`the kubeconfig has no ${kind} "${name}"`);
  const body = check(schema, entry.body, `${kind} "${name}" in ${entry.file}`);
  return { ...body, dir: dirname(entry.file) };
}

function check<Output>(schema: z.ZodType<Output>, data: unknown, what: string): Output {
  const result = schema.safeParse(data ?? {});
  if (result.success) return result.data;
  const key = result.error.issues[0]?.path.join(".");
  throw unusable(key ? `${what} has a missing or invalid ${key}` : `${what} is not a YAML map`);
}

/** The parser's own messages quote the lines around a fault, and those may hold a token. */
function parseYaml(content: string, file: string): unknown {
  const document = parseDocument(content, { merge: true, uniqueKeys: false, logLevel: "error" });
  const line = document.errors[0]?.linePos?.[0].line;
  const invalid = `kubeconfig ${file} is not valid YAML${line ? ` at line ${line}` : ""}`;
  if (document.errors.length > 0) throw unusable(invalid);
  try {
    return document.toJS();
  } catch {
    throw unusable(invalid);
  }
}

export const SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The pod's own service account, as the kubeconfig that would mean the same. */
export function inClusterContext(env: NodeJS.ProcessEnv, dir: string): Context {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port) {
    throw unusable(
      "inCluster is set outside a pod: KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is missing",
    );
  }
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    name: "in-cluster",
    cluster: { ...clusterEntry.parse({ server, "certificate-authority": "ca.crt" }), dir },
    user: { ...userEntry.parse({ tokenFile: "token" }), dir },
  };
}
