import { memo } from "react";
import { NodePath } from "./node-path";
import { useLink, useObservedAt } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { History, LatencyChart } from "@/components/ui/charts/time-chart";
import { Detail, Fact, Facts, Part } from "@/components/ui/detail";
import { Notice } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Lasting, LastSeen, Time } from "@/components/ui/time";
import { Unanswered } from "@/components/ui/unanswered";
import { kinds } from "@/lib/kinds";
import { nodeStanding, readNode } from "@/lib/kinds/node/assess";
import { lostSightAt, nodeKey, type CheckSpec, type UpstreamNode } from "@/lib/kinds/node/node";
import { upstreamName, type Upstream } from "@/lib/kinds/upstream/upstream";
import { isoTime } from "@/lib/model/fields";
import type { NodeInFull } from "@/lib/protocol/page/questions";
import { capitalise, formatDuration } from "@/lib/util/format";
import { Counters } from "./counters";
import { GatewayVerdicts } from "./gateway-verdicts";
import { NodeFindings } from "./node-findings";

export const NodeDetail = memo(function NodeDetail({ node, upstream, gateways }: NodeInFull) {
  const key = nodeKey(node);
  const reading = readNode(node);
  const trail = kinds.nodes.strip(node);
  const { check, discovery } = upstream;
  // A gateway's report does not give a discovered node's weight.
  const origin = discovery
    ? `${discovery.service} in ${discovery.type}`
    : `weight\u00a0${node.weight}`;
  const isProbed = check && node.status !== "unchecked";

  return (
    <Detail
      title={node.address}
      subtitle={`${upstreamName(upstream)}${upstream.name ? ` · ${upstream.id}` : ""} · ${origin}`}
      reading={reading}
      list={{ view: "upstreams" }}
      closable
    >
      <Part>
        <Notice tone={reading.tone}>{capitalise(nodeStanding(node).reason)}</Notice>
        <NodeFindings node={node} upstream={upstream} />
        {node.configStale && upstream.watch !== undefined && (
          <Notice tone="stale">
            Its config is stale: the watch{" "}
            <PlaceLink to={{ view: "watches", watch: upstream.watch }} className="underline">
              {upstream.watch}
            </PlaceLink>{" "}
            is not live, so this node may have been changed or removed.
          </Notice>
        )}
        {upstream.notes.map((note) => (
          <Notice key={note} tone="off">
            {capitalise(note)}
          </Notice>
        ))}
        {isProbed && <StatusFacts node={node} />}
      </Part>
      <NodePath node={node} upstream={upstream} />
      <GatewayVerdicts node={node} gateways={gateways} />
      {isProbed && (
        <>
          <Part title="Counters against thresholds">
            <Counters counters={node.counters} thresholds={check.thresholds} />
          </Part>
          <Part title="Status and latency" aside={<RangePicker long />}>
            <History name="Status" trail={trail} />
            <LatencyChart series={`node-latency:${key}`} trail={trail} />
          </Part>
        </>
      )}
      <Part title="Routes that depend on it">
        <Routes routes={upstream.routes} />
      </Part>
      {check && (
        <Part title={upstream.defaultCheck ? "Check, from defaultCheck" : "Check"}>
          <CheckFacts check={check} />
        </Part>
      )}
    </Detail>
  );
});

/** All that its row in the list tells of a node, for when the server cannot be asked for more. */
export function ListedNodeDetail({ node }: { node: UpstreamNode }) {
  const { reading, reason } = nodeStanding(node);
  return (
    <Detail
      title={node.address}
      subtitle={node.upstream}
      reading={reading}
      list={{ view: "upstreams" }}
      closable
    >
      <Part>
        <Notice tone={reading.tone}>{capitalise(reason)}</Notice>
        {node.status !== "unchecked" && <StatusFacts node={node} />}
      </Part>
      <Unanswered what="the rest" />
    </Detail>
  );
}

function StatusFacts({ node }: { node: UpstreamNode }) {
  return (
    <Facts>
      <Fact name="In this status">{node.stale ? "not known" : <Lasting since={node.since} />}</Fact>
      <Fact name="Since">
        <Time at={node.since} />
      </Fact>
      <Fact name="Last result">
        <LastResult node={node} />
      </Fact>
    </Facts>
  );
}

function LastResult({ node }: { node: UpstreamNode }) {
  const link = useLink();
  const observedAt = useObservedAt(node);
  const cutOffAt = link.status === "reconnecting" ? isoTime(link.heardAt) : undefined;
  const onTimeUntil = node.stale ? lostSightAt({ ...node, observedAt }) : cutOffAt;
  return <LastSeen at={observedAt} fresh={!node.stale} onTimeUntil={onTimeUntil} />;
}

function Routes({ routes }: Pick<Upstream, "routes">) {
  if (routes.length === 0) return <p className="text-muted">No route is known to lead here.</p>;
  return (
    <ul className="space-y-1">
      {routes.map(({ id, label, matches, enabled }) => (
        <li key={id} className="flex items-baseline justify-between gap-4">
          <span className="min-w-0 wrap-anywhere">
            {label ?? id} {!enabled && <span className="text-muted">(disabled)</span>}
            {matches && <span className="block text-xs text-muted">{matches.join(", ")}</span>}
          </span>
          {label !== undefined && <code className="truncate text-xs text-muted">{id}</code>}
        </li>
      ))}
    </ul>
  );
}

function CheckFacts({ check }: { check: CheckSpec }) {
  return (
    <Facts>
      <Fact name="Probe">
        {check.type.toUpperCase()} {check.path}
        {check.port !== undefined && ` on port ${check.port}`}
      </Fact>
      <Fact name="Interval, up and down">
        {formatDuration(check.healthyIntervalMs)} and {formatDuration(check.unhealthyIntervalMs)}
      </Fact>
      <Fact name="Timeout">{formatDuration(check.timeoutMs)}</Fact>
      {check.type !== "tcp" && (
        <>
          <Fact name="Healthy statuses">{check.healthyStatuses.join(", ")}</Fact>
          <Fact name="Unhealthy statuses">{check.unhealthyStatuses.join(", ")}</Fact>
        </>
      )}
    </Facts>
  );
}
