import { memo, type ReactNode } from "react";
import { useFilterKey } from "@/components/data/address/use-labels";
import { useClock, usePart, useShownState } from "@/components/data/stream/use-stream";
import { Strip } from "@/components/ui/charts/strip";
import { TimeAxis } from "@/components/ui/charts/time-axis";
import { cx } from "@/components/ui/cx";
import { NoMatch } from "@/components/ui/empty";
import { GroupHeading, type Heading } from "@/components/ui/group-heading";
import { Name, shortenArns } from "@/components/ui/name";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark, Status } from "@/components/ui/status";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { VirtualList } from "@/components/ui/virtual-list";
import { kinds } from "@/lib/kinds";
import { certificateName } from "@/lib/kinds/certificate/certificate";
import type { Cluster } from "@/lib/kinds/cluster/cluster";
import { membersOf } from "@/lib/kinds/etcd-member/member";
import type { Etcd } from "@/lib/kinds/etcd/etcd";
import { tally, tones, type Reading, type Tone } from "@/lib/model/assessment";
import type { WholeBrief } from "@/lib/protocol/page/questions";
import { capitalise, formatAge, formatNumber, uncapitalise } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { memberPieces, partsOf, toneOfNodes } from "./control-plane";

export interface FleetRow {
  id: string;
  whole: WholeBrief;
  /** In words. */
  labels: string;
}

const columns = cx(
  "grid items-center gap-x-4 px-4",
  "grid-cols-[minmax(0,1fr)_6rem]",
  "@4xl:grid-cols-[minmax(0,3fr)_minmax(0,2fr)_3rem_3rem_4.25rem_4.5rem_6.5rem_5rem_minmax(5rem,1.2fr)]",
);
const wideOnly = "@max-4xl:hidden";
const headers = ["etcd", "API", "Controllers", "Nodes", "Version", "Certificate"];

interface Props {
  rows: (FleetRow | (Heading & { rows: FleetRow[] }))[];
  selected: string | undefined;
}

/** Worst first. Beside the details, and on a narrow screen, it keeps the name, the state and the strip. */
export function FleetTable({ rows, selected }: Props) {
  const { all, pointer } = useSteadyRows(rows, useFilterKey());
  if (all.length === 0) return <NoMatch what="cluster" params={["q", "labels"]} />;
  return (
    <>
      <div
        aria-hidden
        className={cx(
          columns,
          wideOnly,
          "h-8 shrink-0 overflow-hidden border-b text-xs text-muted scrollbar-gutter-stable",
        )}
      >
        <span>Worst first</span>
        <span>State</span>
        {headers.map((header) => (
          <span key={header}>{header}</span>
        ))}
        <TimeAxis />
      </div>
      <VirtualList
        rows={all}
        keyOf={({ row }) => row.id}
        rowRem={3.25}
        isHeading={({ row }) => "heading" in row}
        reveal={selected}
        className="flex-1 overflow-y-auto scrollbar-gutter-stable"
        {...pointer}
      >
        {({ row, gone }) =>
          "heading" in row ? (
            <GroupHeading title={row.heading} className="h-full border-b">
              <FleetSummary rows={row.rows} />
            </GroupHeading>
          ) : (
            <Row {...row} gone={gone} selected={row.id === selected} />
          )
        }
      </VirtualList>
    </>
  );
}

const toneWords: Record<Tone, string> = {
  bad: "failing",
  warn: "in doubt",
  stale: "stale",
  unknown: "unknown",
  busy: "changing",
  off: "not checked",
  ok: "healthy",
};

/** How many there are of each tone. */
export function FleetSummary({ rows, className }: { rows: FleetRow[]; className?: string }) {
  const byTone = groupBy(rows, ({ whole }) => whole.reading.tone);
  return (
    <span className={cx("flex flex-wrap gap-x-3 text-xs text-muted", className)}>
      {tones
        .filter((tone) => byTone.has(tone))
        .map((tone) => (
          <span key={tone} className="flex items-center gap-1">
            <Mark of={tone} className="size-3" />
            {formatNumber(byTone.get(tone)?.length ?? 0)} {toneWords[tone]}
          </span>
        ))}
    </span>
  );
}

const Row = memo(function Row(props: FleetRow & { gone: boolean; selected: boolean }) {
  const { id, whole, labels, gone, selected } = props;
  const { table, key, reading, reason, place } = whole;
  const [clusters, etcds] = [usePart("clusters"), usePart("etcds")];
  const cluster = table === "clusters" ? clusters.get(key) : undefined;
  const etcd = table === "etcds" ? etcds.get(key) : undefined;
  return (
    <PlaceLink
      to={place}
      keep={["q"]}
      data-row
      data-stale={gone || reading.tone === "stale" || undefined}
      aria-current={selected}
      className={cx(columns, "row h-full content-center border-b")}
    >
      <div className="flex min-w-0 flex-col @max-4xl:col-span-2">
        <Name name={id} className="font-medium" />
        <span title={labels} className={cx("truncate font-mono text-xs text-muted", wideOnly)}>
          {labels}
        </span>
      </div>
      <div title={capitalise(reason)} className="flex min-w-0 flex-col overflow-hidden">
        <Status reading={(cluster ?? etcd) ? reading : { tone: "off", label: "Removed" }} />
        {reading.tone !== "ok" && (
          <span className={cx("truncate text-xs text-muted", wideOnly)}>
            {capitalise(shortenArns(reason))}
          </span>
        )}
      </div>
      {cluster && <ClusterCells cluster={cluster} />}
      {etcd && <EtcdCells etcd={etcd} />}
      <Strip
        trail={cluster ? kinds.clusters.strip(cluster) : (etcd?.strip ?? [])}
        className="col-[-2]"
      />
    </PlaceLink>
  );
});

export function versionOf({ version, karmada }: Cluster): string | undefined {
  return version ?? karmada?.kubernetesVersion;
}

function ClusterCells({ cluster }: { cluster: Cluster }) {
  const state = useShownState();
  const etcds = [...state.etcds.values()].filter(({ backs }) => backs.includes(cluster.name));
  return (
    <>
      {partsOf(cluster, state).map(({ title, readings }) => (
        <Parts key={title} name={title} readings={readings} />
      ))}
      <Nodes cluster={cluster} />
      <Version version={versionOf(cluster)} />
      <NextExpiry cluster={cluster.name} etcds={etcds} />
    </>
  );
}

function EtcdCells({ etcd }: { etcd: Etcd }) {
  const state = useShownState();
  const versions = membersOf(state.etcdMembers, etcd.name).flatMap(({ version }) => version ?? []);
  return (
    <>
      <Parts name="Members" readings={memberPieces(etcd, state).map(({ reading }) => reading)} />
      <span className={cx("col-span-3", wideOnly)} />
      <Version version={[...new Set(versions)].sort().join(", ") || undefined} />
      <NextExpiry etcds={[etcd]} />
    </>
  );
}

interface CellProps {
  name: string;
  tone?: Tone;
  /** All of it in words, for the pointer. */
  detail?: string;
  /** Without any, it is not known, which must not look like health. */
  children?: ReactNode;
}

function Cell({ name, tone, detail = "not known", children }: CellProps) {
  return (
    <span
      title={`${name}: ${detail}`}
      className={cx("relative flex min-w-0 items-center gap-1 text-xs", wideOnly)}
    >
      <span className="sr-only">{`${name}: ${detail}. `}</span>
      {tone && <Mark of={tone} className="size-3" />}
      <span aria-hidden className={cx("truncate", children === undefined && "text-muted")}>
        {children ?? "–"}
      </span>
    </span>
  );
}

function Parts({ name, readings }: { name: string; readings: Reading[] }) {
  const counts = tally(readings);
  const well = readings.filter(({ tone }) => tone === "ok").length;
  if (!counts[0]) return <Cell name={name} />;
  const detail = counts.map(({ count, label }) => `${count} ${uncapitalise(label)}`).join(", ");
  // A managed cluster hides its controllers, and 0/2 would read as an outage.
  if (counts.every(({ tone }) => tone === "off")) return <Cell name={name} detail={detail} />;
  return (
    <Cell name={name} tone={counts[0].tone} detail={detail}>
      {well}/{readings.length}
    </Cell>
  );
}

/** By our own watch, or else by Karmada's word, which gets no colour. */
function Nodes({ cluster: { nodes, karmada, frozenSince } }: { cluster: Cluster }) {
  const counts = nodes ?? karmada?.nodes;
  if (!counts) return <Cell name="Nodes" />;
  const isOld = nodes ? nodes.stale || frozenSince !== undefined : karmada?.stale;
  const tone = isOld ? "stale" : nodes && toneOfNodes(nodes);
  const detail = `${counts.ready} of ${counts.total} ready${nodes ? "" : ", says Karmada"}${isOld ? ", last known" : ""}`;
  return (
    <Cell name="Nodes" tone={tone} detail={detail}>
      {counts.ready}/{counts.total}
    </Cell>
  );
}

function Version({ version }: { version: string | undefined }) {
  return (
    <Cell name="Version" detail={version}>
      {version}
    </Cell>
  );
}

const urgencyTones = { none: undefined, warn: "warn", page: "bad", expired: "bad" } as const;

function NextExpiry({ cluster, etcds }: { cluster?: string; etcds: Etcd[] }) {
  const { now } = useClock();
  const sources = etcds.flatMap(({ name, watches }) => [name, ...watches]);
  const [next] = [...usePart("certificates").values()]
    .filter((each) =>
      each.cluster === undefined
        ? sources.includes(each.source ?? "") && each.role !== "ssl"
        : each.cluster === cluster,
    )
    .flatMap(({ endsAt, ...rest }) => (endsAt === undefined ? [] : { ...rest, endsAt }))
    .sort((a, b) => Date.parse(a.endsAt) - Date.parse(b.endsAt));
  if (!next) return <Cell name="Certificate" />;
  const leftMs = Date.parse(next.endsAt) - now;
  const detail = `${certificateName(next)} ${leftMs > 0 ? "ends" : "ended"} on ${next.endsAt.slice(0, 10)}`;
  return (
    <Cell name="Certificate" tone={urgencyTones[next.urgency]} detail={detail}>
      {leftMs > 0 ? `in ${formatAge(leftMs)}` : "expired"}
    </Cell>
  );
}
