import { isIPv6 } from "node:net";
import { dirname } from "node:path";
import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { unusable } from "../api";
import {
  check,
  contextEntry,
  list,
  readCluster,
  readUser,
  scalar,
  type ClusterEntry,
  type Located,
  type UserEntry,
} from "./entries";
import { parseGoYaml } from "./go-yaml";
import { serverOf } from "./route";
import { TrackedFiles } from "./tracked-files";

/** An entry is checked only when it is used, so that a broken one does not take the others down. */
const named = list(z.looseObject({ name: scalar }).nullable());

const kubeconfigFile = z.object({
  "current-context": scalar,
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

export interface Context {
  name: string;
  cluster: Located<ClusterEntry>;
  user?: Located<UserEntry>;
  namespace?: string;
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
      for (const { name, [kind]: body } of parsed[`${kind}s`].filter((entry) => entry !== null)) {
        if (!merged[kind].has(name)) merged[kind].set(name, { file, body });
      }
    }
  }
  if (!found) throw unusable(`there is no kubeconfig at ${paths.join(" or ")}`);
  return merged;
}

/** As in client-go, a name that is left out is "", which an entry may have too. */
export function selectContext(config: Kubeconfig, name = config.currentContext ?? ""): Context {
  if (name === "" && !config.context.has(name)) {
    throw unusable("the kubeconfig has no current context: set context");
  }
  const context = lookUp(config, "context", name, (body, what) => check(contextEntry, body, what));
  if (context.cluster === "" && !config.cluster.has("")) {
    throw unusable(`context "${name}" names no cluster`);
  }
  const cluster = lookUp(config, "cluster", context.cluster, readCluster);
  // `kubectl proxy` takes no credentials, so its user need not exist.
  const needsUser = context.user !== "" && /^https:/i.test(serverOf(cluster));
  const hasUser = needsUser || config.user.has(context.user);
  return {
    name,
    cluster,
    user: hasUser ? lookUp(config, "user", context.user, readUser) : undefined,
    namespace: context.namespace || undefined,
  };
}

function lookUp<Entry>(
  config: Kubeconfig,
  kind: Kind,
  name: string,
  read: (body: unknown, what: string) => Entry,
): Located<Entry> {
  const entry = config[kind].get(name);
  if (entry)
    return { ...read(entry.body, `${kind} "${name}" in ${entry.file}`), dir: dirname(entry.file) };
  const names = [...config[kind].keys()];
  const nearest = names.length > 0 ? closest(name, names) : undefined;
  const hint = nearest && distance(name, nearest) <= 2 ? `. Did you mean "${nearest}"?` : "";
  throw unusable(`the kubeconfig has no ${kind} "${name}"${hint}`);
}

function parseYaml(content: string, file: string): unknown {
  const parsed = parseGoYaml(content);
  if (!("faultAt" in parsed)) return parsed.data;
  const where = parsed.faultAt ? ` at line ${parsed.faultAt}` : "";
  throw unusable(`kubeconfig ${file} is not valid YAML${where}`);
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
    cluster: { server, caFile: "ca.crt", skipTLSVerify: false, dir },
    user: { tokenFile: "token", dir },
  };
}
