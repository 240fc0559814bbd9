import { dirname } from "node:path";
import { parseDocument } from "yaml";
import type { z } from "zod";
import {
  clusterEntry,
  contextEntry,
  kubeconfigFile,
  userEntry,
  type ClusterEntry,
  type UserEntry,
} from "./kubeconfig-schema";
import { TrackedFiles } from "./tracked-files";
import { unusable } from "./unusable";

const KINDS = ["cluster", "user", "context"] as const;
type Kind = (typeof KINDS)[number];

/** Several files merged into one. Each entry remembers the file that its paths are relative to. */
export interface Kubeconfig extends Record<Kind, Map<string, { file: string; body: unknown }>> {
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
