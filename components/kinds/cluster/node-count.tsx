import { Fact } from "@/components/ui/detail";
import { Status } from "@/components/ui/status";
import type { Cluster, NodeReadinessState } from "@/lib/kinds/cluster/cluster";
import { possiblyFrozen } from "@/lib/kinds/object/assess";
import type { Tone } from "@/lib/model/assessment";
import { formatNumber } from "@/lib/util/format";

/** Node readiness by our own watch, or why there is none. */
export function NodeCount({ nodes, frozenSince }: Pick<Cluster, "nodes" | "frozenSince">) {
  if (!nodes) {
    return (
      <Fact name="Nodes ready">
        <Status reading={{ tone: "off", label: "Not known" }} />
        <div className="text-xs font-normal text-muted">no watch has listed nodes</div>
      </Fact>
    );
  }
  const label = `${formatNumber(nodes.ready)} of ${formatNumber(nodes.total)}`;
  const reading = { tone: toneOf(nodes), label };
  const notes = [nodes.stale && "its watch is not live", nodes.filtered && "of those selected"];
  return (
    <Fact name={nodes.stale ? "Nodes ready, last known" : "Nodes ready"}>
      <Status reading={frozenSince === undefined ? reading : possiblyFrozen(reading)} />
      <div className="text-xs font-normal text-muted">{notes.filter(Boolean).join("; ")}</div>
    </Fact>
  );
}

function toneOf({ stale, ready, total, down }: NodeReadinessState): Tone {
  if (stale) return "stale";
  if (total === 0) return "off";
  if (ready === total) return "ok";
  return down?.count === 0 ? "busy" : "warn";
}
