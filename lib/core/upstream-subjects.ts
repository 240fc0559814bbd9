import type { Finding, FindingKind } from "../kinds/finding/finding";
import {
  allFindings,
  findingName,
  findingPlace,
  findingReadings,
} from "../kinds/finding/read-finding";
import { gatewayName, type Gateway } from "../kinds/gateway/gateway";
import { gatewayReadings } from "../kinds/gateway/read-gateway";
import { isUnreached } from "../kinds/finding/health-findings";
import { nodeKey } from "../model/model";
import type { State } from "./state";
import { nodeSubjects, type Subject } from "./subjects";

/**
 * How the headline says one finding of a kind, and what follows the number for several. The kinds
 * that are absent are already told by the entries of their nodes.
 */
const clauses: Partial<Record<FindingKind, Subject["clauses"]>> = {
  no_node_reachable: ["no node can be reached from here", "sources have no reachable node"],
  dead_node_in_use: ["a gateway is using a dead node", "dead nodes are in use by gateways"],
  forgotten_state: ["a gateway forgot a dead node", "dead nodes were forgotten by gateways"],
  invalid_value: ["a value in etcd is invalid", "values in etcd are invalid"],
  dangling_reference: ["an object has a dangling id", "objects have dangling ids"],
  unknown_check_key: ["a check has an unknown key", "checks have unknown keys"],
  missing_check_block: ["a check lacks a block", "checks lack a block"],
  probes_slowed: ["probes are slowed by the rate cap", "rate caps slow the probes"],
};

type Parts = Pick<State, "upstreams" | "nodes" | "gateways" | "findings">;

/** Nodes, gateways and findings, with each trouble told by only one of them. */
export function upstreamSubjects(state: Parts): Subject[] {
  const findings = [...state.findings.values()];
  const told = toldByFindings(findings, state);
  return [
    ...nodeSubjects(state).map((node) => (told.has(node.id) ? { ...node, told: true } : node)),
    ...[...state.gateways.values()].map(gatewaySubject),
    ...findings.flatMap((finding) => findingSubject(finding, state)),
  ];
}

/** The ids of the nodes' subjects that a finding stands in for. */
function toldByFindings(findings: Finding[], { upstreams, nodes }: Parts): Set<string> {
  const keys = findings.flatMap(({ kind, source, object: upstream = "", address = "" }) => {
    if (kind === "dead_node_in_use") return nodeKey({ upstream, address });
    if (kind !== "no_node_reachable") return [];
    return [...nodes.values()]
      .filter((node) => !node.stale && isUnreached(node))
      .filter((node) => source === undefined || upstreams.get(node.upstream)?.watch === source)
      .map(nodeKey);
  });
  return new Set(keys.map((key) => `node:${key}`));
}

function gatewaySubject(gateway: Gateway): Subject {
  const { id, source, status, error, since } = gateway;
  return {
    id: `gateway:${id}`,
    kind: "gateway",
    name: gatewayName(gateway),
    context: `gateway of ${source}`,
    reading: gatewayReadings[status],
    reason: error ?? (status === "reachable" ? "its Control API answers" : "no answer yet"),
    consequence: status === "unreachable" ? "its verdicts are not known" : undefined,
    since,
    place: allFindings,
  };
}

function findingSubject(finding: Finding, { upstreams }: Parts): Subject[] {
  const { id, kind, source, message, since } = finding;
  const [one, many] = clauses[kind] ?? [];
  if (one === undefined || many === undefined) return [];
  const isOfOneSource = kind === "no_node_reachable" && source !== undefined;
  return [
    {
      id: `finding:${id}`,
      kind: "finding",
      name: findingName(finding, upstreams),
      context: "",
      reading: findingReadings[kind],
      reason: message,
      clauses: [isOfOneSource ? `no node of ${source} can be reached from here` : one, many],
      since,
      place: findingPlace(finding),
    },
  ];
}
