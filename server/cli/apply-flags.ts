import { delimiter } from "node:path";
import { readKubeconfig } from "../sources/kubernetes/credentials/kubeconfig";
import { Refused } from "../sources/watch/source";
import type { ConfigProblem } from "../config/config-error";
import { EXPOSED_RULE } from "../config/config-schema";
import { isRecord, startsWith, type DataPath } from "../config/data-path";
import { toggle } from "../config/fields";
import { resolvePath, type Surroundings } from "../config/paths";

/** Flags as they were typed. They are validated with the config that they go into. */
export interface Flags {
  config?: string;
  etcd?: string;
  prefix?: string;
  kubeconfig?: string;
  host?: string;
  port?: string;
  dataDir?: string;
  basePath?: string;
}

const EXAMPLES = {
  "--etcd": "http://127.0.0.1:2379,http://127.0.0.1:22379",
  "--prefix": "/apisix --etcd http://127.0.0.1:2379",
  "--kubeconfig": "~/.kube/config",
  "--host": "127.0.0.1",
  "--port": "4680",
  "--data-dir": "./data",
  "--base-path": "/tools/watchglass",
};
type FlagName = keyof typeof EXAMPLES;

const DEFAULT_WATCHES = [{ resource: "nodes" }, { resource: "deployments.apps" }];

/** Config data with flags laid over it, which remembers what came from which flag. */
class Overlay {
  readonly problems: ConfigProblem[] = [];
  private readonly origins: { flag: FlagName; path: DataPath }[] = [];

  constructor(public data: unknown) {}

  set(flag: FlagName, path: DataPath, value: unknown): void {
    if (value === undefined) return;
    this.data = withValue(this.data, path, value);
    this.origins.push({ flag, path });
  }

  list(section: string): unknown[] {
    const items = isRecord(this.data) ? this.data[section] : undefined;
    return Array.isArray(items) ? items : [];
  }

  complain(flag: FlagName, rule: string): void {
    this.problems.push({ flag, path: [], rule, example: `${flag} ${EXAMPLES[flag]}` });
  }

  /** The problem as a flag's, if a flag set the value that it is about. */
  blame(problem: ConfigProblem): ConfigProblem | undefined {
    const flag = this.origins.findLast(({ path }) => startsWith(problem.path, path))?.flag;
    if (!flag) return undefined;
    const example = problem.rule === EXPOSED_RULE ? problem.example : `${flag} ${EXAMPLES[flag]}`;
    return { ...problem, flag, example };
  }
}

/** Paths in flags are relative to `cwd.dir`, and not to the config file. */
export async function applyFlags(data: unknown, flags: Flags, cwd: Surroundings): Promise<Overlay> {
  const overlay = new Overlay(data);
  overlay.set("--host", ["server", "host"], flags.host);
  overlay.set("--port", ["server", "port"], flags.port);
  overlay.set("--base-path", ["server", "basePath"], flags.basePath);
  overlay.set("--data-dir", ["history", "dir"], flags.dataDir && resolvePath(flags.dataDir, cwd));
  applyEtcd(overlay, flags);
  if (flags.kubeconfig !== undefined) await applyKubeconfig(overlay, flags.kubeconfig, cwd);
  return overlay;
}

function applyEtcd(overlay: Overlay, { etcd, prefix }: Flags): void {
  if (etcd === undefined && prefix === undefined) return;
  const sources = overlay.list("etcd").length;
  if (sources > 1) {
    const rule = `cannot tell which of the config's ${sources} etcd sources to change: edit the file`;
    overlay.complain(etcd === undefined ? "--prefix" : "--etcd", rule);
  } else if (sources === 0 && etcd === undefined) {
    overlay.complain("--prefix", "needs --etcd, or a config with one etcd source");
  } else {
    if (sources === 0) overlay.set("--etcd", ["etcd", 0, "name"], "etcd");
    overlay.set("--etcd", ["etcd", 0, "endpoints"], etcd);
    overlay.set("--prefix", ["etcd", 0, "prefix"], prefix);
  }
}

async function applyKubeconfig(overlay: Overlay, list: string, cwd: Surroundings): Promise<void> {
  const flag = "--kubeconfig";
  const kubeconfig = list
    .split(delimiter)
    .filter(Boolean)
    .map((file) => resolvePath(file, cwd));
  const contexts = await contextsIn(kubeconfig);
  if (typeof contexts === "string") {
    overlay.complain(flag, contexts);
    return;
  }

  const clusters = overlay.list("clusters");
  const outside = clusters.flatMap((cluster, index) =>
    isRecord(cluster) && !toggle.safeParse(cluster.inCluster).data ? [index] : [],
  );
  for (const index of outside) overlay.set(flag, ["clusters", index, "kubeconfig"], kubeconfig);
  if (outside.length > 0) return;
  contexts.forEach((name, index) => {
    const cluster = { name, kubeconfig, context: name, watch: DEFAULT_WATCHES };
    overlay.set(flag, ["clusters", clusters.length + index], cluster);
  });
}

/** The names of the contexts, or why there are none. */
async function contextsIn(kubeconfig: string[]): Promise<string[] | string> {
  if (kubeconfig.length === 0) return "must not be empty";
  try {
    const names = [...(await readKubeconfig(kubeconfig)).context.keys()].filter(Boolean);
    return names.length > 0 ? names : "the kubeconfig has no contexts";
  } catch (error) {
    if (error instanceof Refused) return error.message;
    throw error;
  }
}

/** A section of the wrong type stays as it is, so that its mistake is still reported. */
function withValue(data: unknown, [step, ...rest]: DataPath, value: unknown): unknown {
  if (step === undefined) return value;
  const parent = data ?? (typeof step === "number" ? [] : {});
  if (typeof step === "number" && Array.isArray(parent)) {
    return parent.toSpliced(step, 1, withValue(parent[step], rest, value));
  }
  if (typeof step === "string" && isRecord(parent)) {
    return { ...parent, [step]: withValue(parent[step], rest, value) };
  }
  return parent;
}
