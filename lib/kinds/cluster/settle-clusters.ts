import type { StreamEvent } from "@/lib/core/events";
import { disagreement } from "./disagreement";
import type { Cluster } from "@/lib/core/state";
import type { Draft } from "@/lib/model/draft";

/** Follows each event, and brings up to date what a cluster takes from its verdict and its watches. */
export function settleClusters(draft: Draft, event: StreamEvent): void {
  for (const cluster of touchedBy(event, draft)) settleCluster(draft, cluster, event.at);
}

export function settleCluster(draft: Draft, { name, nodes, karmada }: Cluster, at: string): void {
  if (nodes ?? karmada) draft.clusters.update(name, (cluster) => settled(cluster, draft, at));
}

function touchedBy(event: StreamEvent, { clusters }: Draft): Cluster[] {
  switch (event.type) {
    case "watch.added":
    case "watch.status":
    case "watch.removed":
      return [...clusters.rows.values()].filter(({ nodes, karmada }) =>
        [nodes?.watch, karmada?.watch].includes(event.watch),
      );
    case "cluster.configured":
    case "cluster.observed":
    case "cluster.stale":
    case "cluster.nodes":
    case "cluster.karmada":
      return [clusters.get(event.cluster) ?? []].flat();
    default:
      return [];
  }
}

function settled(cluster: Cluster, { watches }: Draft, at: string): Partial<Cluster> {
  const isStale = ({ watch }: { watch: string }) => watches.get(watch)?.status !== "live";
  const { karmada } = cluster;
  const nodes = cluster.nodes && { ...cluster.nodes, stale: isStale(cluster.nodes) };
  if (!karmada) return { nodes };

  const stale = isStale(karmada);
  const differs = stale || cluster.stale ? undefined : disagreement(karmada, cluster);
  return {
    nodes,
    karmada: {
      ...karmada,
      stale,
      staleSince: stale ? (karmada.staleSince ?? at) : undefined,
      disagreement: differs,
    },
    stale: karmada.probed ? cluster.stale : stale,
  };
}
