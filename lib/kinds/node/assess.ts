import type { Readable } from "@/lib/core/state";
import { unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  isFailing,
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
} from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { heldSince } from "@/lib/model/trail";
import {
  configOf,
  keywordsOf,
  notProbed,
  notUsed,
  trafficOf,
  unlisted,
  upstreamName,
  type Upstream,
} from "../upstream/upstream";
import {
  isDoubted,
  isDown,
  isUnreached,
  isUp,
  nodeKey,
  upstreamOf,
  wentDownAt,
  type UpstreamNode,
} from "./node";
import { causesOfPod, describePods, objectsOfPod } from "./pod";

type State = UpstreamNode["trail"][number]["value"];

export const nodeReadings: Record<State, Reading> = {
  healthy: { tone: "ok", label: "Healthy" },
  warning: { tone: "warn", label: "Unlisted status" },
  mostly_healthy: { tone: "warn", label: "Mostly healthy" },
  mostly_unhealthy: { tone: "bad", label: "Mostly unhealthy" },
  unhealthy: { tone: "bad", label: "Unhealthy" },
  unknown: { tone: "unknown", label: "Unknown" },
  unchecked: { tone: "off", label: "Unchecked" },
  stale: staleReading,
  unused: { tone: "off", label: "Failing, unused" },
};

const doubtful: Reading = { tone: "warn", label: "Doubtful" };
const MAY_BE_OLD =
  "it may be an old address, since a gateway refreshes discovered nodes only to serve a request";

const down = { kind: "node_down", is: "is down", several: "upstream nodes are down" };

/** Told apart from the other stale nodes, among which it would be lost. */
const lastSeenDown = {
  is: "was down when last seen",
  several: "upstream nodes were down when last seen",
};

const faultOf: Record<State, typeof down | undefined> = {
  healthy: undefined,
  unchecked: undefined,
  unused: undefined,
  unhealthy: down,
  mostly_unhealthy: down,
  mostly_healthy: {
    kind: "node_in_doubt",
    is: "is in doubt",
    several: "upstream nodes are in doubt",
  },
  warning: {
    kind: "unlisted_status",
    is: "gives an unlisted status",
    several: "upstream nodes give an unlisted status",
  },
  stale: { kind: "node_stale", is: "is stale", several: "upstream nodes are stale" },
  unknown: {
    kind: "node_unknown",
    is: "is not known yet",
    several: "upstream nodes are not known yet",
  },
};

export function nodeState(
  node: Pick<UpstreamNode, "status" | "warning" | "unused"> & { stale?: boolean },
): State {
  if (node.stale) return "stale";
  const state = node.warning && node.status === "healthy" ? "warning" : node.status;
  return node.unused && isFailing(nodeReadings[state].tone) ? "unused" : state;
}

/** The reading of `assessNode` alone, for a pass over thousands. */
export function readNode(node: UpstreamNode): Reading {
  return isDoubted(node) ? doubtful : nodeReadings[nodeState(node)];
}

/** Of failing nodes. Configuring an upstream writes each of its nodes anew, so the row is all that counts. */
const assessed = new WeakMap<UpstreamNode, Assessment>();

export function assessNode(
  node: UpstreamNode,
  { upstreams, watches }: Pick<Readable, "upstreams" | "watches">,
): Assessment {
  const known = assessed.get(node);
  if (known) return known;
  const upstream = upstreams.get(node.upstream);
  const context = upstream ? upstreamName(upstream) : node.upstream;
  const standing = nodeStanding(node);
  const config = upstream ? configOf(upstream, watches) : [];
  // An object that begins with a spread is several times slower to build, and there are many.
  const assessment: Assessment = {
    reading: standing.reading,
    reason: standing.reason,
    since: standing.since,
    name: node.address,
    context,
    keywords: upstream && keywordsOf(upstream),
    place: nodePlace(nodeKey(node)),
    standby: node.weight <= 0 || undefined,
    lane: { id: node.upstream, name: context },
    objects: node.pod ? [...config, ...objectsOfPod(node.pod)] : config,
    sources: [upstream?.watch ?? "static"],
    faults: upstream ? faultsOf(node, upstream, standing) : [],
  };
  if (isFailing(standing.reading.tone)) assessed.set(node, assessment);
  return assessment;
}

/** "Down: HTTP 200" would read as a contradiction. */
export function reasonOf({ status, counters, reason }: UpstreamNode): string {
  const isRecovering = status === "mostly_unhealthy" && counters.success > 0;
  return isRecovering ? `recovering (${reason})` : reason;
}

export function nodeStanding(node: UpstreamNode): Standing {
  const reading = readNode(node);
  if (isDoubted(node))
    return { reading, reason: `${node.reason}; ${MAY_BE_OLD}`, since: node.since };
  if (nodeState(node) === "unused") {
    return { reading, reason: `${node.reason}, but ${notUsed}`, since: node.since };
  }
  if (!node.stale) return { reading, reason: reasonOf(node), since: node.since };
  const reason = `result overdue; last known ${nodeReadings[node.status].label.toLowerCase()}`;
  return { reading, reason, since: node.trail.at(-1)?.at ?? node.since };
}

/** Upstreams that share an address each check it for themselves, but it is one machine that is down. */
function faultsOf(node: UpstreamNode, upstream: Upstream, standing: Standing): Fault[] {
  const fault = faultOf[isDoubted(node) ? "mostly_healthy" : nodeState(node)];
  if (!fault) return [];
  const { address, stale, trail, pod } = node;
  const { is, several } =
    stale && !node.unused && isDown({ ...node, stale: false }) ? lastSeenDown : fault;
  const cutOff = !stale && isUnreached(node) ? ["all", upstream.watch ?? "all"] : [];
  const { site } = upstream;
  const isUnheard = site !== undefined && (stale || node.status === "unknown");
  return [
    {
      reading: standing.reading,
      since:
        fault === down
          ? wentDownAt(node)
          : (heldSince(trail, (was) => faultOf[was] === fault) ?? standing.since),
      kind: fault.kind,
      subject: nodeKey(node),
      shared: address,
      name: `${address} in ${upstreamName(upstream)}`,
      title: `${address} ${is}`,
      several,
      reason: pod ? `${standing.reason}; it is ${describePods([pod])}` : standing.reason,
      dependsOn: [
        ...(isUnheard ? [problemId("site_unobserved", site)] : []),
        ...(pod && !stale ? causesOfPod(pod) : []),
        ...cutOff.map((source) => problemId("no_node_reachable", source)),
      ],
      affects: trafficOf(upstream),
      redundant: true,
      described: true,
    },
  ];
}

/** Its first failed probe, which comes a threshold before it is down. */
export function failingSince({ trail }: UpstreamNode): string | undefined {
  return heldSince(trail, (was) => was === "mostly_healthy" || faultOf[was] === down);
}

export function nodePlace(node: string): Place {
  return { view: "upstreams", node };
}

export const nodeAlerts: AlertRule[] = [
  {
    kind: "node_down",
    firstSeen(key, { nodes }) {
      const node = nodes.get(key);
      return node && failingSince(node);
    },
    label: "Node down",
    severity: "warning",
    ending(key, state) {
      const node = state.nodes.get(key);
      if (!node) return unlisted(upstreamOf(key), state);
      if (node.status === "unchecked") return notProbed;
      if (node.unused && !isUp(node)) return unlisted(node.upstream, state, notUsed);
      return isUp(node) ? well : unsure(nodeStanding(node).reason);
    },
    place: nodePlace,
  },
];
