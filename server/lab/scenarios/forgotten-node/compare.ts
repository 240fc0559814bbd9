import { formatNumber, plural } from "@/lib/format";
import type { Comparison, Figure } from "@/lib/lab/lab";
import type { Cast } from "./cast";
import type { ModelGateway } from "./model-gateway";
import type { Traffic } from "./traffic";

const notYet: Figure = { text: "not counted yet", tone: "unknown" };

/** A count of something that should not happen. */
function harm(value: number, text: string): Figure {
  return { value, text, tone: value === 0 ? "ok" : "bad" };
}

export function compare({ gateways, traffic, witness, probes, reached }: Cast): Comparison[] {
  const { drops, leaks, reconciles } = gateways;

  function resyncs({ policy, resyncs }: ModelGateway, also = ""): Figure {
    const value = resyncs();
    if (value === 0) return notYet;
    return { value, text: `${formatNumber(value)} by ${policy}${also}`, tone: "busy" };
  }

  function finding(gateway: ModelGateway): Figure {
    if (witness.hasAccused(gateway)) return harm(1, `yes, against ${gateway.policy}`);
    return reached.has("resync") ? harm(0, `none against ${gateway.policy}`) : notYet;
  }

  function probesBy(...probers: Parameters<typeof probes.get>[0][]): Figure {
    if (!reached.has("release")) return notYet;
    const counts = probers.map((prober) => ({ prober, count: probes.get(prober) ?? 0 }));
    return harm(
      counts.reduce((sum, { count }) => sum + count, 0),
      counts.map(({ prober, count }) => `${formatNumber(count)} by ${prober}`).join(", "),
    );
  }

  const ownResyncs = witness.resyncs > 0 ? `, ${formatNumber(witness.resyncs)} by Watchglass` : "";
  return [
    {
      id: "bad-gateway",
      question: "How many requests got a 502, once the node was known to be dead?",
      naive: badGateways(traffic.naive),
      ours: badGateways(traffic.ours),
    },
    {
      id: "resyncs",
      question: "How many resyncs did the compaction force?",
      naive: resyncs(drops),
      ours: resyncs(reconciles, ownResyncs),
    },
    {
      id: "forgot-finding",
      question: "Did Watchglass find that the gateway forgot a dead node?",
      naive: finding(drops),
      ours: finding(reconciles),
    },
    {
      id: "deleted-probes",
      question: "How many probes still reached the deleted upstream?",
      naive: probesBy(leaks.policy),
      ours: probesBy(reconciles.policy, "Watchglass"),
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
