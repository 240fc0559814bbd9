import type { FindingKind } from "../kinds/finding/finding";
import { formatNumber } from "../util/format";
import { gatewaysOf } from "../kinds/gateway/read-gateway";
import { nodeKey } from "../model/model";
import { nodeReason, upstreamName } from "../kinds/node/read-node";
import type { State, UpstreamNode } from "../core/state";
import { failing, removed, unsure, well, type Condition, type Judgement } from "./judgement";

const DISAGREEMENTS: FindingKind[] = ["dead_node_in_use", "forgotten_state"];
const AGREEING = ["unhealthy", "mostly_unhealthy", "no_checks"];
const notProbed = removed("it is no longer probed");

export const nodeDown: Condition = {
  subjects: ({ nodes }) => nodes.keys(),
  judge(key, state) {
    const node = state.nodes.get(key);
    if (!node) return absent(upstreamOf(key), state);
    if (node.status === "unchecked") return notProbed;
    if (isDown(node)) return failing(nodeName(node, state), node.reason);
    return isUp(node) ? well : unsure(nodeReason(node));
  },
};

export const upstreamDown: Condition = {
  subjects: ({ upstreams }) => upstreams.keys(),
  judge(id, state) {
    const upstream = state.upstreams.get(id);
    if (!upstream) return absent(id, state);
    const all = upstream.addresses.flatMap(
      (address) => state.nodes.get(nodeKey({ upstream: id, address })) ?? [],
    );
    // A node without weight takes no traffic, so its health saves nobody.
    const nodes = all.some(hasWeight) ? all.filter(hasWeight) : all;
    const [first] = nodes;
    if (!first) return absent(id, state, "all its nodes were removed");
    if (nodes.some(isUp)) return well;
    if (nodes.every(({ status }) => status === "unchecked")) return notProbed;
    if (!nodes.every(isDown)) return unsure("no node is known to be healthy");
    const which =
      nodes.length === 1 ? "its only node is" : `all ${formatNumber(nodes.length)} nodes are`;
    return failing(upstreamName(upstream), `${which} down; ${first.address}: ${first.reason}`);
  },
};

export const gatewayDisagreement: Condition = {
  subjects: ({ findings }) =>
    new Set(
      [...findings.values()]
        .filter(({ kind }) => DISAGREEMENTS.includes(kind))
        .map(({ object = "", address = "" }) => nodeKey({ upstream: object, address })),
    ),
  judge(key, state) {
    const node = state.nodes.get(key);
    if (!node) return absent(upstreamOf(key), state);
    const [finding] = DISAGREEMENTS.flatMap((kind) => state.findings.get(`${kind}:${key}`) ?? []);
    if (finding) return failing(nodeName(node, state), finding.message);

    // A finding also goes with a restart, or a gateway that stops answering. That is no agreement.
    if (node.status === "unchecked") return notProbed;
    if (isUp(node)) return well;
    const gateways = gatewaysOf(state.gateways, sourceOf(node.upstream));
    if (gateways.length === 0) return absent(node.upstream, state, "its gateways were removed");
    const agree = gateways.every(({ verdicts }) => AGREEING.includes(verdicts[key]?.status ?? ""));
    return agree ? well : unsure("not every gateway is known to have stopped using it");
  },
};

function isDown({ status, stale }: UpstreamNode): boolean {
  return !stale && (status === "unhealthy" || status === "mostly_unhealthy");
}

/** `mostly_healthy` is not enough: a dead node passes through it whenever its checker starts anew. */
function isUp({ status, stale, warning }: UpstreamNode): boolean {
  return !stale && !warning && status === "healthy";
}

function hasWeight({ weight }: UpstreamNode): boolean {
  return weight > 0;
}

function nodeName({ upstream: id, address }: UpstreamNode, { upstreams }: State): string {
  const upstream = upstreams.get(id);
  return `${address} in ${upstream ? upstreamName(upstream) : id}`;
}

const upstreamOf = (key: string) => key.slice(0, key.lastIndexOf("@"));
const sourceOf = (upstream: string) => upstream.split("/", 1)[0] ?? "";

/** What is missing from the state was removed only if whatever would list it is being heard. */
function absent(upstream: string, state: State, why?: string): Judgement {
  const source = sourceOf(upstream);
  const watch = state.watches.get(source);
  if (watch && watch.status !== "live") return unsure(`the watch ${source} is not live`);
  const isDiscovered = state.upstreams.get(upstream)?.discovery !== undefined;
  const reporters = isDiscovered ? gatewaysOf(state.gateways, source) : [];
  return reporters.every(({ status }) => status === "reachable")
    ? removed(why)
    : unsure("a gateway that reports its nodes does not answer");
}
