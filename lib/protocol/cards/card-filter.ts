import type { StreamEvent } from "@/lib/core/events";
import { kindOf, tableNames, type State } from "@/lib/core/state";
import { redactAnswer, redactReason } from "@/lib/kinds/cluster/cluster";
import { picksCluster } from "@/lib/kinds/cluster/kind";
import { redactFinding } from "@/lib/kinds/finding/finding";
import { picksFinding } from "@/lib/kinds/finding/kind";
import { picksGateway } from "@/lib/kinds/gateway/kind";
import { nodeKey } from "@/lib/kinds/node/node";
import { redactGap, redactSlowdown, type Freshness } from "@/lib/kinds/run/run";
import { picksNode } from "@/lib/kinds/upstream/upstream";
import { picksWatch } from "@/lib/kinds/watch/kind";
import { gistOf, redactError, type CardScope } from "@/lib/model/card";
import type { Batch } from "../socket";
import { hasSelector, type Card } from "./card";
import { cardScope, project } from "./project";

/** The event changes what is on the card, or does so by way of something that is not on it. */
const OUTDATED = "outdated";
/** What a card is told of an event: `false` for nothing. */
type Told = StreamEvent | typeof OUTDATED | false;

/** These can change whose a thing is, or bring one whose labels only the next state has. */
const RELABELLING: readonly StreamEvent["type"][] = [
  "config.owners",
  "cluster.karmada",
  "etcd.configured",
  "etcd.removed",
  "upstream.configured",
  "upstream.removed",
  "watch.added",
  "watch.removed",
];

/**
 * One snapshot of a card, and the events that may follow it. Folding them gives the projection of
 * the full state until the filter is `outdated`, when it takes a new one.
 */
export class CardFilter {
  readonly snapshot: State;
  /** That of the last event let through, which is the `seq` of the card's own state. */
  seq: number;
  outdated = false;
  private readonly scope: CardScope;
  private readonly hasSelector: boolean;
  private readonly findings: Set<string>;
  /** The watches that configure its nodes, and those that tell of its clusters. */
  private readonly behindNodes: Set<string | undefined>;
  private readonly behindClusters: Set<string | undefined>;

  constructor(card: Card, state: State) {
    this.scope = cardScope(card, state);
    this.hasSelector = hasSelector(card);
    this.snapshot = project(state, card);
    this.seq = state.seq;
    const { findings, upstreams, clusters } = this.snapshot;
    this.findings = new Set(findings.keys());
    this.behindNodes = new Set([...upstreams.keys()].map((id) => state.upstreams.get(id)?.watch));
    this.behindClusters = new Set(
      [...clusters.keys()]
        .map((name) => state.clusters.get(name))
        .flatMap((cluster) => [cluster?.nodes?.watch, cluster?.karmada?.watch]),
    );
  }

  /** The card's part of a batch, if it has any. */
  pass(all: readonly StreamEvent[]): Batch | undefined {
    const events: StreamEvent[] = [];
    for (const event of all) {
      const told = this.outdated ? OUTDATED : this.tell(event);
      this.outdated = told === OUTDATED;
      if (told === OUTDATED) break;
      if (told) events.push(told);
    }
    const after = this.seq;
    this.seq = events.at(-1)?.seq ?? after;
    return events.length > 0 ? { after, events } : undefined;
  }

  freshness({ watches, clusters, nodes }: Freshness): Freshness {
    const shown = this.snapshot;
    return {
      watches: watches.filter(({ id }) => shown.watches.has(id)),
      clusters: clusters.filter(({ name }) => shown.clusters.has(name)),
      nodes: nodes.filter(({ key }) => shown.nodes.has(key)),
    };
  }

  /** An allow-list: only a type that is named here is ever sent. */
  private tell(event: StreamEvent): Told {
    const { scope, snapshot: shown } = this;
    const { seq, at } = event;
    if (this.hasSelector && RELABELLING.includes(event.type)) return OUTDATED;
    switch (event.type) {
      case "run.started":
        return OUTDATED;
      case "heartbeat":
        return { seq, at, type: event.type, ...this.freshness(event) };
      case "observation.gap":
        return { seq, at, type: event.type, ...redactGap(event) };
      case "recording.stopped":
        return { ...event, error: gistOf(event.error) };
      case "recording.resumed":
      case "clock.lead":
        return event;
      case "probes.stretched":
        return { ...event, stretch: redactSlowdown(event.stretch) };

      case "watch.added":
      case "watch.removed": {
        const { watch: id } = event;
        const comes =
          "target" in event &&
          picksWatch({ id, target: event.target, cluster: event.cluster }, scope);
        const isBehind = this.behindNodes.has(id) || this.behindClusters.has(id);
        return (comes || isBehind || shown.watches.has(id)) && OUTDATED;
      }
      case "watch.status": {
        const flips = (event.from === "live") !== (event.to === "live");
        if (flips && this.behindNodes.has(event.watch)) return OUTDATED;
        if (this.behindClusters.has(event.watch)) return OUTDATED;
        return shown.watches.has(event.watch) && { ...event, error: redactError(event.error) };
      }
      case "watch.audited":
        return shown.watches.has(event.watch) && { ...event, error: redactError(event.error) };
      case "watch.listed":
        return shown.watches.has(event.watch) && { ...event, store: undefined };
      case "watch.resynced":
        return shown.watches.has(event.watch) && { ...event, store: undefined, detail: "" };
      case "objects.digest":
        return shown.watches.has(event.watch) && { ...event, key: "" };

      case "upstream.configured": {
        const upstream = { ...event, id: event.upstream };
        const comes =
          picksNode(upstream, undefined, scope) ||
          event.nodes.some(({ address }) => picksNode(upstream, address, scope));
        return (comes || shown.upstreams.has(event.upstream)) && OUTDATED;
      }
      case "upstream.removed":
        return shown.upstreams.has(event.upstream) && OUTDATED;
      case "node.status":
      case "node.observed":
      case "node.stale":
        return shown.nodes.has(nodeKey(event)) && event;

      case "cluster.configured": {
        const comes = picksCluster({ name: event.cluster, server: event.server }, scope);
        return (comes || shown.clusters.has(event.cluster)) && OUTDATED;
      }
      case "cluster.removed":
      case "cluster.nodes":
      case "cluster.karmada":
        return shown.clusters.has(event.cluster) && OUTDATED;
      case "cluster.stale":
        return this.ofCluster(event.cluster, event);
      case "cluster.observed":
        return this.ofCluster(event.cluster, {
          ...event,
          reason: redactReason(event.reason, event.observed),
          readyz: redactAnswer(event.readyz),
          livez: redactAnswer(event.livez),
        });

      case "finding.raised":
        if (!picksFinding(event, scope)) return this.findings.has(event.id) && OUTDATED;
        if (this.hasSelector) return OUTDATED;
        this.findings.add(event.id);
        return { seq, at, type: event.type, again: event.again, ...redactFinding(event) };
      case "finding.cleared":
        return this.findings.delete(event.id) && { seq, at, type: event.type, id: event.id };
      case "gateway.status":
        if (!shown.gateways.has(event.gateway)) return picksGateway(event, scope) && OUTDATED;
        return { ...event, error: redactError(event.error) };
      case "gateway.config":
      case "gateway.removed":
        return shown.gateways.has(event.gateway) && OUTDATED;
      case "gateway.discovered":
        return shown.upstreams.has(event.upstream) && OUTDATED;
      case "nodes.tied":
      case "upstream.matches":
      case "gateway.verdicts":
      case "gateway.version":
      case "object.changed":
        return false;
      default:
        // Any other kind needs no code here: a card that could show it takes a new snapshot.
        return this.couldShow(event) && OUTDATED;
    }
  }

  private couldShow(event: StreamEvent): boolean {
    return tableNames.some((table) => {
      const { events, cards } = kindOf(table);
      return this.scope.is(cards) && events.some(({ shape }) => shape.type.value === event.type);
    });
  }

  /** The reducer settles a cluster by its nodes' watch, and a member by its hub, which a card may lack. */
  private ofCluster(name: string, event: StreamEvent): Told {
    const cluster = this.snapshot.clusters.get(name);
    if (!cluster) return false;
    return cluster.nodes?.watch === "" || cluster.karmada ? OUTDATED : event;
  }
}
