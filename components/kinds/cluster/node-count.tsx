import { Fact } from "@/components/ui/detail";
import { Status } from "@/components/ui/status";
import type { Cluster, NodeReadinessState } from "@/lib/kinds/cluster/cluster";
import type { Tone } from "@/lib/model/assessment";
import { formatNumber } from "@/lib/util/format";

/** Node readiness by our own watch, or why there is none. */
export function NodeCount({ nodes }: Pick<Cluster, "nodes">) {
  if (!nodes) {
    return (
      <Fact name="Nodes ready">
        <Status reading={{ tone: "off", label: "Not known" }} />
        <div className="text-xs font-normal text-muted">no watch has listed nodes</div>
      </Fact>
    );
  }
  const label = `${formatNumber(nodes.ready)} of ${formatNumber(nodes.total)}`;
  const notes = [nodes.stale && "its watch is not live", nodes.filtered && "of those selected"];
  return (
    <Fact name={nodes.stale ? "Nodes ready, last known" : "Nodes ready"}>
      <Status reading={{ tone: toneOf(nodes), label }} />
      <div className="text-xs font-normal text-muted">{notes.filter(Boolean).join("; ")}</div>
    </Fact>
  );
}

function toneOf({ stale, ready, total }: NodeReadinessState): Tone {
  if (stale) return "stale";
  if (total === 0) return "off";
  return ready === total ? "ok" : "warn";
}
