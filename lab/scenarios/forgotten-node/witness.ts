import type { RecordedEvent } from "@/lib/core/events";
import { gatewayName } from "@/lib/kinds/gateway/gateway";
import { nodeKey } from "@/lib/model/model";
import type { ModelGateway } from "./model-gateway";

/** What Watchglass has recorded of the run's watch and of its dead node. */
export class Witness {
  /** Resyncs of Watchglass's own watch that a compaction caused. */
  resyncs = 0;
  /** Times that Watchglass's own checker let go of its verdict that the dead node is unhealthy. */
  lapses = 0;
  /** The message of each "forgot a dead node" finding. */
  private readonly findings: string[] = [];

  constructor(
    private readonly watch: string,
    private readonly dead: { upstream: string; address: string },
  ) {}

  see(event: RecordedEvent): void {
    if (event.type === "watch.resynced") {
      if (event.watch === this.watch && event.cause === "compacted") this.resyncs++;
    } else if (event.type === "node.status") {
      if (nodeKey(event) === nodeKey(this.dead) && event.from === "unhealthy") this.lapses++;
    } else if (event.type === "finding.raised" && event.kind === "forgotten_state") {
      if (event.address === this.dead.address) this.findings.push(event.message);
    }
  }

  /** Whether a finding has named this gateway. */
  hasAccused({ controlUrl: url }: ModelGateway): boolean {
    return this.findings.some((message) => message.includes(gatewayName({ url })));
  }
}
