import type { EventOf } from "@/lib/core/events";
import { NO_RESULT, noCounts, nodeKey, NOT_PROBED } from "@/lib/model/model";
import type { UpstreamNode } from "@/lib/core/state";
import { extend } from "@/lib/model/trail";
import type { Draft } from "@/lib/model/draft";

export function upstreamConfigured(draft: Draft, event: EventOf<"upstream.configured">): void {
  const { seq, at, type, upstream, nodes, ...spec } = event;
  const addresses = nodes.map((node) => node.address);
  removeNodes(draft, upstream, new Set(addresses));
  draft.upstreams.set(upstream, { id: upstream, ...spec, addresses });

  const configStale = spec.watch !== undefined && draft.watches.get(spec.watch)?.status !== "live";
  for (const { address, weight } of nodes) {
    const key = nodeKey({ upstream, address });
    const node = draft.nodes.get(key) ?? newNode(event, address);
    const isUnchecked = !spec.check && node.status === "unchecked";
    const reason = isUnchecked ? (spec.refusal ?? NOT_PROBED) : node.reason;
    draft.nodes.set(key, { ...node, weight, reason, configStale });
  }
}

export function upstreamRemoved(draft: Draft, { upstream }: EventOf<"upstream.removed">): void {
  removeNodes(draft, upstream, new Set());
  draft.upstreams.delete(upstream);
}

export function nodeObserved(draft: Draft, event: EventOf<"node.status" | "node.observed">): void {
  const { at, counters, reason, warning } = event;
  draft.nodes.update(nodeKey(event), (node) => {
    const status = event.type === "node.status" ? event.to : node.status;
    const probed = status !== "unknown" && status !== "unchecked";
    return {
      status,
      since: status === node.status ? node.since : at,
      counters,
      reason,
      warning,
      observedAt: probed ? at : null,
      stale: false,
      trail: extend(node.trail, at, warning && status === "healthy" ? "warning" : status),
    };
  });
}

export function nodeStale(draft: Draft, event: EventOf<"node.stale">): void {
  draft.nodes.update(nodeKey(event), (node) => ({
    stale: true,
    observedAt: event.observedAt,
    trail: extend(node.trail, event.observedAt ?? event.at, "stale"),
  }));
}

export function markConfigStale(draft: Draft, watch: string, configStale: boolean): void {
  for (const upstream of draft.upstreams.rows.values()) {
    if (upstream.watch !== watch) continue;
    for (const address of upstream.addresses) {
      draft.nodes.update(nodeKey({ upstream: upstream.id, address }), () => ({ configStale }));
    }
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
