import type { Description } from "@/lib/core/describe-event";
import type { EventOf } from "@/lib/core/events";
import { allFindings } from "../finding/read-finding";
import { compareNames, plural } from "@/lib/util/format";
import { nodeKey } from "@/lib/model/model";
import { nodeReadings } from "../node/read-node";
import { compareTones, type Reading } from "@/lib/model/reading";
import type { State } from "@/lib/core/state";
import { gatewayName, type Gateway, type Verdict } from "./gateway";

/** A reading, and what it means where the label alone does not say. */
export type VerdictReading = Reading & { meaning?: string };

export const gatewayReadings: Record<Gateway["status"], Reading> = {
  reachable: { tone: "ok", label: "Reachable" },
  unreachable: { tone: "warn", label: "Unreachable" },
  unknown: { tone: "unknown", label: "Unknown" },
};

const verdictReadings: Record<Verdict["status"], VerdictReading> = {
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
export function gatewaysOf(gateways: State["gateways"], watch: string | undefined): Gateway[] {
  return [...gateways.values()]
    .filter(({ source }) => source === watch)
    .sort((a, b) => compareNames(a.url, b.url));
}

export function describeGateway(
  event: EventOf<"gateway.status" | "gateway.verdicts">,
): Description | undefined {
  const subject = `Gateway ${gatewayName({ url: event.gateway })}`;
  if (event.type === "gateway.status") {
    if (event.from === undefined || event.from === event.to) return undefined;
    const { tone: mark, label } = gatewayReadings[event.to];
    const happened = `is ${label.toLowerCase()}`;
    return { subject, mark, happened, detail: event.error, place: allFindings };
  }

  // The first verdicts after a start or an outage are no change of mind.
  const changes = event.changes
    .filter(({ from, to }) => from !== undefined && from !== to)
    .map((change) => ({ ...change, ...verdictReadings[change.to] }))
    .sort((a, b) => compareTones(a.tone, b.tone));
  const [worst] = changes;
  if (!worst) return undefined;
  const others = changes.length > 1 ? `, and ${plural(changes.length - 1, "more change")}` : "";
  return {
    subject,
    mark: worst.tone,
    happened: `says of ${worst.address}: ${worst.label.toLowerCase()}`,
    detail: worst.upstream + others,
    place: { view: "upstreams", node: nodeKey(worst) },
  };
}
