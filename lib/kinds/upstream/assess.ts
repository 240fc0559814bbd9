import type { Readable, State } from "@/lib/core/state";
import { removed, unsure, well, type AlertRule, type Ending } from "@/lib/model/alert-rule";
import {
  compareTones,
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
} from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { formatNumber, uncapitalise } from "@/lib/util/format";
import { failingSince, readNode, reasonOf } from "../node/assess";
import { isDoubted, isDown, isUp, wentDownAt, type UpstreamNode } from "../node/node";
import { describePods, objectsOfPod, type Pod } from "../node/pod";
import { objectId } from "../object/object";
import { answerUnknown, uncheckedNodes, whyNodesUnknown } from "./unchecked";
import {
  configOf,
  isInvalid,
  keywordsOf,
  notUsed,
  perUpstream,
  trafficOf,
  unlisted,
  upstreamName,
  type Upstream,
} from "./upstream";

const noHealthyNode: Reading = { tone: "bad", label: "No healthy node" };

/** A node without weight takes no traffic, so its health saves nobody. */
function inUse(members: UpstreamNode[]): UpstreamNode[] {
  const weighted = members.filter(({ weight }) => weight > 0);
  return weighted.length > 0 ? weighted : members;
}

export function assessUpstream(
  upstream: Upstream,
  state: Pick<Readable, "nodes" | "at"> & Partial<Pick<Readable, "watches" | "objects">>,
): Assessment {
  const own =
    upstream.addresses.length === 0
      ? assessEmpty(upstream, state)
      : assessMembers(upstream, state.nodes);
  const { watches, objects } = state;
  if (own.faults.length === 0 || !watches || !objects) return own;
  const pods = inUse(membersOf(upstream, state.nodes)).map(({ pod }) => pod);
  const behind = pods.slice(0, 2).flatMap((pod) => (pod ? objectsOfPod(pod) : []));
  const chain = pods.every((pod) => pod !== undefined) ? chainOf(pods, objects) : undefined;
  return {
    ...own,
    objects: [...configOf(upstream, watches), ...behind],
    faults: own.faults.map((fault) =>
      chain && fault.madeOf ? { ...fault, reason: `${chain}; ${fault.reason}` } : fault,
    ),
  };
}

/** "its 3 nodes are pods of shop/web on n4, which is NotReady". */
function chainOf(pods: Pod[], objects: Readable["objects"]): string | undefined {
  const [first] = pods;
  if (!first) return undefined;
  const { cluster, node: key = "" } = first;
  const host = pods.every(({ node }) => node === key)
    ? objects.get(objectId({ cluster, kind: "Node", key }))
    : undefined;
  const isDead = host?.problem === "kube_node_not_ready" && !host.gone && !host.staleSince;
  const its = pods.length === 1 ? "its node is" : `its ${formatNumber(pods.length)} nodes are`;
  return `${its} ${describePods(pods)}${isDead ? ", which is NotReady" : ""}`;
}

/** Its nodes stand for it on the timeline, since its reading depends on theirs. */
const assessMembers = perUpstream((upstream, members): Assessment => {
  const nodes = inUse(members);
  const outage =
    !upstream.partial && !upstream.unused && nodes.every(isDown) && !nodes.some(isDoubted)
      ? allDown(upstream, nodes, members)
      : undefined;
  const [best] = nodes.toSorted((a, b) => compareTones(readNode(b).tone, readNode(a).tone));
  const standing = outage ?? {
    reading: best ? readNode(best) : staleReading,
    reason: `${formatNumber(members.filter(isUp).length)} of ${formatNumber(members.length)} healthy`,
    since: best?.since ?? "",
  };
  const faults = [outage, staleConfig(upstream, members)].filter((fault) => fault !== undefined);
  const unchecked = uncheckedNodes(upstream, members);
  return { lane: false, faults, unchecked, ...about(upstream, standing) };
});

function allDown(upstream: Upstream, nodes: UpstreamNode[], members: UpstreamNode[]) {
  const [first] = nodes;
  if (!first) return undefined;
  const weighted = nodes.length < members.length ? " with weight" : "";
  const which =
    nodes.length === 1
      ? `its only node${weighted} is`
      : `all ${formatNumber(nodes.length)} nodes${weighted} are`;
  const fault = outageOf(upstream, "no healthy node", {
    reading: noHealthyNode,
    reason: `${which} down; ${first.address}: ${reasonOf(first)}`,
    since: nodes.map(wentDownAt).reduce((last, since) => (since > last ? since : last)),
  });
  return { ...fault, madeOf: nodes.map(({ address }) => problemId("node_down", address)) };
}

/** APISIX answers 503 for an upstream with no nodes, and an ingress controller writes one when no pod is ready. */
export function hasNoNodes(upstream: Upstream): boolean {
  const isEmpty = upstream.addresses.length === 0 && !whyNodesUnknown(upstream);
  return isEmpty && needsNodes(upstream);
}

/** A route that runs code may answer by itself, but nodes that it once had were there to be used. */
function needsNodes({ routes, emptied, discovery }: Upstream): boolean {
  const hadNodes = emptied === true || discovery !== undefined;
  return routes.some(({ enabled, mayAnswer }) => enabled && (hadNodes || !mayAnswer));
}

export function mayBeAnswered({ routes }: Upstream): boolean {
  return routes.some(({ enabled, mayAnswer }) => enabled && mayAnswer);
}

function assessEmpty(upstream: Upstream, { at }: Pick<Readable, "at">): Assessment {
  const { id, discovery, emptySince: since = at } = upstream;
  if (!hasNoNodes(upstream)) {
    const hidden = whyNodesUnknown(upstream);
    const unknown = hidden ?? (mayBeAnswered(upstream) ? answerUnknown : undefined);
    const [label, reason] = unknown
      ? [hidden ? "Nodes not known" : "Empty", uncapitalise(unknown.why.slice(0, -1))]
      : ["Empty", "it has no nodes, and no enabled route uses it"];
    return {
      ...about(upstream, { reading: { tone: "off", label }, reason, since }),
      lane: false,
      faults: [],
      unchecked:
        unknown && !upstream.unused
          ? [{ what: `upstream ${upstreamName(upstream)}`, ...unknown }]
          : [],
    };
  }
  const result = mayBeAnswered(upstream)
    ? "a request fails unless its route's own code answers it"
    : "its routes answer 503";
  const fault =
    lastKnownEmpty(upstream) ??
    outageOf(upstream, "no nodes", {
      reading: { tone: "bad", label: "No nodes" },
      reason: `${discovery ? "discovery yields" : "it has"} no nodes, so ${result}`,
      since,
    });
  return {
    ...about(upstream, fault),
    lane: { id, name: upstreamName(upstream) },
    faults: [fault],
  };
}

function lastKnownEmpty(upstream: Upstream): Fault | undefined {
  const { id, watch = "", staleSince: since } = upstream;
  if (since === undefined) return undefined;
  return {
    kind: "upstream_stale",
    subject: id,
    title: `upstream ${upstreamName(upstream)} had no nodes when last seen`,
    several: "upstreams had no nodes when last seen",
    reading: staleReading,
    reason: "its watch is not live; last known to have no nodes",
    since,
    dependsOn: ["down", "syncing", "stale"].map((how) => problemId(`watch_${how}`, watch)),
    affects: trafficOf(upstream),
  };
}

function outageOf(upstream: Upstream, lacks: string, standing: Standing): Fault {
  return {
    ...standing,
    kind: "upstream_down",
    subject: upstream.id,
    title: `upstream ${upstreamName(upstream)} has ${lacks}`,
    several: `upstreams have ${lacks}`,
    affects: trafficOf(upstream),
  };
}

/** On a card that leaves out the watch, which elsewhere tells of this itself. */
function staleConfig({ id, watch }: Upstream, [node]: UpstreamNode[]): Fault | undefined {
  if (watch !== undefined || !node?.configStale) return undefined;
  const title = "the nodes' config is stale";
  return {
    ...{ kind: "config_stale", subject: id, shared: "config", title, several: title },
    reading: staleReading,
    reason: "the watch that it is read from is not live",
    since: node.since,
  };
}

function about(upstream: Upstream, { reading, reason, since }: Standing) {
  return {
    name: upstreamName(upstream),
    keywords: keywordsOf(upstream),
    place: upstreamPlace(upstream.id),
    reading,
    reason,
    since,
  };
}

export function upstreamPlace(q: string): Place {
  return { view: "upstreams", q };
}

function endingOfEmpty(upstream: Upstream, state: State): Ending {
  if (trafficOf(upstream).routeCount === 0) {
    return unlisted(upstream.id, state, "it has no nodes, and no enabled route uses it");
  }
  if (!needsNodes(upstream))
    return unlisted(upstream.id, state, "its routes may answer by themselves");
  if (upstream.staleSince) return unsure("its watch is not live");
  return unsure(isInvalid(upstream) ? "its value is invalid" : "its nodes are not known");
}

const membersOf = perUpstream((_, members) => members);

export const upstreamAlerts: AlertRule[] = [
  {
    kind: "upstream_down",
    firstSeen(id, state) {
      const upstream = state.upstreams.get(id);
      const nodes = upstream ? inUse(membersOf(upstream, state.nodes)) : [];
      return nodes
        .flatMap((node) => failingSince(node) ?? [])
        .sort()
        .at(-1);
    },
    label: "No healthy node",
    severity: "critical",
    ending(id, state) {
      const upstream = state.upstreams.get(id);
      if (!upstream) return unlisted(id, state);
      const nodes = inUse(membersOf(upstream, state.nodes));
      if (nodes.length === 0) return endingOfEmpty(upstream, state);
      if (nodes.some(isUp)) return well;
      if (upstream.unused) return unlisted(id, state, notUsed);
      if (nodes.every(({ status }) => status === "unchecked")) {
        return upstream.refilled ? well : removed("its nodes are not probed");
      }
      return unsure("no node is known to be healthy");
    },
    place: upstreamPlace,
  },
];
