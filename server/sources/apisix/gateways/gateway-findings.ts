import type { FindingSpec } from "@/lib/kinds/finding/finding";
import { nodeKey } from "@/lib/kinds/node/node";
import { formatDuration, formatList } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import type { Trouble } from "./gateway-auditor";

/** One finding for each node and kind, however many gateways it is about. */
export function gatewayFindings(
  troubles: Trouble[],
  { name: source, prefix }: { name: string; prefix: string },
): FindingSpec[] {
  const alike = groupBy(troubles, (trouble) => `${trouble.kind}:${nodeKey(trouble)}`);
  return [...alike].map(([id, members]) => {
    const [{ kind, upstream: object, address }] = members;
    const byEvidence = [...groupBy(members, ({ evidence }) => evidence).values()];
    const key = prefix + object.slice(source.length + 1);
    return { id, kind, source, object, key, address, message: byEvidence.map(tell).join(" ") };
  });
}

function tell(troubles: [Trouble, ...Trouble[]]): string {
  const [{ kind, address, evidence, explainedMs }] = troubles;
  const many = troubles.length > 1;
  const who = `Gateway${many ? "s" : ""} ${formatList(troubles.map(({ gateway }) => gateway))}`;
  const [is, has, keeps, its] = many
    ? ["are", "have", "keep", "their"]
    : ["is", "has", "keeps", "its"];
  switch (kind) {
    case "forgotten_state":
      return evidence === "counters"
        ? `${who} forgot that ${address} was down: it went from unhealthy to healthy without one successful check.`
        : `${who} forgot that ${address} was down: it went back into use while every probe from here failed.`;
    case "dead_node_in_use": {
      const still = `${who} still ${has} ${address} as healthy, although it is down from here`;
      const frozen = `${its} verdicts are frozen, as after a reload with no request since, and the next requests will fail`;
      if (evidence === "frozen") return `${still}: ${frozen}.`;
      if (evidence === "unmoved") {
        return `${still}, and ${has} counted no failure. Unless the node can be reached from there, ${frozen}.`;
      }
      return `${who} kept sending traffic to ${address}, which is down from here, for longer than the ${formatDuration(explainedMs)} that its check explains.`;
    }
    case "dead_node_unchecked":
      return evidence === "plugin_config"
        ? `${who} ${is} not checking ${address}, which is down from here, so its share of requests fails. APISIX 3.18 never starts a checker for a route with both plugin_config_id and an inline upstream: give the route an upstream_id.`
        : `${who} ${is} not checking ${address}, which is down from here. A checker starts only with the upstream's first request, so the first requests will go to this node too.`;
    case "gateway_flapping":
      return `${who} ${keeps} ejecting ${address}, which passes every probe from here. ${
        evidence === "passive"
          ? "It probably fails real requests: passive checks eject it, and active checks bring it back."
          : "The way from there to the node may be unsteady."
      }`;
  }
}
