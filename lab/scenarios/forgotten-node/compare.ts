import { formatNumber, plural } from "@/lib/util/format";
import type { Comparison, Figure } from "@/lib/protocol/lab";
import type { Setup } from "./setup";
import type { ModelGateway } from "../model-gateway/model-gateway";
import type { Traffic } from "../model-gateway/traffic";

const notYet: Figure = { text: "Not counted yet", tone: "unknown" };

/** A count of something that should not happen. */
function harm(value: number, text: string): Figure {
  return { value, text, tone: value === 0 ? "ok" : "bad" };
}

export function compare({ gateways, traffic, runLog, probes, reached }: Setup): Comparison[] {
  const { drops, leaks, reconciles } = gateways;

  function resyncs(gateway: ModelGateway): Figure {
    const value = gateway.resyncs();
    return value === 0 ? notYet : { value, text: plural(value, "resync"), tone: "busy" };
  }

  function finding(gateway: ModelGateway): Figure {
    if (runLog.hasAccused(gateway)) return harm(1, "Yes");
    return reached.has("resync") ? harm(0, "No") : notYet;
  }

  function probesBy({ policy, name }: ModelGateway, isWithWatchglass = false): Figure {
    if (!reached.has("release")) return notYet;
    const own = probes.get(policy) ?? 0;
    const ours = probes.get("Watchglass") ?? 0;
    const text = `${formatNumber(own)} from the ${name}`;
    return isWithWatchglass
      ? harm(own + ours, `${text}, ${formatNumber(ours)} from Watchglass`)
      : harm(own, text);
  }

  return [
    {
      id: "bad-gateway",
      question: "How many requests got a 502, once the node was known to be dead?",
      naive: badGateways(traffic.naive),
      ours: badGateways(traffic.ours),
    },
    {
      id: "resyncs",
      question: "How many resyncs did the compaction force on the gateway?",
      naive: resyncs(drops),
      ours: resyncs(reconciles),
    },
    {
      id: "forgot-finding",
      question: "Did Watchglass find that the gateway forgot a dead node?",
      naive: finding(drops),
      ours: finding(reconciles),
    },
    {
      id: "deleted-probes",
      question: "How many probes still reached the deleted upstream in the last step?",
      naive: probesBy(leaks),
      ours: probesBy(reconciles, true),
    },
  ];
}

function badGateways({ answers, total }: Traffic): Figure {
  if (total === 0) return notYet;
  const figure = harm(answers[502], `${formatNumber(answers[502])} of ${plural(total, "request")}`);
  if (answers.other === 0) return figure;
  const text = `${figure.text}, and ${formatNumber(answers.other)} failed in another way`;
  return { ...figure, text, tone: figure.tone === "ok" ? "warn" : figure.tone };
}
