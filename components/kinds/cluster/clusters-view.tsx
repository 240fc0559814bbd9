import { Boxes } from "lucide-react";
import { useParam } from "@/components/data/address/address";
import { useGroupLabel } from "@/components/data/address/use-labels";
import { useAnswer } from "@/components/data/stream/use-answer";
import { useSelected, useShownState } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { SearchField } from "@/components/ui/controls";
import { Missing, Split } from "@/components/ui/detail";
import { clusterSample, Empty } from "@/components/ui/empty";
import { withHeadings } from "@/components/ui/group-heading";
import { Unanswered } from "@/components/ui/unanswered";
import { labelWords, ownerOfRow, routingLabels } from "@/lib/core/ownership";
import { groupByLabel } from "@/lib/model/labels";
import type { WholeBrief } from "@/lib/protocol/page/questions";
import { search } from "@/lib/util/search";
import { ClusterDetail } from "./cluster-detail";
import { EtcdDetail } from "./etcd-detail";
import { FleetSummary, FleetTable, versionOf, type FleetRow } from "./fleet-table";

/** The clusters, and each etcd that backs none of them. */
export function ClustersView() {
  const state = useShownState();
  const taken = useSelected();
  const group = useGroupLabel();
  const fleet = useAnswer("fleet", {});
  const matches = search(useParam("q") ?? "");
  const [cluster, etcd] = [useParam("cluster"), useParam("etcd")];
  const chosen = cluster ?? (etcd === undefined ? undefined : `etcd ${etcd}`);
  if (!fleet && state.clusters.size + state.etcds.size > 0) {
    return (
      <>
        <h1 className="sr-only">Clusters</h1>
        <Unanswered what="the clusters" />
      </>
    );
  }
  if (!fleet?.length) {
    return (
      <Empty Icon={Boxes} title="No clusters" config={clusterSample}>
        <h1 className="sr-only">Clusters</h1>
        Give each cluster a name and a kubeconfig, and Watchglass probes its API server.
      </Empty>
    );
  }

  const listed = fleet.flatMap((whole): FleetRow[] => {
    const { table, key } = whole;
    const id = idOf(whole);
    const row = table === "clusters" ? state.clusters.get(key) : undefined;
    const isPart = !row && state.etcds.get(key)?.backs.some((name) => taken.clusters.has(name));
    if (!taken[table].has(key) || (isPart && id !== chosen)) return [];
    const labels = labelWords(ownerOfRow(state, table, key));
    return matches(id, row?.server, row && versionOf(row), labels) ? [{ id, whole, labels }] : [];
  });
  const labelsOf = ({ whole }: FleetRow) =>
    routingLabels(ownerOfRow(state, whole.table, whole.key));
  const rows =
    group === undefined ? listed : withHeadings(groupByLabel(listed, group, labelsOf, "first"));
  const whole = fleet.find((each) => idOf(each) === chosen);
  return (
    <Split
      title="Clusters"
      wide={chosen === undefined ? "list" : "detail"}
      chosen={chosen !== undefined}
      toolbar={
        <>
          <SearchField label="Search clusters" className="flex-1 basis-44 @3xl:max-w-72" />
          <FleetSummary rows={listed} className="px-1" />
          <div className="ml-auto flex @max-4xl:hidden">
            <RangePicker />
          </div>
        </>
      }
      list={<FleetTable rows={rows} selected={chosen} />}
      detail={
        chosen !== undefined &&
        (whole ? (
          <Details key={chosen} whole={whole} />
        ) : (
          <Missing
            what={cluster === undefined ? chosen : `cluster ${chosen}`}
            list={{ view: "clusters" }}
          />
        ))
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
