import type { Readable } from "@/lib/core/state";
import type { CardScope } from "@/lib/model/card";
import type { Kind } from "@/lib/model/kind";
import { nodeKey } from "../node/node";
import {
  assessFinding,
  findingAlerts,
  findingName,
  findingPlace,
  findingReadings,
  FINDINGS_LANE,
  readFinding,
} from "./assess";
import {
  findingEvents,
  findingRow,
  redactFinding,
  type Finding,
  type FindingTopic,
} from "./finding";

export const findingKind: Kind<Finding, typeof findingEvents> = {
  nouns: ["finding", "findings"],
  counted: false,
  row: findingRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ source, object }) => ({ source, upstream: object }),
  events: findingEvents,
  apply: {
    "finding.raised": ({ seq, at, type, again, ...finding }, { findings, upstreams }) =>
      findings.set(finding.id, {
        ...finding,
        since: findings.get(finding.id)?.since ?? at,
        ...(upstreams.get(finding.object ?? "")?.unused && { unused: true }),
      }),
    "finding.cleared": ({ id }, { findings }) => findings.delete(id),
  },
  elapse: undefined,
  // Its source judges afresh.
  unobserved: () => undefined,
  assess: assessFinding,
  lanes: { kind: "other", title: "Other" },
  strip: (finding) => [{ at: finding.since, value: readFinding(finding) }],
  // The nodes' own events already tell of an unlisted status.
  describe: {
    "finding.raised": (event, state) => {
      if (event.again || event.kind === "unlisted_status") return undefined;
      const { unused } = state.upstreams.get(event.object ?? "") ?? {};
      const { tone: mark, label } = readFinding({ ...event, unused });
      const happened = `has a finding: ${label.toLowerCase()}`;
      return { ...about(event, state), mark, happened, detail: event.message };
    },
    "finding.cleared": ({ was }, state) => {
      if (!was || was.kind === "unlisted_status") return undefined;
      const detail = findingReadings[was.kind].label;
      return { ...about(was, state), mark: "off", happened: "had a finding cleared", detail };
    },
  },
  alerts: findingAlerts,
  gauges: [],
  cards: ["overview", "upstreams", "watches", "clusters", "timeline"],
  isOnCard: picksFinding,
  forCard: (finding) => ({
    ...redactFinding(finding),
    since: finding.since,
    unused: finding.unused,
  }),
};

export function picksFinding({ kind, source, object, address }: FindingTopic, card: CardScope) {
  if (kind === "source_empty" && card.shows("watches", source)) return true;
  if (!card.is(["overview", "upstreams"])) return false;
  // It names nothing, and every node's result is older for it.
  if (kind === "probes_slowed")
    return [...card.state.nodes.keys()].some((key) => card.shows("nodes", key));
  const isOfShown =
    address === undefined
      ? card.shows("upstreams", object)
      : card.shows("nodes", nodeKey({ upstream: object ?? "", address }));
  return isOfShown || card.picks(["overview", "upstreams"], object ?? source, address);
}

function about(topic: FindingTopic, { upstreams }: Pick<Readable, "upstreams">) {
  return {
    subject: findingName(topic, upstreams),
    place: findingPlace(topic),
    lane: FINDINGS_LANE.id,
  };
}
