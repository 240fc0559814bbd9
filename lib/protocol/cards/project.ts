import type { FindingTopic } from "@/lib/kinds/finding/finding";
import { disagreement } from "@/lib/kinds/cluster/disagreement";
import { nodeKey } from "@/lib/model/model";
import { emptyState } from "@/lib/core/state";
import type { Cluster, ServerRun, State, Upstream, Watch } from "@/lib/core/state";
import { cardMatcher, type CardMatcher } from "./card-matcher";
import type { Card } from "./card";
import {
  gistOf,
  redactAnswer,
  redactError,
  redactFinding,
  redactGap,
  redactReason,
} from "./redact";

/** All of a state that a card may see. It starts from nothing, so a new table stays hidden. */
export function project(state: State, card: Card): State {
  const picks = cardMatcher(card);
  const upstreams = keep(state.upstreams, (upstream) => projectUpstream(upstream, picks));
  const nodes = keep(state.nodes, (node) => {
    const upstream = state.upstreams.get(node.upstream);
    return upstream && picks.node(upstream, node.address) && node;
  });
  const picked = keep(state.clusters, (each) => picks.cluster(each.name, each.server) && each);
  const watches = keep(
    state.watches,
    (watch) => showsWatch(watch, picks, picked) && projectWatch(watch, picked),
  );
  return {
    ...emptyState,
    seq: state.seq,
    at: state.at,
    run: projectRun(state.run),
    gaps: state.gaps.map(redactGap),
    watches,
    upstreams,
    nodes,
    clusters: keep(picked, (cluster) => projectCluster(cluster, watches)),
    gateways: keep(
      state.gateways,
      (each) => picks.gateway(each) && { ...each, error: redactError(each.error), verdicts: {} },
    ),
    findings: keep(
      state.findings,
      (each) =>
        showsFinding(each, picks, { upstreams, nodes }) && {
          ...redactFinding(each),
          since: each.since,
        },
    ),
  };
}

/** A cluster brings its own watches, without which it would look better than it is. */
export function showsWatch(
  { id, target, cluster }: Pick<Watch, "id" | "target" | "cluster">,
  picks: CardMatcher,
  clusters: State["clusters"],
): boolean {
  return picks.watch(id, target) || (cluster !== undefined && clusters.has(cluster));
}

export function showsFinding(
  finding: FindingTopic,
  picks: CardMatcher,
  { upstreams, nodes }: Pick<State, "upstreams" | "nodes">,
): boolean {
  if (!picks.has("findings")) return false;
  const { kind, object: upstream = "", address } = finding;
  // It names nothing, and every node's result is older for it.
  if (kind === "probes_slowed") return nodes.size > 0;
  const isOfShown =
    address === undefined ? upstreams.has(upstream) : nodes.has(nodeKey({ upstream, address }));
  return isOfShown || picks.finding(finding);
}

function keep<Row>(
  table: ReadonlyMap<string, Row>,
  shown: (row: Row) => Row | false | undefined,
): Map<string, Row> {
  const kept = new Map<string, Row>();
  for (const [key, row] of table) {
    const value = shown(row);
    if (value) kept.set(key, value);
  }
  return kept;
}

function projectRun(run: ServerRun): ServerRun {
  const { id, startedAt, demo, incident, clockLeadMs, stretch, recordingStopped: stopped } = run;
  const recordingStopped = stopped && { at: stopped.at, error: gistOf(stopped.error) };
  return { id, startedAt, demo, incident, clockLeadMs, stretch, recordingStopped };
}

function projectUpstream(upstream: Upstream, picks: CardMatcher): Upstream | undefined {
  const addresses = upstream.addresses.filter((address) => picks.node(upstream, address));
  if (addresses.length === 0 && !picks.node(upstream)) return undefined;
  return { id: upstream.id, name: upstream.name, addresses, notes: [], routes: [] };
}

function projectWatch(watch: Watch, clusters: State["clusters"]): Watch {
  const { store, cluster, error, lastError, audit, ...rest } = watch;
  return {
    ...rest,
    cluster: cluster !== undefined && clusters.has(cluster) ? cluster : undefined,
    error: redactError(error),
    lastError: lastError && { at: lastError.at, message: gistOf(lastError.message) },
    audit: audit && { at: audit.at, error: redactError(audit.error) },
  };
}

function projectCluster(cluster: Cluster, watches: State["watches"]): Cluster {
  const { server, reason, readyz, livez, nodes, karmada, ...rest } = cluster;
  const named = (watch: string) => (watches.has(watch) ? watch : "");
  const shown: Cluster = {
    ...rest,
    reason: redactReason(reason, cluster.observed),
    readyz: readyz && redactAnswer(readyz),
    livez: livez && redactAnswer(livez),
    nodes: nodes && { ...nodes, watch: named(nodes.watch) },
  };
  if (!karmada) return shown;
  const ready = karmada.ready && { ...karmada.ready, message: undefined };
  const view = { ...karmada, hub: "", watch: named(karmada.watch), ready, taints: [] };
  // Worded again, because it quotes both sides' reasons.
  const differs = karmada.disagreement && disagreement(view, shown);
  return { ...shown, karmada: { ...view, disagreement: differs } };
}
