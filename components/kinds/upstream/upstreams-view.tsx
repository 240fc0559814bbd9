import { Network } from "lucide-react";
import { useState } from "react";
import { useChoice, useParam } from "@/components/data/address/address";
import { useScope } from "@/components/data/address/use-labels";
import { useAnswer, useAnswered, useCanAsk } from "@/components/data/stream/use-answer";
import { usePart } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { SearchField, Segmented } from "@/components/ui/controls";
import { deferred } from "@/components/ui/deferred";
import { Awaited, Missing, Split } from "@/components/ui/detail";
import { Empty, etcdSample, upstreamSample } from "@/components/ui/empty";
import { Unanswered } from "@/components/ui/unanswered";
import { LONGEST_SEARCH, nodeFilters, type NodeFilter } from "@/lib/protocol/page/asked";
import type { NodeList as Listed } from "@/lib/protocol/page/node-list";
import { formatNumber } from "@/lib/util/format";
import { FindingsBar, FindingsDetail } from "./findings-detail";
import { filterIn, NodeList } from "./node-list";

// It brings the chart library with it.
const NodeDetail = deferred(async () => (await import("./node-detail")).NodeDetail);
const ListedNodeDetail = deferred(async () => (await import("./node-detail")).ListedNodeDetail);

const filters: [NodeFilter, string][] = [
  ["all", "All"],
  ["down", "Down"],
  ["doubtful", "In doubt"],
  ["healthy", "Healthy"],
  ["unchecked", "Unchecked"],
];

export function UpstreamsView() {
  const q = useParam("q")?.slice(0, LONGEST_SEARCH) ?? "";
  const selected = useParam("node");
  const showsFindings = useParam("panel") === "findings";
  const hasMore = usePart("findings").size + usePart("gateways").size > 0;
  const [show, setShow] = useChoice("show", nodeFilters);
  const [from, setFrom] = useState(0);
  const [held, setHeld] = useState<string[]>();
  const params = { ...useScope(), q, show, from, held, reveal: selected };
  const list = useAnswered("nodeList", params, filterIn);
  const counts = list?.answer.counts;
  const hasNone = usePart("upstreams").size === 0;
  if (hasNone && !hasMore) return <NoUpstreams />;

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
                      {counts && formatNumber(counts[value])}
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
          {list ? (
            <NodeList list={list} selected={selected} onWindow={setFrom} onHold={setHeld} />
          ) : (
            <Unanswered what="this list" />
          )}
        </>
      }
      detail={
        selected === undefined ? (
          showsFindings && <FindingsDetail />
        ) : (
          <Selected key={selected} id={selected} list={list?.answer} />
        )
      }
    />
  );
}

function Selected({ id, list }: { id: string; list: Listed | undefined }) {
  const found = useAnswer("node", { key: id });
  const canAsk = useCanAsk();
  if (found) return <NodeDetail {...found} />;
  if (found === null) return <Missing what={`node ${id}`} list={{ view: "upstreams" }} />;
  const row = canAsk ? undefined : list?.rows.find((each) => each.id === id);
  if (row?.kind === "node") return <ListedNodeDetail node={row.node} />;
  return <Awaited what="this node" list={{ view: "upstreams" }} />;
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
