import { Eye } from "lucide-react";
import { capitalise, compareNames } from "@/lib/util/format";
import { readWatch, watchReason } from "@/lib/kinds/watch/read-watch";
import { watchTrail } from "@/lib/timeline/trails";
import { search } from "@/lib/util/search";
import { useParam } from "@/components/data/address/use-url";
import { useClock, usePart } from "@/components/data/stream/use-stream";
import { clusterSample, etcdSample } from "@/components/ui/config-samples";
import { Missing } from "@/components/ui/detail";
import { Empty } from "@/components/ui/empty";
import { SearchField } from "@/components/ui/search-field";
import { SourceList, type SourceRow } from "@/components/ui/source-list";
import { Split } from "@/components/ui/split";
import { WatchDetail } from "./watch-detail";

export function WatchesView() {
  const watches = usePart("watches");
  const { asOf } = useClock();
  const query = useParam("q") ?? "";
  const chosen = useParam("watch");
  const ordered = [...watches.values()].sort(
    (a, b) => compareNames(a.kind, b.kind) || compareNames(a.id, b.id),
  );
  const [first] = ordered;
  if (!first) {
    return (
      <Empty Icon={Eye} title="No watches" config={`${etcdSample}\n${clusterSample}`}>
        <h1 className="sr-only">Watches</h1>
        Each etcd in the config is a watch, and so is each resource listed under a cluster.
      </Empty>
    );
  }

  const matches = search(query);
  const rows = ordered
    .filter(({ id, target }) => matches(id, target))
    .map((watch): SourceRow => ({
      id: watch.id,
      reading: readWatch(watch, asOf),
      reason: capitalise(watchReason(watch, asOf)),
      trail: watchTrail(watch, asOf),
      resyncs: watch.resyncTrail,
      place: { view: "watches", watch: watch.id },
    }));
  const selected = chosen ?? first.id;
  const watch = watches.get(selected);

  return (
    <Split
      title="Watches"
      wide="detail"
      chosen={chosen !== undefined}
      toolbar={<SearchField label="Search watches" className="flex-1" />}
      list={<SourceList what="watch" rows={rows} selected={selected} query={query} />}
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
