import { Boxes } from "lucide-react";
import { useState } from "react";
import { ownerOfRow } from "@/lib/core/ownership";
import { formatLabels } from "@/lib/model/labels";
import { useParam } from "@/components/data/address/address";
import { useAnswer } from "@/components/data/stream/use-answer";
import { useShownState } from "@/components/data/stream/use-stream";
import { SearchField } from "@/components/ui/controls";
import { Missing, Split } from "@/components/ui/detail";
import { clusterSample, Empty } from "@/components/ui/empty";
import { SourceList, type SourceRow } from "@/components/ui/source-list";
import type { State } from "@/lib/core/state";
import { kinds } from "@/lib/kinds";
import type { WholeBrief } from "@/lib/protocol/page/questions";
import { capitalise } from "@/lib/util/format";
import { search } from "@/lib/util/search";
import { ClusterDetail } from "./cluster-detail";
import { EtcdDetail } from "./etcd-detail";

/** The clusters, and each etcd that backs none of them. */
export function ClustersView() {
  const state = useShownState();
  const fleet = useAnswer("fleet", {}) ?? [];
  const query = useParam("q") ?? "";
  const [cluster, etcd] = [useParam("cluster"), useParam("etcd")];
  const chosen = cluster ?? (etcd === undefined ? undefined : `etcd ${etcd}`);
  const listed = fleet.filter(
    (whole) =>
      whole.table === "clusters" ||
      idOf(whole) === chosen ||
      !state.etcds.get(whole.key)?.backs.some((name) => state.clusters.has(name)),
  );
  // The details stay with what was worst when the view opened.
  const [opened] = useState(() => listed[0] && idOf(listed[0]));
  const first = listed.find((whole) => idOf(whole) === opened) ?? listed[0];
  if (!first) {
    return (
      <Empty Icon={Boxes} title="No clusters" config={clusterSample}>
        <h1 className="sr-only">Clusters</h1>
        Give each cluster a name and a kubeconfig, and Watchglass probes its API server.
      </Empty>
    );
  }

  const matches = search(query);
  const rows = listed
    .filter((whole) =>
      matches(
        idOf(whole),
        state.clusters.get(whole.key)?.server,
        formatLabels(ownerOfRow(state, whole.table, whole.key).labels),
      ),
    )
    .map((whole) => toRow(whole, state));
  const selected = chosen ?? idOf(first);
  const whole = fleet.find((each) => idOf(each) === selected);
  const what = cluster === undefined ? selected : `cluster ${selected}`;
  return (
    <Split
      title="Clusters"
      wide="detail"
      chosen={chosen !== undefined}
      toolbar={<SearchField label="Search clusters" className="flex-1" />}
      list={<SourceList what="cluster" rows={rows} selected={selected} query={query} />}
      detail={
        whole ? (
          <Details key={selected} whole={whole} />
        ) : (
          <Missing what={what} list={{ view: "clusters" }} />
        )
      }
    />
  );
}

function Details({ whole }: { whole: WholeBrief }) {
  const { clusters, etcds } = useShownState();
  const [cluster, etcd] = [clusters.get(whole.key), etcds.get(whole.key)];
  if (whole.table === "etcds") return etcd && <EtcdDetail etcd={etcd} whole={whole} />;
  return cluster && <ClusterDetail cluster={cluster} whole={whole} />;
}

/** No cluster's name has a space in it. */
function idOf({ table, key }: WholeBrief): string {
  return table === "etcds" ? `etcd ${key}` : key;
}

function toRow(whole: WholeBrief, { clusters, etcds }: State): SourceRow {
  const { table, key, reading, reason, place } = whole;
  const cluster = table === "clusters" && clusters.get(key);
  const trail = cluster ? kinds.clusters.strip(cluster) : (etcds.get(key)?.strip ?? []);
  return { id: idOf(whole), reading, reason: capitalise(reason), trail, place };
}
