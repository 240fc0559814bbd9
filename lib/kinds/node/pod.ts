import { z } from "zod";
import { problemId, type ObjectRef } from "@/lib/model/assessment";
import { formatList, formatNumber, formatSome } from "@/lib/util/format";
import { objectId } from "../object/object";

/** The pod that has an upstream node's address. */
const pod = z.strictObject({
  cluster: z.string(),
  /** NAMESPACE/NAME. */
  key: z.string(),
  /** The watch on pods that has it. Absent when only an EndpointSlice names it. */
  watch: z.string().optional(),
  /** Its workloads, nearest first, or else the Service that lists it. */
  owners: z.array(z.strictObject({ kind: z.string(), key: z.string() })),
  /** The cluster node that it runs on. */
  node: z.string().optional(),
});
export type Pod = z.infer<typeof pod>;

/** What is behind an address: a pod, or the clusters that each have one with it. */
export const behind = { pod: pod.optional(), ambiguous: z.array(z.string()).optional() };

export function objectsOfPod({ cluster: source, key, owners, node }: Pod): ObjectRef[] {
  const keys = [...owners.toReversed().map((owner) => owner.key), key, node];
  return keys.flatMap((each) => (each === undefined ? [] : { source, key: each }));
}

/** The problems that would explain a pod that does not answer, from the furthest cause. */
export function causesOfPod({ cluster, key, owners, node }: Pod): string[] {
  const unhealthy = (id: string) => problemId("object_unhealthy", id);
  const workloads = owners.toReversed().map((owner) => objectId({ cluster, ...owner }));
  return [
    ...(node === undefined
      ? []
      : [problemId("kube_node_not_ready", objectId({ cluster, kind: "Node", key: node }))]),
    ...workloads.flatMap((id) => [unhealthy(`${id}/pods`), unhealthy(id)]),
    unhealthy(objectId({ cluster, kind: "Pod", key })),
  ];
}

/** "pods of shop/web on n4", or "pod shop/web-1 on n4". */
export function describePods(pods: readonly Pod[]): string {
  const unique = (names: (string | undefined)[]) => [
    ...new Set(names.filter((name) => name !== undefined)),
  ];
  const workloads = unique(pods.map(({ owners, key }) => owners.at(-1)?.key ?? key));
  const nodes = unique(pods.map(({ node }) => node));
  const what = pods.length === 1 ? `pod ${pods[0]?.key ?? ""}` : `pods of ${formatSome(workloads)}`;
  if (nodes.length === 0) return what;
  return `${what} on ${nodes.length > 3 ? `${formatNumber(nodes.length)} cluster nodes` : formatList(nodes)}`;
}
