import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import {
  advance,
  getsTraffic,
  initialHealth,
  intervalMs,
  outcomeOfStatus,
  type Health,
  type Outcome,
} from "@/lib/kinds/node/checker";
import type { CheckSpec } from "@/lib/kinds/node/node";
import type { ConfiguredNode } from "@/server/probing/plan-upstream";
import { pause, scoped } from "@/server/util/signals";

/** An upstream with an active HTTP check, which is the only kind that the model serves. */
export interface ModelUpstream {
  nodes: ConfiguredNode[];
  check: CheckSpec;
}

interface Target {
  node: ConfiguredNode;
  health: Health;
  stopper: AbortController;
}

/** A model gateway's health checker for one upstream. It probes until it is released. */
export class ModelChecker {
  private readonly targets = new Map<string, Target>();
  private turn = 0;

  /** `agent` is the User-Agent of its probes. */
  constructor(
    private upstream: ModelUpstream,
    private readonly agent: string,
  ) {
    this.configure(upstream);
  }

  /** A node that stays keeps its health. A new one starts healthy, as in APISIX. */
  configure(upstream: ModelUpstream): void {
    this.upstream = upstream;
    for (const [address, { stopper }] of this.targets) {
      if (upstream.nodes.some((node) => node.address === address)) continue;
      stopper.abort();
      this.targets.delete(address);
    }
    for (const node of upstream.nodes.filter(({ address }) => !this.targets.has(address))) {
      const target = { node, health: initialHealth, stopper: new AbortController() };
      this.targets.set(node.address, target);
      void this.keepProbing(target);
    }
  }

  release(): void {
    this.configure({ ...this.upstream, nodes: [] });
  }

  /** Round robin over the nodes that are up, or over them all if none is. */
  pick(): ConfiguredNode | undefined {
    const all = [...this.targets.values()];
    const up = all.filter(({ health }) => getsTraffic(health.status));
    const choice = up.length > 0 ? up : all;
    return choice[this.turn++ % choice.length]?.node;
  }

  /** Its nodes as the Control API lists them from APISIX 3.3. */
  report() {
    return [...this.targets.values()].map(({ node, health: { status, counters } }) => ({
      ip: node.host,
      port: node.port,
      status,
      counter: {
        success: counters.success,
        http_failure: counters.http,
        tcp_failure: counters.tcp,
        timeout_failure: counters.timeout,
      },
    }));
  }

  private async keepProbing(target: Target): Promise<void> {
    const { signal } = target.stopper;
    while (!signal.aborted) {
      await pause(intervalMs(target.health, this.upstream.check), signal);
      const outcome = await this.probe(target.node, signal);
      target.health = advance(target.health, outcome, this.upstream.check.thresholds);
    }
  }

  private async probe({ host, port }: ConfiguredNode, signal: AbortSignal): Promise<Outcome> {
    const { check } = this.upstream;
    const late = new Error("no answer in time");
    try {
      return await scoped(signal, async (scope) => {
        scope.signal.throwIfAborted();
        const headers = { "user-agent": this.agent };
        const options = { host, port, path: check.path, headers, timeout: check.timeoutMs };
        const request = get({ ...options, agent: false, signal: scope.signal });
        request.on("timeout", () => scope.abort(late)).on("error", () => undefined);
        const [response] = (await once(request, "response")) as [IncomingMessage];
        return outcomeOfStatus(response.statusCode ?? 0, check);
      });
    } catch (error) {
      return error === late ? "timeout" : "tcp";
    }
  }
}
