import { Boxes } from "lucide-react";
import { useParam } from "@/components/data/address/address";
import { usePart } from "@/components/data/stream/use-stream";
import { SearchField } from "@/components/ui/controls";
import { Missing, Split } from "@/components/ui/detail";
import { clusterSample, Empty } from "@/components/ui/empty";
import { SourceList, type SourceRow } from "@/components/ui/source-list";
import { kinds } from "@/lib/kinds";
import { assessCluster } from "@/lib/kinds/cluster/assess";
import type { Cluster } from "@/lib/kinds/cluster/cluster";
import { capitalise, compareNames } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { search } from "@/lib/util/search";
import { ClusterDetail } from "./cluster-detail";

export function ClustersView() {
  const clusters = usePart("clusters");
  const watchesOf = groupBy(usePart("watches").values(), (watch) => watch.cluster);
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
  const rows = ordered.filter(({ name, server }) => matches(name, server)).map(toRow);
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

function toRow(cluster: Cluster): SourceRow {
  const { reading, reason, others } = assessCluster(cluster);
  return {
    id: cluster.name,
    reading,
    reason: [reason, ...others.map((other) => other.reason)].map(capitalise).join(" · "),
    trail: kinds.clusters.strip(cluster),
    place: { view: "clusters", cluster: cluster.name },
  };
}
