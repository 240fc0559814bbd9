import { z } from "zod";
import { takeLabels } from "@/lib/model/labels";
import { readiness, type KarmadaView } from "@/lib/kinds/cluster/cluster";
import { count } from "@/lib/model/fields";
import { lenient } from "@/server/util/parse";
import type { KubeObject, Selection } from "../kubernetes/kube-source";

export const MEMBERS: Selection = { resource: "clusters.cluster.karmada.io" };

const MAX_TEXT = 500;

function listOf<Item>(item: z.ZodType<Item>) {
  return z
    .array(lenient(item))
    .catch([])
    .transform((items) => items.filter((each) => each !== undefined));
}

const filled = z.string().min(1);
const shown = filled.transform((text) => text.slice(0, MAX_TEXT));

const condition = z.object({
  type: z.literal("Ready"),
  status: readiness.catch("Unknown"),
  reason: lenient(shown),
  message: lenient(shown),
  lastTransitionTime: lenient(z.iso.datetime({ offset: true })),
});

/** The allow-list of a Cluster object. */
const clusterObject = z.object({
  metadata: lenient(z.object({ labels: z.unknown() })),
  spec: lenient(
    z.object({
      syncMode: lenient(shown),
      apiEndpoint: lenient(filled),
      secretRef: lenient(z.object({ namespace: filled, name: filled })),
      insecureSkipTLSVerification: lenient(z.boolean()),
      proxyURL: lenient(filled),
      taints: listOf(z.object({ key: shown, value: lenient(shown), effect: shown })),
    }),
  ),
  status: lenient(
    z.object({
      conditions: listOf(condition),
      kubernetesVersion: lenient(shown),
      nodeSummary: lenient(z.object({ totalNum: count, readyNum: count.default(0) })),
    }),
  ),
});

/** How a member is reached. `proxy` may hold a password. */
export interface MemberAccess {
  endpoint: string;
  secret: { namespace: string; name: string };
  insecure: boolean;
  proxy?: string;
}

export interface Member {
  /** Absent when the hub has no address or no credentials for it. */
  access?: MemberAccess;
  view: Omit<KarmadaView, "hub" | "watch">;
}

export function readMember(object: KubeObject, labelsFrom: readonly string[] = []): Member {
  const { metadata, spec, status } = clusterObject.parse(object);
  const access =
    spec?.apiEndpoint && spec.secretRef
      ? {
          endpoint: spec.apiEndpoint,
          secret: spec.secretRef,
          insecure: spec.insecureSkipTLSVerification ?? false,
          proxy: spec.proxyURL,
        }
      : undefined;
  const { conditions: [ready] = [], nodeSummary, kubernetesVersion } = status ?? {};
  const view = {
    syncMode: spec?.syncMode,
    labels: takeLabels(metadata?.labels, labelsFrom),
    probed: access !== undefined,
    ready: ready && {
      status: ready.status,
      reason: ready.reason,
      message: ready.message && withoutUserInfo(ready.message),
      since: ready.lastTransitionTime,
    },
    taints: spec?.taints ?? [],
    kubernetesVersion,
    nodes: nodeSummary && { ready: nodeSummary.readyNum, total: nodeSummary.totalNum },
  };
  return { access, view };
}

/** Karmada puts Go's errors in the message, and those quote a `proxyURL` that they cannot parse. */
function withoutUserInfo(message: string): string {
  return message.replace(/\/\/\S*@/g, "//");
}
