import type { EventOf } from "@/lib/core/events";
import type { Draft } from "@/lib/core/state";
import { labelSamples, type Kind } from "@/lib/model/kind";
import { extend } from "@/lib/model/trail";
import { withFields } from "@/lib/util/with-fields";
import { nodeState } from "../node/assess";
import { NO_RESULT, noCounts, nodeKey, NOT_PROBED, type UpstreamNode } from "../node/node";
import { assessUpstream, hasNoNodes, upstreamAlerts } from "./assess";
import {
  isInvalid,
  nodeCards,
  picksNode,
  upstreamEvents,
  upstreamRow,
  type Upstream,
} from "./upstream";

export const upstreamKind: Kind<Upstream, typeof upstreamEvents> = {
  nouns: ["upstream", "upstreams"],
  counted: false,
  row: upstreamRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ id }) => ({ upstream: id }),
  events: upstreamEvents,
  apply: {
    "upstream.configured": configure,
    "upstream.matches": setMatches,
    "upstream.removed": ({ upstream }, draft) => {
      removeNodes(draft, upstream, new Set());
      draft.upstreams.delete(upstream);
    },
    "watch.added": followWatch,
    "watch.status": followWatch,
  },
  elapse: undefined,
  unobserved: (upstream, since) =>
    upstream.addresses.length === 0 && upstream.watch !== undefined
      ? { ...upstream, staleSince: upstream.staleSince ?? since }
      : upstream,
  assess: assessUpstream,
  lanes: { kind: "nodes", title: "Nodes" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "upstream.removed": ({ upstream, name }, { upstreams }) => ({
      mark: "deleted",
      subject: name ?? upstreams.get(upstream)?.name ?? upstream,
      happened: "was removed",
      lane: upstream,
    }),
  },
  alerts: upstreamAlerts,
  gauges: [
    {
      name: "upstream_label_info",
      help: "1 for each label of an upstream's own.",
      read: ({ id: upstream, labels }) => labelSamples({ upstream }, labels),
    },
  ],
  cards: nodeCards,
  isOnCard: (upstream, card) =>
    [undefined, ...upstream.addresses].some((address) => picksNode(upstream, address, card)),
  forCard(upstream, card) {
    const { id, name, watch, discovery, opaque, unused, emptySince, emptied, staleSince, strip } =
      upstream;
    const addresses = upstream.addresses.filter((address) => picksNode(upstream, address, card));
    const kinds = new Set(
      upstream.routes.filter(({ enabled }) => enabled).map(({ mayAnswer }) => mayAnswer),
    );
    return {
      ...{ id, name, addresses, opaque, unused, emptySince, emptied, staleSince, strip },
      site: upstream.site,
      watch: card.shows("watches", watch) ? watch : undefined,
      discovery: discovery && { ...discovery, type: "", service: "" },
      invalid: isInvalid(upstream) || undefined,
      partial: addresses.length < upstream.addresses.length || undefined,
      notes: [],
      // A card learns that it takes traffic, and not from where.
      routes: Array.from(kinds, (mayAnswer) => ({
        id: "",
        enabled: true,
        ...(mayAnswer && { mayAnswer }),
      })),
    };
  },
};

function configure(event: EventOf<"upstream.configured">, draft: Draft): void {
  const { seq, at, type, upstream, nodes, ...spec } = event;
  const addresses = nodes.map((node) => node.address);
  const before = draft.upstreams.get(upstream);
  // An outage starts when the nodes go, or when a route starts to use an upstream that has none.
  const wasOut = before !== undefined && hasNoNodes(before);
  const { strip, emptySince = at } = wasOut ? before : { strip: before?.strip };
  const refilled = !spec.check && (before?.refilled ?? before?.addresses.length === 0);
  const emptied = before && (before.addresses.length > 0 || before.emptied);
  const staleSince = isUnheard(spec.watch, draft) ? (before?.staleSince ?? at) : undefined;
  removeNodes(draft, upstream, new Set(addresses));
  draft.upstreams.set(upstream, {
    id: upstream,
    ...spec,
    addresses,
    ...(addresses.length === 0
      ? { emptySince, ...(emptied && { emptied }), ...(staleSince && { staleSince }) }
      : refilled && { refilled }),
    ...(strip && { strip }),
  });

  const { unused } = spec;
  if (before && before.unused !== unused) {
    for (const { id, object } of draft.findings.values()) {
      if (object === upstream) draft.findings.update(id, () => ({ unused }));
    }
  }

  const configStale = spec.watch !== undefined && draft.watches.get(spec.watch)?.status !== "live";
  for (const { address, weight } of nodes) {
    const key = nodeKey({ upstream, address });
    const node = draft.nodes.get(key) ?? newNode(event, address);
    const isUnchecked = !spec.check && node.status === "unchecked";
    const reason = isUnchecked ? (spec.refusal ?? NOT_PROBED) : node.reason;
    const listed = spec.discovery && (node.listed ?? "earlier");
    const own = { weight, reason, configStale, listed };
    draft.nodes.set(key, withFields(withUse(node, unused, at), own));
  }
}

function setMatches({ upstream, routes }: EventOf<"upstream.matches">, draft: Draft): void {
  const changed = new Map(routes.map(({ id, matches }) => [id, matches]));
  draft.upstreams.update(upstream, (row) => ({
    routes: row.routes.map((route) =>
      changed.has(route.id) ? { ...route, matches: changed.get(route.id) } : route,
    ),
  }));
  // A node's assessment holds the words that a search finds it by, and is kept with its row.
  for (const address of draft.upstreams.get(upstream)?.addresses ?? []) {
    draft.nodes.update(nodeKey({ upstream, address }), () => ({}));
  }
}

function withUse<Node extends Omit<UpstreamNode, "weight" | "configStale">>(
  node: Node,
  unused: boolean | undefined,
  at: string,
): Node {
  if (node.unused === unused) return node;
  return { ...node, unused, trail: extend(node.trail, at, nodeState({ ...node, unused })) };
}

function isUnheard(watch: string | undefined, { watches }: Draft): boolean {
  const status = watch === undefined ? undefined : watches.get(watch)?.status;
  return status !== undefined && status !== "live";
}

/** Nodes are probed whatever becomes of the watch. That there are none is only the watch's word. */
function followWatch({ at, watch }: { at: string; watch: string }, draft: Draft): void {
  const isStale = isUnheard(watch, draft);
  for (const { id, watch: source, addresses, staleSince } of draft.upstreams.values()) {
    if (source !== watch || addresses.length > 0 || isStale === (staleSince !== undefined))
      continue;
    draft.upstreams.update(id, () => ({ staleSince: isStale ? at : undefined }));
  }
}

function removeNodes(draft: Draft, upstream: string, keep: ReadonlySet<string>): void {
  for (const address of draft.upstreams.get(upstream)?.addresses ?? []) {
    if (!keep.has(address)) draft.nodes.delete(nodeKey({ upstream, address }));
  }
}

function newNode(
  { at, upstream, check }: EventOf<"upstream.configured">,
  address: string,
): Omit<UpstreamNode, "weight" | "configStale"> {
  const status = check ? "unknown" : "unchecked";
  return {
    upstream,
    address,
    status,
    counters: noCounts,
    since: at,
    reason: check ? NO_RESULT : NOT_PROBED,
    warning: false,
    observedAt: null,
    stale: false,
    trail: [{ at, value: status }],
  };
}
