import type { Readable } from "@/lib/core/state";
import { compareTones, type Assessment, type Fault, type Reading } from "@/lib/model/assessment";
import { allFindings } from "@/lib/model/place";
import { compareNames } from "@/lib/util/format";
import { nodeReadings } from "../node/assess";
import { syncFault, syncUnchecked } from "./config-sync";
import { gatewayName, type Gateway, type Verdict } from "./gateway";

/** A reading, and what it means where the label alone does not say. */
export type VerdictReading = Reading & { meaning?: string };

export const gatewayReadings: Record<Gateway["status"], Reading> = {
  reachable: { tone: "ok", label: "Reachable" },
  unreachable: { tone: "warn", label: "Unreachable" },
  unknown: { tone: "unknown", label: "Unknown" },
};

export const verdictReadings: Record<Verdict["status"], VerdictReading> = {
  healthy: nodeReadings.healthy,
  mostly_healthy: nodeReadings.mostly_healthy,
  mostly_unhealthy: nodeReadings.mostly_unhealthy,
  unhealthy: nodeReadings.unhealthy,
  mixed: {
    tone: "warn",
    label: "Workers disagree",
    meaning: "Some of its workers have this node up, and some down.",
  },
  no_checks: {
    tone: "off",
    label: "No checks",
    meaning: "It uses this node whether or not it is up.",
  },
  not_checking: {
    tone: "unknown",
    label: "Not checking yet",
    meaning: "Its checker starts with the upstream’s first request.",
  },
  unlisted: {
    tone: "unknown",
    label: "Not in its report",
    meaning: "It checks this upstream, and lists no node that is surely this one.",
  },
};

const causeReadings: Record<NonNullable<Verdict["cause"]>, VerdictReading> = {
  one_node: {
    tone: "off",
    label: "Not checked",
    meaning: "APISIX up to 3.12 runs no checker for an upstream with one node, and always uses it.",
  },
  maybe_one_node: {
    tone: "unknown",
    label: "Not checking",
    meaning:
      "APISIX up to 3.12 runs no checker for an upstream with one node. A later one starts it with the first request. Set the gateway’s version to tell which.",
  },
  plugin_config: {
    tone: "warn",
    label: "Not checking",
    meaning:
      "APISIX 3.18 never starts a checker for a route with both plugin_config_id and an inline upstream.",
  },
  frozen: {
    tone: "stale",
    label: "Frozen",
    meaning: "Its checker has stopped, as after a reload, and starts again with the next request.",
  },
};

const unreachable: VerdictReading = { tone: "stale", label: "Gateway unreachable" };

export function readVerdict({ status, error, verdicts }: Gateway, node: string): VerdictReading {
  if (status === "unreachable") return { ...unreachable, meaning: error };
  const verdict = verdicts[node];
  if (!verdict) return { ...gatewayReadings.unknown, meaning: error };
  return verdict.cause ? causeReadings[verdict.cause] : verdictReadings[verdict.status];
}

/** The worst that any gateway says of a node, and how many say so. A silent one hides no other. */
export function worstVerdict(gateways: readonly Gateway[], node: string) {
  const heard = gateways.filter(({ status }) => status === "reachable");
  const readings = (heard.length > 0 ? heard : gateways).map((gateway) =>
    readVerdict(gateway, node),
  );
  const [reading] = readings.toSorted((a, b) => compareTones(a.tone, b.tone));
  return (
    reading && { reading, count: readings.filter(({ label }) => label === reading.label).length }
  );
}

/** The gateways that serve the config of a watch. */
export function gatewaysOf(gateways: Readable["gateways"], watch: string | undefined): Gateway[] {
  return [...gateways.values()]
    .filter(({ source }) => source === watch)
    .sort((a, b) => compareNames(a.url, b.url));
}

export function assessGateway(gateway: Gateway): Assessment {
  const name = gatewayName(gateway);
  const [silent, config] = [silenceOf(gateway, name), syncFault(gateway, name)];
  // That nothing is known of a silent gateway's config is no second problem.
  const isImplied = silent && config?.reading.tone === "unknown";
  const faults = [silent, isImplied ? undefined : config]
    .filter((fault) => fault !== undefined)
    .sort((a, b) => compareTones(a.reading.tone, b.reading.tone));
  const { reading, reason, since } = faults[0] ?? {
    reading: gatewayReadings.reachable,
    reason: "its Control API answers",
    since: gateway.since,
  };
  return {
    name,
    context: `gateway of ${gateway.source}`,
    place: allFindings,
    sources: [gateway.source],
    reading,
    reason,
    since,
    faults,
    unchecked: syncUnchecked(gateway, name),
  };
}

function silenceOf({ id, status, error, since }: Gateway, name: string): Fault | undefined {
  if (status === "reachable") return undefined;
  const is = status === "unknown" ? "not known yet" : status;
  return {
    kind: `gateway_${status}`,
    subject: id,
    title: `gateway ${name} is ${is}`,
    several: `gateways are ${is}`,
    reading: gatewayReadings[status],
    reason: `${error ?? "no answer yet"}; its verdicts are not known`,
    since,
    described: true,
  };
}
