import { isDeepStrictEqual } from "node:util";
import type { EventBody } from "@/lib/events";
import { noCounts, type NodeStatus } from "@/lib/model";
import { Gate } from "./gate";
import { NodeChecker, type Services } from "./node-checker";
import type { UpstreamPlan } from "./plan-upstream";

/** Keeps one upstream's checkers equal to its plan. */
export class UpstreamChecker {
  private plan: UpstreamPlan | undefined;
  private readonly checkers = new Map<string, NodeChecker>();
  private readonly gate: Gate;

  constructor(
    private readonly id: string,
    private readonly services: Services,
  ) {
    this.gate = new Gate(services.scheduler);
  }

  get liveCheckers(): number {
    return this.checkers.size;
  }

  configure(plan: UpstreamPlan): void {
    const before = this.plan;
    if (plan === before) return;
    this.plan = plan;
    this.gate.limit = plan.concurrency;

    const event = configured(plan);
    const unchanged = before && isDeepStrictEqual(event, configured(before));
    if (!unchanged) this.services.reporter.emit(event);

    const known = new Set(before?.nodes.map((node) => node.address));
    const { check } = plan.spec;
    for (const { address, target } of plan.nodes) {
      const survives = known.delete(address);
      const checker = this.checkers.get(address);
      if (!check || !target) {
        if (checker) this.reset(address, checker.status, "unchecked");
        this.release(address);
      } else if (checker) {
        checker.configure({ check, target });
      } else {
        if (survives) this.reset(address, "unchecked", "unknown");
        const node = { upstream: this.id, address };
        this.checkers.set(
          address,
          new NodeChecker(node, { check, target }, this.gate, this.services),
        );
      }
    }
    for (const address of known) this.release(address);
  }

  stop(): void {
    for (const address of this.checkers.keys()) this.release(address);
  }

  private release(address: string): void {
    this.checkers.get(address)?.stop();
    this.checkers.delete(address);
  }

  private reset(address: string, from: NodeStatus, to: "unknown" | "unchecked"): void {
    const reason = to === "unknown" ? "no result yet" : "not probed";
    const blank = { counters: noCounts, reason, warning: false };
    this.services.reporter.emit({
      type: "node.status",
      upstream: this.id,
      address,
      from,
      to,
      ...blank,
    });
  }
}

function configured({ id, spec, nodes }: UpstreamPlan): EventBody {
  return {
    type: "upstream.configured",
    upstream: id,
    ...spec,
    nodes: nodes.map(({ address, weight }) => ({ address, weight })),
  };
}
