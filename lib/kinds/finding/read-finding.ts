import type { Description } from "@/lib/core/describe-event";
import type { EventOf } from "@/lib/core/events";
import { compareNames } from "@/lib/util/format";
import { nodeKey } from "@/lib/model/model";
import type { Place } from "@/lib/model/place";
import { compareTones, type Reading } from "@/lib/model/reading";
import type { State } from "@/lib/core/state";
import type { Finding, FindingKind, FindingTopic } from "./finding";

export const findingReadings: Record<FindingKind, Reading> = {
  dead_node_in_use: { tone: "bad", label: "Down and in use" },
  no_node_reachable: { tone: "bad", label: "None reachable" },
  all_nodes_down: { tone: "bad", label: "Every node down" },
  forgotten_state: { tone: "warn", label: "State forgotten" },
  invalid_value: { tone: "warn", label: "Invalid value" },
  dangling_reference: { tone: "warn", label: "Dangling id" },
  unknown_check_key: { tone: "warn", label: "Unknown key" },
  missing_check_block: { tone: "warn", label: "Missing block" },
  unlisted_status: { tone: "warn", label: "Unlisted status" },
  probes_slowed: { tone: "busy", label: "Rate capped" },
};

export const allFindings = { view: "upstreams", panel: "findings" } as const;

/** What a finding is about, in a few words. */
export function findingName(
  { kind, source, object, address }: FindingTopic,
  upstreams: State["upstreams"],
): string {
  if (kind === "probes_slowed") return "Probes";
  if (object === undefined) return source === undefined ? "All nodes" : `All nodes of ${source}`;
  const name = upstreams.get(object)?.name ?? object;
  return address === undefined ? name : `${name} ${address}`;
}

/** Where to see what a finding is about. */
export function findingPlace({ kind, source, object, key, address }: FindingTopic): Place {
  if (object === undefined) return allFindings;
  if (address !== undefined) {
    return { view: "upstreams", node: nodeKey({ upstream: object, address }) };
  }
  const isOfNodes = kind === "all_nodes_down" || kind === "unlisted_status";
  return isOfNodes
    ? { view: "upstreams", q: object }
    : { view: "watches", watch: source, object: key };
}

export function worstFindingsFirst(findings: Iterable<Finding>): Finding[] {
  const toneOf = ({ kind }: Finding) => findingReadings[kind].tone;
  return [...findings].sort(
    (a, b) => compareTones(toneOf(a), toneOf(b)) || compareNames(a.id, b.id),
  );
}

export function describeFinding(
  event: EventOf<"finding.raised" | "finding.cleared">,
  upstreams: State["upstreams"],
): Description | undefined {
  const topic = event.type === "finding.raised" ? event : event.was;
  // The nodes' own events already tell of an unlisted status.
  if (!topic || topic.kind === "unlisted_status") return undefined;
  const { tone, label } = findingReadings[topic.kind];
  const about = { subject: findingName(topic, upstreams), place: findingPlace(topic) };
  if (event.type === "finding.cleared") {
    return { ...about, mark: "off", happened: "had a finding cleared", detail: label };
  }
  if (event.again) return undefined;
  return {
    ...about,
    mark: tone,
    happened: `has a finding: ${label.toLowerCase()}`,
    detail: event.message,
  };
}
