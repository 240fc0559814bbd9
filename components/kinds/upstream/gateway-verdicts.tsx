import { usePart } from "@/components/data/stream/use-stream";
import { Part } from "@/components/ui/detail";
import { Status } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";
import { gatewaysOf, readVerdict, worstVerdict } from "@/lib/kinds/gateway/assess";
import { gatewayName, type Gateway, type Verdict } from "@/lib/kinds/gateway/gateway";
import { nodeKey, type UpstreamNode } from "@/lib/kinds/node/node";
import { capitalise } from "@/lib/util/format";
import { counterNames } from "./counters";

function useGateways({ upstream }: UpstreamNode): Gateway[] {
  return gatewaysOf(usePart("gateways"), usePart("upstreams").get(upstream)?.watch);
}

/** The worst verdict on a node, for its row. */
export function WorstVerdict({ node }: { node: UpstreamNode }) {
  const gateways = useGateways(node);
  const worst = worstVerdict(gateways, nodeKey(node));
  if (!worst) return null;
  return (
    <>
      <span className="sr-only">Gateway: </span>
      <Status reading={worst.reading} />
      {worst.count < gateways.length && (
        <span className="text-xs whitespace-nowrap text-muted">
          {worst.count} of {gateways.length}
        </span>
      )}
    </>
  );
}

/** What each gateway says of a node. */
export function GatewayVerdicts({ node }: { node: UpstreamNode }) {
  const gateways = useGateways(node);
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
