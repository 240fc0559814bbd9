import { plural } from "@/lib/util/format";
import type { KubeApi } from "@/server/sources/kubernetes/api";
import { discover, type Resource } from "@/server/sources/kubernetes/discover";
import {
  KubeSource,
  type KubeObject,
  type Selection,
} from "@/server/sources/kubernetes/kube-source";
import type { Item } from "@/server/sources/watch/source";
import { failure, type Result } from "./outcome";
import { tryWatch } from "./try-watch";

const ANSWER_MS = 8000;
const DISCOVERY_RULE =
  "missing rule in a ClusterRole: { nonResourceURLs: [/api, /api/*, /apis, /apis/*], verbs: [get] }";

/** Discovers, lists and watches. RBAC allows each of the three by itself. */
export async function trySelection(
  api: KubeApi,
  selection: Selection,
  signal: AbortSignal,
  onListed?: (items: Item<KubeObject>[]) => void,
): Promise<Result> {
  let needed = DISCOVERY_RULE;
  try {
    const resource = await discover(api, selection.resource, { signal, patienceMs: ANSWER_MS });
    const source = new KubeSource(api, selection);
    needed = missingRule(resource, selection, ["list", "watch"]);
    const { cursor, items } = await source.list(signal);
    onListed?.(items);
    needed = missingRule(resource, selection, ["watch"]);
    await tryWatch(source, cursor, signal);
    return { detail: `listed and watched ${plural(items.length, "object")}` };
  } catch (error) {
    return failure(error, needed);
  }
}

export function missingRule(
  { root, plural: resource, namespaced }: Omit<Resource, "kind">,
  { namespace, name }: Pick<Selection, "namespace" | "name">,
  verbs: string[],
): string {
  const group = /^\/apis\/([^/]+)/.exec(root)?.[1] ?? '""';
  const names = name ? `, resourceNames: [${JSON.stringify(name)}]` : "";
  const role = namespaced && namespace ? `a Role in ${namespace}` : "a ClusterRole";
  const rule = `apiGroups: [${group}], resources: [${resource}]${names}, verbs: [${verbs.join(", ")}]`;
  return `missing rule in ${role}: { ${rule} }`;
}
