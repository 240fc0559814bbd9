import { Network } from "lucide-react";
import { useMemo } from "react";
import { useChoice, useParam } from "@/components/data/address/address";
import { useFilterKey, useGroupLabel, useSelector } from "@/components/data/address/use-labels";
import { usePart, useShownState } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { SearchField, Segmented } from "@/components/ui/controls";
import { deferred } from "@/components/ui/deferred";
import { Missing, Split } from "@/components/ui/detail";
import { Empty, etcdSample, upstreamSample } from "@/components/ui/empty";
import { formatNumber } from "@/lib/util/format";
import { FindingsBar, FindingsDetail } from "./findings-detail";
import { NodeList } from "./node-list";
import { inListOrder, upstreamRows, type NodeFilter } from "./upstream-rows";

// It brings the chart library with it.
const NodeDetail = deferred(async () => (await import("./node-detail")).NodeDetail);

const filters: [NodeFilter, string][] = [
  ["all", "All"],
  ["down", "Down"],
  ["doubtful", "In doubt"],
  ["healthy", "Healthy"],
  ["unchecked", "Unchecked"],
];

export function UpstreamsView() {
  const state = useShownState();
  const { upstreams } = state;
  const [selector, group, filter] = [useSelector(), useGroupLabel(), useFilterKey()];
  const query = useParam("q") ?? "";
  const selected = useParam("node");
  const showsFindings = useParam("panel") === "findings";
  const hasMore = usePart("findings").size + usePart("gateways").size > 0;
  const [show, setShow] = useChoice("show", ["all", "down", "doubtful", "healthy", "unchecked"]);
  const ordered = useMemo(() => inListOrder(upstreams), [upstreams]);
  const { rows, counts } = useMemo(
    () => upstreamRows(ordered, state, { query, show, selector, group }),
    [ordered, state, query, show, selector, group],
  );
  if (upstreams.size === 0 && !hasMore) return <NoUpstreams />;

  return (
    <Split
      title="Upstreams"
      wide="list"
      chosen={selected !== undefined || showsFindings}
      toolbar={
        <>
          <SearchField label="Search nodes and routes" className="flex-1 basis-44 @3xl:max-w-72" />
          <div className="max-w-full overflow-x-auto">
            <Segmented
              label="Show"
              value={show}
              onChange={setShow}
              options={filters.map(([value, name]) => ({
                value,
                label: (
                  <>
                    {name}{" "}
                    <span className="font-normal text-muted @max-md:hidden">
                      {formatNumber(counts[value])}
                    </span>
                  </>
                ),
              }))}
            />
          </div>
          <div className="ml-auto flex @max-4xl:hidden">
            <RangePicker />
          </div>
        </>
      }
      list={
        <>
          <FindingsBar />
          <NodeList rows={rows} selected={selected} filter={`${show} ${filter}`} />
        </>
      }
      detail={
        selected === undefined ? (
          showsFindings && <FindingsDetail />
        ) : (
          <Selected key={selected} id={selected} />
        )
      }
    />
  );
}

function Selected({ id }: { id: string }) {
  const node = usePart("nodes").get(id);
  const upstream = usePart("upstreams").get(node?.upstream ?? "");
  if (!node || !upstream) return <Missing what={`node ${id}`} list={{ view: "upstreams" }} />;
  return <NodeDetail node={node} upstream={upstream} />;
}

function NoUpstreams() {
  const unread = [...usePart("watches").values()].find(
    (watch) => watch.kind !== "kubernetes" && watch.status !== "live",
  );
  return (
    <Empty Icon={Network} title="No upstreams" config={`${etcdSample}\n${upstreamSample}`}>
      <h1 className="sr-only">Upstreams</h1>
      {unread && `The watch ${unread.id} is not live, so its upstreams may be missing here. `}
      Read them from APISIX’s etcd, or list them in the config.
    </Empty>
  );
}
