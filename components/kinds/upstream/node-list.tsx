import { Unplug } from "lucide-react";
import { memo, useCallback, useEffect } from "react";
import { useCanAsk } from "@/components/data/stream/use-answer";
import { usePart } from "@/components/data/stream/use-stream";
import { Strip } from "@/components/ui/charts/strip";
import { TimeAxis } from "@/components/ui/charts/time-axis";
import { cx } from "@/components/ui/cx";
import { NoMatch } from "@/components/ui/empty";
import { Overlay } from "@/components/ui/fetched";
import { GroupHeading } from "@/components/ui/group-heading";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { VirtualList } from "@/components/ui/virtual-list";
import { kinds } from "@/lib/kinds";
import { nodeStanding, readNode } from "@/lib/kinds/node/assess";
import { upstreamName } from "@/lib/kinds/upstream/upstream";
import { LIST_ROWS } from "@/lib/protocol/page/asked";
import type { HeadingRow, NodeRow } from "@/lib/protocol/page/node-list";
import type { Answered, Params } from "@/lib/protocol/page/questions";
import { formatNumber } from "@/lib/util/format";
import { FoundRoutes } from "./found-routes";
import { WorstVerdict } from "./gateway-verdicts";

/** The rows that are held move on in steps, and begin at least one step above those in sight. */
const STEP = LIST_ROWS / 4;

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

/** What decides which rows are listed, and in which order. */
export function filterIn({ q, show, labels, group }: Params["nodeList"]) {
  return { q, show, labels, group };
}

interface Props {
  list: Answered<"nodeList">;
  selected: string | undefined;
  /** Hears from which row on the list is needed. */
  onWindow: (from: number) => void;
  /** Hears which rows are kept in place under the pointer. */
  onHold: (ids: string[] | undefined) => void;
}

export function NodeList({ list: { params, answer }, selected, onWindow, onHold }: Props) {
  const { rows, from, total, revealAt, elsewhere } = answer;
  const { all, holding, pointer } = useSteadyRows(rows, JSON.stringify([from, filterIn(params)]));
  useEffect(() => onHold(holding?.map(({ id }) => id)), [holding, onHold]);
  const onScrolledTo = useCallback(
    (first: number) => onWindow(Math.max(0, Math.floor(first / STEP) - 1) * STEP),
    [onWindow],
  );
  const isCutShort = !useCanAsk() && rows.length < total;
  const layout = useLayout();
  if (all.length === 0) {
    const none = <NoMatch what="node" params={["q", "show", "labels"]} />;
    const isUnknown = params.q !== "" && answer.counts.all === 0;
    return isUnknown ? <FoundRoutes query={params.q}>{none}</FoundRoutes> : none;
  }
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
      {isCutShort && (
        <Overlay Icon={Unplug}>
          Only rows {formatNumber(from + 1)} to {formatNumber(from + rows.length)} were loaded
        </Overlay>
      )}
      <VirtualList
        rows={all}
        keyOf={({ row }) => row.id}
        rowRem={2.125}
        slice={{ from, total: total - rows.length + all.length, revealAt }}
        reveal={params.reveal}
        onScrolledTo={onScrolledTo}
        className="flex-1 overflow-y-auto scrollbar-gutter-stable"
        {...pointer}
      >
        {({ row: held, gone }) => {
          if (held.kind === "group")
            return <GroupHeading title={held.id} className="h-full border-t" />;
          // A row that has left the list under the pointer no longer matches, or is gone.
          const row = gone ? elsewhere.find(({ id }) => id === held.id) : held;
          if (row?.kind === "upstream") return <Heading {...row} />;
          if (row?.kind === "node")
            return <NodeLink row={row} selected={!gone && row.id === selected} />;
          const name = held.kind === "node" ? held.node.address : upstreamName(held);
          return <Departed name={name} isRemoved={params.held?.includes(held.id) ?? false} />;
        }}
      </VirtualList>
    </>
  );
}

function Heading({ id, name, reading, unused, configStale, summary, isEmpty }: HeadingRow) {
  return (
    <div className="flex h-full items-center gap-2 border-t bg-canvas px-4">
      <h2 className="truncate font-medium">{upstreamName({ id, name })}</h2>
      {name !== undefined && (
        <span className="truncate font-mono text-xs text-muted @max-md:hidden">{id}</span>
      )}
      {reading && <Status reading={reading} className="shrink-0 text-xs" />}
      {unused && !isEmpty && (
        <Status reading={{ tone: "off", label: "Unused" }} className="shrink-0 text-xs" />
      )}
      {configStale && (
        <Status reading={{ tone: "stale", label: "Config stale" }} className="text-xs" />
      )}
      <span
        title={summary}
        className={cx(
          "ml-auto max-w-1/2 shrink-0 truncate text-xs text-muted",
          isEmpty && "@max-lg:hidden",
        )}
      >
        {summary}
      </span>
    </div>
  );
}

/** Until the server has been asked about it, nothing is said of it. */
function Departed({ name, isRemoved }: { name: string; isRemoved: boolean }) {
  return (
    <div className={cx(columns, "h-full text-muted")}>
      <span className={cx("truncate font-mono text-xs", isRemoved && "line-through")}>{name}</span>
      {isRemoved && "Removed"}
    </div>
  );
}

const NodeLink = memo(function NodeLink({ row, selected }: { row: NodeRow; selected: boolean }) {
  const { id, node, verdict } = row;
  const reason = nodeStanding(node).reason;
  const layout = useLayout();
  return (
    <PlaceLink
      to={{ view: "upstreams", node: id }}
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
      <span className={layout.gateway}>{verdict && <WorstVerdict {...verdict} />}</span>
      <Strip trail={kinds.nodes.strip(node)} />
    </PlaceLink>
  );
});
