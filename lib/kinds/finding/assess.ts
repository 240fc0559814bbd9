import type { Readable } from "@/lib/core/state";
import { unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  compareTones,
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
} from "@/lib/model/assessment";
import { allFindings, type Place } from "@/lib/model/place";
import { compareNames } from "@/lib/util/format";
import { gatewaysOf } from "../gateway/assess";
import { nodePlace } from "../node/assess";
import { isDown, isUnreached, isUp, nodeKey, upstreamOf } from "../node/node";
import { upstreamPlace } from "../upstream/assess";
import { notProbed, notUsed, sourceOf, trafficOf, unlisted } from "../upstream/upstream";
import type { Finding, FindingKind, FindingTopic } from "./finding";

export const FINDINGS_LANE = { id: "Findings", name: "Findings" };

export const findingReadings: Record<FindingKind, Reading> = {
  dead_node_in_use: { tone: "bad", label: "Down and in use" },
  no_node_reachable: { tone: "bad", label: "None reachable" },
  all_nodes_down: { tone: "bad", label: "Every node down" },
  no_nodes: { tone: "bad", label: "No nodes" },
  source_empty: { tone: "warn", label: "Empty" },
  forgotten_state: { tone: "warn", label: "State forgotten" },
  dead_node_unchecked: { tone: "warn", label: "Down and unchecked" },
  gateway_flapping: { tone: "warn", label: "Flapping" },
  invalid_value: { tone: "warn", label: "Invalid value" },
  dangling_reference: { tone: "warn", label: "Dangling id" },
  unknown_check_key: { tone: "warn", label: "Unknown key" },
  missing_check_block: { tone: "warn", label: "Missing block" },
  unlisted_status: { tone: "warn", label: "Unlisted status" },
  probes_slowed: { tone: "warn", label: "Rate capped" },
};

type Words = [title: (name: string, topic: FindingTopic) => string, several: string];

/** A kind with no words is already a fault of its upstream or its nodes. */
const words: Record<FindingKind, Words | undefined> = {
  dead_node_in_use: [
    (_, { address }) => `a gateway is using the dead node ${address ?? ""}`,
    "dead nodes are in use by gateways",
  ],
  forgotten_state: [
    (_, { address }) => `a gateway forgot the dead node ${address ?? ""}`,
    "dead nodes were forgotten by gateways",
  ],
  dead_node_unchecked: [
    (_, { address }) => `a gateway is not checking the dead node ${address ?? ""}`,
    "dead nodes are not checked by gateways",
  ],
  gateway_flapping: [
    (_, { address }) => `a gateway keeps ejecting ${address ?? ""}`,
    "nodes keep being ejected by gateways",
  ],
  no_node_reachable: [
    (_, { source }) => `Watchglass can reach no node${source === undefined ? "" : ` of ${source}`}`,
    "sources have no reachable node",
  ],
  source_empty: [(name) => `watch ${name} finds nothing`, "watches find nothing"],
  invalid_value: [(name) => `the value of ${name} is invalid`, "values are invalid"],
  dangling_reference: [(name) => `an id in ${name} leads nowhere`, "objects have dangling ids"],
  unknown_check_key: [
    (name) => `the check of ${name} has an unknown key`,
    "checks have unknown keys",
  ],
  missing_check_block: [(name) => `the check of ${name} lacks a block`, "checks lack a block"],
  probes_slowed: [() => "probes are slowed by the rate cap", "rate caps slow the probes"],
  all_nodes_down: undefined,
  no_nodes: undefined,
  unlisted_status: undefined,
};

/** A mistake in the config stands whoever uses it. A failure of nodes that get no traffic hurts nobody. */
export function readFinding(
  { kind, object = "", address, unused }: Pick<Finding, "kind" | "object" | "address" | "unused">,
  upstreams?: Readable["upstreams"],
): Reading {
  // That an upstream has no nodes is no fresher than the upstream.
  if (kind === "no_nodes" && upstreams?.get(object)?.staleSince) return staleReading;
  const reading = findingReadings[kind];
  const isOfNodes =
    address !== undefined || kind === "all_nodes_down" || kind === "unlisted_status";
  return unused && isOfNodes ? { tone: "off", label: `${reading.label}, unused` } : reading;
}

export function assessFinding(finding: Finding, { upstreams }: Readable): Assessment {
  const { kind, object, address, message: reason, since } = finding;
  const name = findingName(finding, upstreams);
  const standing = { reading: readFinding(finding, upstreams), reason, since };
  const about = { ...standing, name, place: findingPlace(finding) };
  const [title, several] = words[kind] ?? [];
  if (!title || several === undefined || standing.reading.tone === "off") {
    return { ...about, lane: false, faults: [] };
  }

  const upstream = object === undefined ? undefined : upstreams.get(object);
  const fault: Fault = {
    ...standing,
    kind,
    subject: subjectOf(finding),
    name: address === undefined ? name : `${address} in ${upstream?.name ?? object ?? ""}`,
    shared: address,
    title: title(name, finding),
    several,
    includes: kind === "dead_node_in_use" ? [problemId("node_down", address ?? "")] : [],
    affects: upstream && trafficOf(upstream),
    // It outlasts its upstream until the gateways are next asked, and its alert would lose its team.
    ...(address !== undefined && !upstream && { pages: false }),
    described: true,
  };
  return { ...about, lane: FINDINGS_LANE, faults: [fault] };
}

function subjectOf({ kind, source, object, address }: FindingTopic): string {
  if (object === undefined) return source ?? (kind === "probes_slowed" ? "probes" : "all");
  return address === undefined ? object : nodeKey({ upstream: object, address });
}

/** What a finding is about, in a few words. */
export function findingName(
  { kind, source, object, address }: FindingTopic,
  upstreams: Readable["upstreams"],
): string {
  if (kind === "probes_slowed") return "Probes";
  if (kind === "source_empty") return source ?? "";
  if (object === undefined) return source === undefined ? "All nodes" : `All nodes of ${source}`;
  const name = upstreams.get(object)?.name ?? object;
  return address === undefined ? name : `${name} ${address}`;
}

/** Where to see what a finding is about. */
export function findingPlace({ kind, source, object, key, address }: FindingTopic): Place {
  if (kind === "source_empty") return { view: "watches", watch: source };
  if (object === undefined) return allFindings;
  if (address !== undefined) return nodePlace(nodeKey({ upstream: object, address }));
  return words[kind] ? { view: "watches", watch: source, object: key } : upstreamPlace(object);
}

export function worstFindingsFirst(findings: Iterable<Finding>): Finding[] {
  const toneOf = (finding: Finding) => readFinding(finding).tone;
  return [...findings].sort(
    (a, b) => compareTones(toneOf(a), toneOf(b)) || compareNames(a.id, b.id),
  );
}

const EJECTED = ["unhealthy", "mostly_unhealthy", "mixed"];
const AGREEING = ["unhealthy", "mostly_unhealthy", "no_checks"];

export const findingAlerts: AlertRule[] = [
  {
    kind: "no_node_reachable",
    label: "No node reachable",
    severity: "critical",
    ending(source, state) {
      const nodes = [...state.nodes.values()].filter(
        ({ upstream, status, unused }) =>
          status !== "unchecked" && !unused && (source === "all" || sourceOf(upstream) === source),
      );
      if (nodes.length === 0) return unlisted(source, state, "no node is probed any more");
      const isReached = nodes.some((node) => isUp(node) || (isDown(node) && !isUnreached(node)));
      return isReached ? well : unsure("no node is known to have been reached");
    },
    place: () => allFindings,
  },
  {
    kind: "gateway_disagreement",
    faults: ["dead_node_in_use", "forgotten_state"],
    label: "Gateway disagreement",
    severity: "critical",
    // A finding also goes with a restart, or a gateway that stops answering. That is no agreement.
    ending(key, state) {
      const node = state.nodes.get(key);
      if (!node) return unlisted(upstreamOf(key), state);
      if (node.status === "unchecked") return notProbed;
      if (isUp(node)) return well;
      if (node.unused) return unlisted(node.upstream, state, notUsed);
      const gateways = gatewaysOf(state.gateways, sourceOf(node.upstream));
      if (gateways.length === 0) return unlisted(node.upstream, state, "its gateways were removed");
      const agree = gateways.every(({ verdicts }) =>
        AGREEING.includes(verdicts[key]?.status ?? ""),
      );
      return agree ? well : unsure("not every gateway is known to have stopped using it");
    },
    place: nodePlace,
  },
  {
    kind: "gateway_flapping",
    label: "Node flapping on a gateway",
    severity: "warning",
    ending(key, state) {
      const node = state.nodes.get(key);
      if (!node) return unlisted(upstreamOf(key), state);
      const gateways = gatewaysOf(state.gateways, sourceOf(node.upstream));
      if (gateways.length === 0) return unlisted(node.upstream, state, "its gateways were removed");
      const isSteady = gateways.every(
        ({ status, verdicts }) =>
          status === "reachable" && !EJECTED.includes(verdicts[key]?.status ?? ""),
      );
      return isSteady ? well : unsure("not every gateway is known to be using it");
    },
    place: nodePlace,
  },
];
