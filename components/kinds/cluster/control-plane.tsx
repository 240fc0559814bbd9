import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { useShownState } from "@/components/data/stream/use-stream";
import { cx } from "@/components/ui/cx";
import { Part } from "@/components/ui/detail";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark } from "@/components/ui/status";
import type { State } from "@/lib/core/state";
import { assessApiServer } from "@/lib/kinds/api-server/assess";
import { apiServersOf } from "@/lib/kinds/api-server/kind";
import { LEASES_WATCH, isUnchecked } from "@/lib/kinds/cluster/built-in";
import type { Cluster, NodeReadinessState } from "@/lib/kinds/cluster/cluster";
import { assessController } from "@/lib/kinds/controller/assess";
import { assessMember } from "@/lib/kinds/etcd-member/assess";
import { membersOf } from "@/lib/kinds/etcd-member/member";
import { assessEtcd, isHeard } from "@/lib/kinds/etcd/assess";
import { etcdPlace, type Etcd } from "@/lib/kinds/etcd/etcd";
import { assessObject, possiblyFrozen } from "@/lib/kinds/object/assess";
import { needsAttention, type Reading, type Tone } from "@/lib/model/assessment";
import { capitalise, compareNames, formatNumber, plural } from "@/lib/util/format";

const MOST_NODES = 5;

/** One box of the picture. */
export interface Piece {
  name: string;
  reading: Reading;
  reason: string;
  note?: string;
}

interface Tier {
  title: string;
  pieces: Piece[];
  /** Under its pieces, or in their place: how it stands as a whole, or why nothing is known. */
  footer?: ReactNode;
}

/** From etcd to the nodes: each tier rests on the one before it. */
export function ControlPlane({ cluster }: { cluster: Cluster }) {
  const state = useShownState();
  const tiers = [etcdTier, apiServerTier, controllerTier, nodeTier]
    .map((tierOf) => tierOf(cluster, state))
    // Most of a Karmada member cannot be seen, and no config key would change that.
    .filter(({ pieces }) => !cluster.karmada || pieces.length > 0);
  if (tiers.length === 0) return null;
  return (
    <Part title="Control plane">
      <div className="flex gap-1 @max-3xl:flex-col">
        {tiers.map(({ title, pieces, footer }, index) => (
          <Fragment key={index}>
            {index > 0 && (
              <ChevronRight
                aria-hidden
                className="size-3.5 shrink-0 self-center text-muted @max-3xl:rotate-90"
              />
            )}
            <section
              aria-label={title}
              className="min-w-0 flex-1 space-y-2 rounded-lg border bg-canvas p-2.5"
            >
              <h4 className="text-xs font-medium text-muted">{title}</h4>
              <Pieces pieces={pieces} />
              {footer && <div className="text-xs wrap-anywhere text-muted">{footer}</div>}
            </section>
          </Fragment>
        ))}
      </div>
    </Part>
  );
}

export function Pieces({ pieces }: { pieces: Piece[] }) {
  return (
    <ul className="grid grid-cols-[repeat(auto-fit,minmax(min(10rem,100%),1fr))] gap-1.5 empty:hidden">
      {pieces.map(({ name, reading: { tone, label }, reason, note }) => (
        <li
          key={name}
          data-tone={tone}
          title={capitalise(reason)}
          className={cx(
            "flex gap-2 rounded-md border px-2 py-1.5",
            needsAttention(tone) ? "border-fill/40 bg-fill/8" : "bg-surface",
          )}
        >
          <Mark of={tone} className="mt-0.75 size-3.5" />
          <div className="min-w-0 wrap-anywhere">
            <p className="font-medium">{name}</p>
            <p className="text-xs text-muted">
              <span className="font-medium text-tone">{label}</span>
              {note && ` · ${note}`}
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function memberPieces(etcd: Etcd, state: State): Piece[] {
  const leader = isHeard(etcd) && etcd.status === "has_leader" ? etcd.leader : undefined;
  return membersOf(state.etcdMembers, etcd.name).map((member) => ({
    ...assessMember(member, state),
    name: member.name,
    note: member.isLearner ? "learner" : member.name === leader ? "leader" : undefined,
  }));
}

/** A cluster's control plane in brief: the readings of each tier's parts. */
export function partsOf(cluster: Cluster, state: State): { title: string; readings: Reading[] }[] {
  return [etcdTier, apiServerTier, controllerTier]
    .map((tierOf) => tierOf(cluster, state))
    .map(({ title, pieces }) => ({ title, readings: pieces.map(({ reading }) => reading) }));
}

function etcdTier({ name }: Cluster, state: State): Tier {
  const etcds = [...state.etcds.values()].filter(({ backs }) => backs.includes(name));
  const footer = etcds.map((etcd) => {
    const { reading, reason } = assessEtcd(etcd);
    const isPlain = reading.tone === "ok" || reading.label === "Degraded";
    return (
      <p key={etcd.name}>
        <PlaceLink to={etcdPlace(etcd.name)} className="text-ink underline underline-offset-2">
          {etcd.name}
        </PlaceLink>
        :{" "}
        {isPlain ? (
          reason
        ) : (
          <span data-tone={reading.tone} className="inline-flex gap-1 font-medium text-tone">
            <Mark of={reading.tone} className="mt-0.5 size-3" />
            {reading.label}
          </span>
        )}
      </p>
    );
  });
  return {
    title: "etcd",
    pieces: etcds.flatMap((etcd) => memberPieces(etcd, state)),
    footer: etcds.length > 0 ? footer : "Not checked. No etcd in the config backs this cluster.",
  };
}

function apiServerTier(cluster: Cluster, state: State): Tier {
  const servers = apiServersOf(cluster.name, state).sort((a, b) => compareNames(a.name, b.name));
  const pieces = servers.map((server) => ({
    ...assessApiServer(server),
    name: server.name,
    note: server.failedChecks.join(", "),
  }));
  const footer = cluster.apiServers ? undefined : "Replicas are not probed one by one.";
  return { title: "API servers", pieces, footer };
}

function controllerTier(cluster: Cluster, { controllers }: State): Tier {
  const pieces = [...controllers.values()]
    .filter((controller) => controller.cluster === cluster.name)
    .map((controller) => ({ ...assessController(controller), name: controller.name }))
    .sort((a, b) => compareNames(a.name, b.name));
  const why = isUnchecked(cluster, LEASES_WATCH)
    ? "Not checked. Their Leases are not watched."
    : "Their Leases have not been listed yet.";
  return { title: "Controllers", pieces, footer: pieces.length === 0 && why };
}

function nodeTier({ name, nodes, frozenSince }: Cluster, state: State): Tier {
  if (!nodes)
    return { title: "Nodes", pieces: [], footer: "Not known. No watch has listed nodes." };
  const unwell = [...state.objects.values()]
    .filter(({ cluster, kind, gone }) => cluster === name && kind === "Node" && !gone)
    .sort((a, b) => compareNames(a.key, b.key));
  const reading = { tone: toneOfNodes(nodes), label: "Ready" };
  const counted = {
    name: `${formatNumber(nodes.ready)} of ${plural(nodes.total, "node")}`,
    reading: frozenSince === undefined ? reading : possiblyFrozen(reading),
    reason: nodes.stale ? "its watch is not live" : "",
    note: nodes.filtered ? "of those selected" : undefined,
  };
  const named = unwell
    .slice(0, MOST_NODES)
    .map((row) => ({ ...assessObject(row, state), name: row.key }));
  const others = unwell.length - named.length;
  return {
    title: nodes.stale ? "Nodes, last known" : "Nodes",
    pieces: [counted, ...named],
    footer: others > 0 && `And ${formatNumber(others)} more`,
  };
}

export function toneOfNodes({ stale, ready, total, down }: NodeReadinessState): Tone {
  if (stale) return "stale";
  if (total === 0) return "off";
  if (ready === total) return "ok";
  return down?.count === 0 ? "busy" : "warn";
}
