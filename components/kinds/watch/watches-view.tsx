import { Eye } from "lucide-react";
import { useParam } from "@/components/data/address/address";
import { useGroupLabel } from "@/components/data/address/use-labels";
import { useSelected, useShownState } from "@/components/data/stream/use-stream";
import { SearchField } from "@/components/ui/controls";
import { Missing, Split } from "@/components/ui/detail";
import { clusterSample, Empty, etcdSample } from "@/components/ui/empty";
import { withHeadings } from "@/components/ui/group-heading";
import { SourceList, type SourceRow } from "@/components/ui/source-list";
import { labelWords, ownerOf, routingLabels } from "@/lib/core/ownership";
import { kinds } from "@/lib/kinds";
import { assessWatch } from "@/lib/kinds/watch/assess";
import { groupByLabel } from "@/lib/model/labels";
import { capitalise, compareNames } from "@/lib/util/format";
import { search } from "@/lib/util/search";
import { WatchDetail } from "./watch-detail";

export function WatchesView() {
  const state = useShownState();
  const { watches } = state;
  const [{ watches: taken }, group] = [useSelected(), useGroupLabel()];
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
  const ownerOfWatch = (watch: string) => ownerOf(state, { watch });
  const listed = ordered
    .filter(({ id, target }) => taken.has(id) && matches(id, target, labelWords(ownerOfWatch(id))))
    .map((watch): SourceRow => {
      const { reading, reason, place } = assessWatch(watch, state);
      const [trail, resyncs] = [kinds.watches.strip(watch), watch.resyncTrail];
      return { id: watch.id, reading, reason: capitalise(reason), trail, resyncs, place };
    });
  const labelsOf = ({ id }: SourceRow) => routingLabels(ownerOfWatch(id));
  const rows =
    group === undefined ? listed : withHeadings(groupByLabel(listed, group, labelsOf, "value"));
  const selected = chosen ?? (ordered.find(({ id }) => taken.has(id)) ?? first).id;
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
