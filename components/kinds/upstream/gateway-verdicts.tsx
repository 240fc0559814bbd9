import { Part } from "@/components/ui/detail";
import { Status } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";
import { readVerdict } from "@/lib/kinds/gateway/assess";
import { gatewayName, type Gateway, type Verdict } from "@/lib/kinds/gateway/gateway";
import { nodeKey, type UpstreamNode } from "@/lib/kinds/node/node";
import type { NodeRow } from "@/lib/protocol/page/node-list";
import { capitalise } from "@/lib/util/format";
import { counterNames } from "./counters";

/** The worst verdict on a node, for its row. */
export function WorstVerdict({ reading, count, of }: NonNullable<NodeRow["verdict"]>) {
  return (
    <>
      <span className="sr-only">Gateway: </span>
      <Status reading={reading} />
      {count < of && (
        <span className="text-xs whitespace-nowrap text-muted">
          {count} of {of}
        </span>
      )}
    </>
  );
}

/** What each gateway says of a node. */
export function GatewayVerdicts({ node, gateways }: { node: UpstreamNode; gateways: Gateway[] }) {
  if (gateways.length === 0) return null;
  return (
    <Part title="What the gateways say">
      <ul aria-label="Gateway verdicts" className="space-y-2.5">
        {gateways.map((gateway) => {
          const reading = readVerdict(gateway, nodeKey(node));
          const verdict = gateway.verdicts[nodeKey(node)];
          return (
            <li key={gateway.id} className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-4">
              <span className="truncate font-medium">{gatewayName(gateway)}</span>
              <Status reading={reading} />
              <span className="wrap-anywhere text-muted">
                {capitalise(reading.meaning ?? describeCounters(verdict))}
              </span>
              <span className="text-right text-muted">
                <Lasting since={(verdict ?? gateway).since} />
              </span>
            </li>
          );
        })}
      </ul>
    </Part>
  );
}

function describeCounters(verdict: Verdict | undefined): string {
  if (!verdict) return "No answer yet";
  const { counters } = verdict;
  if (!counters) return "It reports no counters";
  const counted = counterNames
    .filter(([counter]) => counters[counter] > 0)
    .map(([counter, name]) => `${name}: ${counters[counter]}`);
  return counted.join(" · ") || "All counters at 0";
}
