import type { Readable } from "@/lib/core/state";
import { compareTones, type Assessment, type Reading } from "@/lib/model/assessment";
import { allFindings } from "@/lib/model/place";
import { compareNames } from "@/lib/util/format";
import { nodeReadings } from "../node/assess";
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

const unreachable: VerdictReading = { tone: "stale", label: "Gateway unreachable" };

export function readVerdict({ status, error, verdicts }: Gateway, node: string): VerdictReading {
  if (status === "unreachable") return { ...unreachable, meaning: error };
  const verdict = verdicts[node];
  return verdict ? verdictReadings[verdict.status] : { ...gatewayReadings.unknown, meaning: error };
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
  const { id, source, status, error, since } = gateway;
  const name = gatewayName(gateway);
  const about = { name, context: `gateway of ${source}`, place: allFindings };
  const reading = gatewayReadings[status];
  if (status === "reachable") {
    return { ...about, reading, reason: "its Control API answers", since, faults: [] };
  }
  const standing = {
    reading,
    reason: `${error ?? "no answer yet"}; its verdicts are not known`,
    since,
  };
  const is = status === "unknown" ? "not known yet" : status;
  const words = { title: `gateway ${name} is ${is}`, several: `gateways are ${is}` };
  const fault = { ...standing, ...words, kind: `gateway_${status}`, subject: id, described: true };
  return { ...about, ...standing, faults: [fault] };
}
