import { memo } from "react";
import { usePart } from "@/components/data/stream/use-stream";
import { Strip } from "@/components/ui/charts/strip";
import { TimeAxis } from "@/components/ui/charts/time-axis";
import { cx } from "@/components/ui/cx";
import { NoMatch } from "@/components/ui/empty";
import { GroupHeading } from "@/components/ui/group-heading";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { VirtualList } from "@/components/ui/virtual-list";
import { kinds } from "@/lib/kinds";
import { nodeStanding, readNode } from "@/lib/kinds/node/assess";
import { nodeKey, type UpstreamNode } from "@/lib/kinds/node/node";
import { assessUpstream } from "@/lib/kinds/upstream/assess";
import { upstreamName, type Upstream } from "@/lib/kinds/upstream/upstream";
import { capitalise, formatNumber } from "@/lib/util/format";
import { WorstVerdict } from "./gateway-verdicts";
import type { UpstreamRow } from "./upstream-rows";

const narrow = cx(
  "grid items-center gap-x-3 px-4",
  "grid-cols-[minmax(0,1fr)_8rem_3.5rem]",
  "@lg:grid-cols-[10rem_8.5rem_1fr]",
);
const columns = cx(
  narrow,
  "@3xl:grid-cols-[10rem_8.5rem_minmax(0,1fr)_1.2fr]",
  "@5xl:grid-cols-[13rem_8.5rem_6rem_minmax(0,1fr)_2.4fr]",
);
const columnsWithGateways = cx(
  narrow,
  "@2xl:grid-cols-[10rem_8.5rem_12rem_1fr]",
  "@4xl:grid-cols-[10rem_8.5rem_minmax(0,1fr)_12rem_1.2fr]",
  "@6xl:grid-cols-[13rem_8.5rem_6rem_minmax(0,1fr)_12rem_2fr]",
);

/** The classes of a row, and of the cells that come and go with its width. */
const layouts = {
  plain: { row: columns, since: "@max-5xl:hidden", reason: "@max-3xl:hidden", gateway: "hidden" },
  withGateways: {
    row: columnsWithGateways,
    since: "@max-6xl:hidden",
    reason: "@max-4xl:hidden",
    gateway: "flex items-center gap-2 @max-2xl:hidden",
  },
};

function useLayout() {
  return usePart("gateways").size > 0 ? layouts.withGateways : layouts.plain;
}

interface Props {
  rows: UpstreamRow[];
  selected: string | undefined;
  filter: string;
}

export function NodeList({ rows, selected, filter }: Props) {
  const { all, pointer } = useSteadyRows(rows, filter);
  const layout = useLayout();
  if (all.length === 0) return <NoMatch what="node" params={["q", "show", "labels"]} />;
  return (
    <>
      <div
        aria-hidden
        className={cx(
          layout.row,
          "h-8 shrink-0 overflow-hidden text-xs text-muted scrollbar-gutter-stable",
        )}
      >
        <span>Node</span>
        <span>Status</span>
        <span className={layout.since} />
        <span className={layout.reason}>Last result</span>
        <span className={layout.gateway}>Gateways say</span>
        <div className="@max-lg:hidden">
          <TimeAxis />
        </div>
      </div>
      <VirtualList
        rows={all}
        keyOf={({ row }) => row.id}
        rowRem={2.125}
        reveal={selected}
        className="flex-1 overflow-y-auto scrollbar-gutter-stable"
        {...pointer}
      >
        {({ row, gone }) => {
          if (row.kind === "group")
            return <GroupHeading title={row.id} className="h-full border-t" />;
          if (row.kind === "upstream")
            return <Heading upstream={row.upstream} members={row.members} />;
          if (gone) return <Departed node={row.node} />;
          return <NodeRow node={row.node} selected={row.id === selected} />;
        }}
      </VirtualList>
    </>
  );
}

function Heading({ upstream, members }: { upstream: Upstream; members: UpstreamNode[] }) {
  const { reading, reason, faults } = assessUpstream(upstream, { nodes: usePart("nodes"), at: "" });
  const isOut = faults.some(({ kind }) => kind === "upstream_down");
  const summary = members.length === 0 ? capitalise(reason) : summarise(members);
  return (
    <div className="flex h-full items-center gap-2 border-t bg-canvas px-4">
      <h2 className="truncate font-medium">{upstreamName(upstream)}</h2>
      {upstream.name !== undefined && (
        <span className="truncate font-mono text-xs text-muted @max-md:hidden">{upstream.id}</span>
      )}
      {(members.length === 0 || isOut) && <Status reading={reading} className="shrink-0 text-xs" />}
      {upstream.unused && members.length > 0 && (
        <Status reading={{ tone: "off", label: "Unused" }} className="shrink-0 text-xs" />
      )}
      {members[0]?.configStale && (
        <Status reading={{ tone: "stale", label: "Config stale" }} className="text-xs" />
      )}
      <span
        title={summary}
        className={cx(
          "ml-auto max-w-1/2 shrink-0 truncate text-xs text-muted",
          members.length === 0 && "@max-lg:hidden",
        )}
      >
        {summary}
      </span>
    </div>
  );
}

function summarise(members: UpstreamNode[]): string {
  if (members.every(({ status }) => status === "unchecked")) return "Not probed";
  const healthy = members.filter((node) => readNode(node).tone === "ok").length;
  return `${formatNumber(healthy)} of ${formatNumber(members.length)} healthy`;
}

/** A row that has left the list under the pointer: it no longer matches, or the node is gone. */
function Departed({ node }: { node: UpstreamNode }) {
  const present = usePart("nodes").get(nodeKey(node));
  if (present) return <NodeRow node={present} selected={false} />;
  return (
    <div className={cx(columns, "h-full text-muted")}>
      <span className="truncate font-mono text-xs line-through">{node.address}</span>
      Removed
    </div>
  );
}

const NodeRow = memo(function NodeRow(props: { node: UpstreamNode; selected: boolean }) {
  const { node, selected } = props;
  const reason = nodeStanding(node).reason;
  const layout = useLayout();
  return (
    <PlaceLink
      to={{ view: "upstreams", node: nodeKey(node) }}
      keep={["q", "show"]}
      data-row
      data-stale={node.stale || undefined}
      aria-current={selected}
      className={cx(layout.row, "row h-full")}
    >
      <span title={node.address} className="truncate font-mono text-xs">
        {node.address}
      </span>
      <Status reading={readNode(node)} />
      <span className={cx("text-muted", layout.since)}>
        {node.status !== "unchecked" && !node.stale && <Lasting since={node.since} />}
      </span>
      <span title={reason} className={cx("truncate text-muted", layout.reason)}>
        {reason}
      </span>
      <span className={layout.gateway}>
        <WorstVerdict node={node} />
      </span>
      <Strip trail={kinds.nodes.strip(node)} />
    </PlaceLink>
  );
});
