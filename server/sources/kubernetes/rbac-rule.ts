import type { Selection } from "./kube-source";

/** The least that allows a selection: "a Role in shop: { apiGroups: [apps], ... }". */
export function rbacRule(
  { group, plural }: { group: string; plural: string },
  { namespace, name }: Pick<Selection, "namespace" | "name">,
  verbs: string[],
): string {
  const names = name ? `, resourceNames: [${JSON.stringify(name)}]` : "";
  const role = namespace ? `a Role in ${namespace}` : "a ClusterRole";
  const rule = `apiGroups: [${group || '""'}], resources: [${plural}]${names}, verbs: [${verbs.join(", ")}]`;
  return `${role}: { ${rule} }`;
}
