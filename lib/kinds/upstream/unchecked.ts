import type { Unchecked } from "@/lib/model/assessment";
import type { UpstreamNode } from "../node/node";
import { isInvalid, upstreamName, type Upstream } from "./upstream";

type Words = Omit<Unchecked, "what">;

/** Why an upstream's nodes are not probed. */
export const unprobedWords: Record<NonNullable<Upstream["unprobed"]>, Words> = {
  probes_off: {
    why: "Probes are turned off for this source.",
    fix: "Remove probe: false from the source.",
  },
  no_check: {
    why: "No active check is set.",
    fix: "Add checks.active to the upstream, or a defaultCheck to Watchglass's config.",
  },
  passive_only: {
    why: "Only passive checks are set, and they need the gateway's traffic.",
    fix: "Add checks.active to the upstream, or a defaultCheck to Watchglass's config.",
  },
  method_refused: {
    why: "The check's http_method is not one that Watchglass may send.",
    fix: "Add the method to probes.methods, if it is safe to send it again and again.",
  },
};

/** Why nobody knows the nodes of an upstream that has them from discovery. */
const undiscoveredWords: Record<NonNullable<Upstream["undiscovered"]>, Words> = {
  static: {
    why: "The nodes come from service discovery, which only a gateway can ask.",
    fix: "List its nodes in Watchglass's config, or watch the gateway's etcd.",
  },
  no_gateways: {
    why: "The nodes come from service discovery, and no gateway is listed that could report them.",
    fix: "Add each gateway's Control API to the source's gateways.",
  },
  no_check: {
    why: "The nodes come from service discovery, and a gateway reports only those that it checks.",
    fix: "Add checks.active to the upstream.",
  },
  not_reported: {
    why: "The nodes come from service discovery, and no gateway has reported any.",
    fix: "Send the upstream a request: a gateway starts its checker with the first one.",
  },
};

const opaqueWords: Record<NonNullable<Upstream["opaque"]>, Words> = {
  plugin: {
    why: "Its checks belong to the ai-proxy-multi plugin and send each provider's key, so only the gateway runs them.",
    fix: "List the endpoints under upstreams in Watchglass's config, with a check of their own.",
  },
  variables: {
    why: "Its nodes or its check use ${{VARIABLES}}, whose values only the gateway knows.",
    fix: "Point the source's file at a copy that has them filled in.",
  },
};

const invalid: Words = {
  why: "Its value is invalid and no valid one has been seen, so its nodes are not known.",
  fix: "Mend the value. Its finding says what is wrong.",
};

export const answerUnknown: Words = {
  why: "It has no nodes, and its routes run code that may answer without one.",
  fix: "Give it nodes, or take it off the routes if they need none.",
};

const denied: Words = {
  why: "The address is in probes.deny.",
  fix: "Take its range out of probes.deny, if Watchglass may connect there.",
};

/** Why it lists no nodes though it may have some. Nothing, if it is known to have none. */
export function whyNodesUnknown(upstream: Upstream): Words | undefined {
  const { discovery, undiscovered = "not_reported" } = upstream;
  if (isInvalid(upstream)) return invalid;
  if (upstream.opaque) return opaqueWords[upstream.opaque];
  return discovery && !discovery.empty ? undiscoveredWords[undiscovered] : undefined;
}

/** Those of an upstream's nodes that nobody probes. */
export function uncheckedNodes(upstream: Upstream, members: UpstreamNode[]): Unchecked[] {
  const nodes = members.filter(({ status }) => status === "unchecked");
  if (nodes.length === 0) return [];
  const { unprobed, check, refusal, notes } = upstream;
  const what = `upstream ${upstreamName(upstream)}`;
  if (unprobed) return [{ what, ...unprobedWords[unprobed] }];
  // Under a check that runs, only the deny list leaves a node out.
  if (check) return nodes.map(({ address }) => ({ what: `node ${address}`, ...denied }));
  if (refusal !== undefined) return [{ what, ...unprobedWords.method_refused }];
  // Older records have the cause only as a note, and a card is told none.
  const noted = Object.values(unprobedWords).find(({ why }) => notes.includes(why));
  const fix = "They need checks.active or a defaultCheck, and a source without probe: false.";
  return [{ what, ...(noted ?? { why: "Its nodes are not probed.", fix }) }];
}
