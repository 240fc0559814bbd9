import { Boxes } from "lucide-react";
import { capitalise, compareNames } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { assessCluster } from "@/lib/kinds/cluster/read-cluster";
import { clusterTrail } from "@/lib/timeline/trails";
import { search } from "@/lib/util/search";
import type { Cluster, Watch } from "@/lib/core/state";
import { useParam } from "@/components/data/address/use-url";
import { useClock, usePart } from "@/components/data/stream/use-stream";
import { clusterSample } from "@/components/ui/config-samples";
import { Missing } from "@/components/ui/detail";
import { Empty } from "@/components/ui/empty";
import { SearchField } from "@/components/ui/search-field";
import { SourceList, type SourceRow } from "@/components/ui/source-list";
import { Split } from "@/components/ui/split";
import { ClusterDetail } from "./cluster-detail";

export function ClustersView() {
  const clusters = usePart("clusters");
  const watchesOf = groupBy(usePart("watches").values(), (watch) => watch.cluster);
  const { asOf } = useClock();
  const query = useParam("q") ?? "";
  const chosen = useParam("cluster");
  const ordered = [...clusters.values()].sort((a, b) => compareNames(a.name, b.name));
  const [first] = ordered;
  if (!first) {
    return (
      <Empty Icon={Boxes} title="No clusters" config={clusterSample}>
        <h1 className="sr-only">Clusters</h1>
        Give each cluster a name and a kubeconfig, and Watchglass probes its API server.
      </Empty>
    );
  }

  const matches = search(query);
  const rows = ordered
    .filter(({ name, server }) => matches(name, server))
    .map((cluster) => toRow(cluster, watchesOf.get(cluster.name) ?? [], asOf));
  const selected = chosen ?? first.name;
  const cluster = clusters.get(selected);

  return (
    <Split
      title="Clusters"
      wide="detail"
      chosen={chosen !== undefined}
      toolbar={<SearchField label="Search clusters" className="flex-1" />}
      list={<SourceList what="cluster" rows={rows} selected={selected} query={query} />}
      detail={
        cluster ? (
          <ClusterDetail key={selected} cluster={cluster} watches={watchesOf.get(selected) ?? []} />
        ) : (
          <Missing what={`cluster ${selected}`} list={{ view: "clusters" }} />
        )
      }
    />
  );
}

function toRow(cluster: Cluster, watches: Watch[], now: number): SourceRow {
  const { reading, reason, others } = assessCluster(cluster, watches, now);
  return {
    id: cluster.name,
    reading,
    reason: [reason, ...others.map((other) => other.reason)].map(capitalise).join(" · "),
    trail: clusterTrail(cluster),
    place: { view: "clusters", cluster: cluster.name },
  };
}
