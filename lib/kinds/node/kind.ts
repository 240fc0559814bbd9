import type { EventOf } from "@/lib/core/events";
import type { Draft, Readable } from "@/lib/core/state";
import { isFailing, readTrail } from "@/lib/model/assessment";
import type { Kind } from "@/lib/model/kind";
import { extend } from "@/lib/model/trail";
import { nodeCards, picksNode } from "../upstream/upstream";
import { assessNode, nodeAlerts, nodePlace, nodeReadings, nodeState } from "./assess";
import { isDownStatus, nodeEvents, nodeKey, nodeRow, wentDownAt, type UpstreamNode } from "./node";

export const nodeKind: Kind<UpstreamNode, typeof nodeEvents> = {
  nouns: ["upstream node", "upstream nodes"],
  counted: true,
  row: nodeRow,
  keyOf: nodeKey,
  belongsTo: ({ upstream }) => ({ upstream }),
  events: nodeEvents,
  apply: {
    "node.status": observe,
    "node.observed": observe,
    "node.stale": (event, { nodes }) =>
      nodes.update(nodeKey(event), (node) => ({
        stale: true,
        observedAt: event.observedAt,
        trail: extend(node.trail, event.observedAt ?? event.at, "stale"),
      })),
    "nodes.tied": ({ upstream, nodes: tied }, { nodes }) => {
      for (const { address, pod, ambiguous } of tied) {
        nodes.update(nodeKey({ upstream, address }), () => ({ pod, ambiguous }));
      }
    },
    "watch.added": ({ watch }, draft) => markConfigStale(draft, watch, true),
    "watch.status": ({ watch, from, to }, draft) => {
      if ((from === "live") !== (to === "live")) markConfigStale(draft, watch, to !== "live");
    },
    heartbeat: (event, { nodes }) => {
      for (const { key, ...seen } of event.nodes) nodes.note(key, () => seen);
    },
  },
  elapse: undefined,
  unobserved: (node, since, { upstreams }) => ({
    ...node,
    configStale: upstreams.get(node.upstream)?.watch !== undefined,
    ...(node.status !== "unchecked" && { stale: true, trail: extend(node.trail, since, "stale") }),
  }),
  assess: assessNode,
  lanes: { kind: "nodes", title: "Nodes" },
  strip: ({ trail }) => readTrail(trail, nodeReadings),
  describe: {
    "node.status": (event, state) => {
      const now = nodeState({ status: event.to, warning: event.warning });
      const { tone, label } = nodeReadings[now];
      const happened = `${now === "warning" ? "gives an" : "is"} ${label.toLowerCase()}`;
      const isHarmless = isFailing(tone) && state.upstreams.get(event.upstream)?.unused;
      return {
        mark: isHarmless ? "off" : tone,
        happened,
        detail: event.reason,
        ...about(event, state),
      };
    },
    "node.stale": (event, state) => ({
      mark: "stale",
      happened: "went stale",
      ...about(event, state),
    }),
  },
  alerts: nodeAlerts,
  gauges: [
    {
      name: "node_status",
      help: "1, with the present status of an upstream's node as a label.",
      read: ({ upstream, address, stale, warning, status }) => {
        const fresh = warning && status !== "unhealthy" ? "warning" : status;
        return [[{ upstream, address, status: stale ? "stale" : fresh }, 1]];
      },
    },
  ],
  cards: nodeCards,
  isOnCard(node, card) {
    const upstream = card.state.upstreams.get(node.upstream);
    return upstream !== undefined && picksNode(upstream, node.address, card);
  },
  forCard: ({ pod, ambiguous, ...node }) => node,
};

function observe(event: EventOf<"node.status" | "node.observed">, { nodes }: Draft): void {
  const { at, counters, reason, warning, unreached } = event;
  nodes.update(nodeKey(event), (node) => {
    const status = event.type === "node.status" ? event.to : node.status;
    const probed = status !== "unknown" && status !== "unchecked";
    return {
      status,
      since: status === node.status ? node.since : at,
      downSince: isDownStatus(status) && isDownStatus(node.status) ? wentDownAt(node) : undefined,
      counters,
      reason,
      warning,
      unreached,
      observedAt: probed ? at : null,
      stale: false,
      ...(node.listed && status === "healthy" && { listed: "earlier" as const }),
      trail: extend(node.trail, at, nodeState({ status, warning, unused: node.unused })),
    };
  });
}

function markConfigStale({ upstreams, nodes }: Draft, watch: string, configStale: boolean): void {
  for (const { id: upstream, addresses, watch: source } of upstreams.values()) {
    if (source !== watch) continue;
    for (const address of addresses) {
      nodes.note(nodeKey({ upstream, address }), () => ({ configStale }));
    }
  }
}

function about(
  node: { upstream: string; address: string },
  { upstreams }: Pick<Readable, "upstreams">,
) {
  const subject = `${upstreams.get(node.upstream)?.name ?? node.upstream} ${node.address}`;
  return { subject, place: nodePlace(nodeKey(node)), lane: nodeKey(node) };
}
