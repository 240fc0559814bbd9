import { Eye } from "lucide-react";
import { useParam } from "@/components/data/address/address";
import { useGroupLabel, useSelector } from "@/components/data/address/use-labels";
import { useShownState } from "@/components/data/stream/use-stream";
import { SearchField } from "@/components/ui/controls";
import { Missing, Split } from "@/components/ui/detail";
import { clusterSample, Empty, etcdSample } from "@/components/ui/empty";
import { SourceList } from "@/components/ui/source-list";
import { listWatches } from "./list-watches";
import { WatchDetail } from "./watch-detail";

export function WatchesView() {
  const state = useShownState();
  const { watches } = state;
  const [selector, group] = [useSelector(), useGroupLabel()];
  const query = useParam("q") ?? "";
  const chosen = useParam("watch");
  const { rows, first } = listWatches(state, { selector, group, query });
  if (first === undefined) {
    return (
      <Empty Icon={Eye} title="No watches" config={`${etcdSample}\n${clusterSample}`}>
        <h1 className="sr-only">Watches</h1>
        Each etcd in the config is a watch, and so is each resource listed under a cluster.
      </Empty>
    );
  }

  const selected = chosen ?? first;
  const watch = watches.get(selected);

  return (
    <Split
      title="Watches"
      wide="detail"
      chosen={chosen !== undefined}
      toolbar={<SearchField label="Search watches" className="flex-1" />}
      list={<SourceList what="watch" rows={rows} selected={selected} />}
      detail={
        watch ? (
          <WatchDetail key={watch.id} watch={watch} />
        ) : (
          <Missing what={`watch ${selected}`} list={{ view: "watches" }} />
        )
      }
    />
  );
}
