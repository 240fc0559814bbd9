import { isDeepStrictEqual } from "node:util";
import type { EventBody } from "@/lib/core/events";
import {
  NO_RESULT,
  noCounts,
  NOT_PROBED,
  type NodeStatus,
  type UpstreamNode,
} from "@/lib/kinds/node/node";
import type { Upstream } from "@/lib/kinds/upstream/upstream";
import { NodeChecker, type Services } from "./node-checker";
import {
  discoveryOf,
  planUpstream,
  type Definition,
  type Discovered,
  type Policy,
  type UpstreamPlan,
} from "./plan-upstream";

/** How long a gateway may go on listing the nodes of a checker that an edit has ended. */
const EDIT_LAG_MS = 3000;

/** An upstream as an earlier run left it. */
export interface Memory {
  upstream: Upstream;
  nodes: ReadonlyMap<string, UpstreamNode>;
}

/** Keeps one upstream's checkers equal to its definition, under its owner's policy. */
export class UpstreamChecker {
  private currentPlan: UpstreamPlan;
  private discovered: Discovered | undefined;
  /** When its value was last written, and when a gateway last reported nodes for it. */
  private editedAt = -Infinity;
  private reportedAt = -Infinity;
  private readonly checkers = new Map<string, NodeChecker>();

  constructor(
    private definition: Definition,
    private policy: Policy,
    private readonly services: Services,
    /** Its own among all upstreams: a runner is not told their names. */
    private readonly number: number,
    memory?: Memory,
  ) {
    const { discovery, addresses = [] } = memory?.upstream ?? {};
    const { empty } = discovery ?? {};
    if (discovery && isSameService(discovery, definition) && (addresses.length > 0 || empty)) {
      this.discovered = { addresses, current: false, empty };
    }
    this.currentPlan = planUpstream(definition, policy, this.discovered);
    services.reporter.emit(configured(this.currentPlan));
    this.match(new Set(), memory?.nodes);
  }

  get plan(): UpstreamPlan {
    return this.currentPlan;
  }

  get liveCheckers(): number {
    return this.checkers.size;
  }

  resultOf(address: string): NodeChecker["result"] {
    return this.checkers.get(address)?.result;
  }

  define(definition: Definition): void {
    if (definition === this.definition) return;
    if (!isSameService(this.plan.spec.discovery, definition)) this.discovered = undefined;
    if (definition.upstream?.checks !== this.definition.upstream?.checks) {
      this.editedAt = this.services.clocks.monotonic();
    }
    this.definition = definition;
    this.replan();
  }

  setPolicy(policy: Policy): void {
    if (isDeepStrictEqual(policy, this.policy)) return;
    this.policy = policy;
    this.replan();
  }

  /**
   * Takes the nodes that the gateways report now. With none, the last known ones stay, unless a
   * gateway's checker `hasEmptied`. An edit also empties it, until the next request.
   */
  discover(addresses: readonly string[], hasEmptied = false): void {
    let discovered = this.discovered && { ...this.discovered, current: false };
    if (addresses.length > 0) {
      discovered = { addresses, current: true };
      this.reportedAt = this.services.clocks.monotonic();
    } else if (hasEmptied && this.reportedAt - this.editedAt > EDIT_LAG_MS) {
      discovered = { addresses, current: false, empty: true };
    }
    if (isDeepStrictEqual(discovered, this.discovered)) return;
    this.discovered = discovered;
    this.replan();
  }

  stop(): void {
    for (const address of this.checkers.keys()) this.release(address);
  }

  private replan(): void {
    const before = this.plan;
    this.currentPlan = planUpstream(this.definition, this.policy, this.discovered);
    const event = changeBetween(before, this.plan);
    if (event) this.services.reporter.emit(event);
    this.match(new Set(before.nodes.map((node) => node.address)));
  }

  /** Makes the checkers those of the plan. `known` are the addresses of the plan before it. */
  private match(known: Set<string>, remembered?: Memory["nodes"]): void {
    const { id: upstream, spec, nodes, concurrency } = this.plan;
    const { check, site } = spec;
    const group = { group: this.number, concurrency };

    for (const { address, target } of nodes) {
      const checker = this.checkers.get(address);
      const last = remembered?.get(address);
      const survives = known.delete(address);
      const from = checker?.status ?? (survives ? "unchecked" : last?.status);
      if (!check || !target) {
        if (from && from !== "unchecked") this.reset(address, from, "unchecked");
        this.release(address);
      } else if (checker) {
        checker.configure({ check, target, site, group });
      } else {
        if (from === "unchecked") this.reset(address, from, "unknown");
        this.checkers.set(
          address,
          new NodeChecker(
            { upstream, address },
            { check, target, site, group },
            this.services,
            last,
          ),
        );
      }
    }
    for (const address of known) this.release(address);
  }

  private release(address: string): void {
    this.checkers.get(address)?.stop();
    this.checkers.delete(address);
  }

  private reset(address: string, from: NodeStatus, to: "unknown" | "unchecked"): void {
    const { id: upstream, spec } = this.plan;
    const reason = to === "unknown" ? NO_RESULT : (spec.refusal ?? NOT_PROBED);
    const blank = { counters: noCounts, reason, warning: false };
    this.services.reporter.emit({ type: "node.status", upstream, address, from, to, ...blank });
  }
}

function isSameService(known: Upstream["discovery"], { upstream }: Definition): boolean {
  const wanted = discoveryOf(upstream);
  return known?.type === wanted?.type && known?.service === wanted?.service;
}

/** The whole upstream, unless all that differs is what some of its routes match. */
function changeBetween(before: UpstreamPlan, plan: UpstreamPlan): EventBody | undefined {
  const apartFromRoutes = (each: UpstreamPlan) => ({
    ...configured(each),
    routes: each.spec.routes.length,
  });
  if (!isDeepStrictEqual(apartFromRoutes(before), apartFromRoutes(plan))) return configured(plan);

  const routes = [];
  for (const [index, route] of plan.spec.routes.entries()) {
    const was = before.spec.routes[index];
    if (isDeepStrictEqual(route, was)) continue;
    if (!isDeepStrictEqual({ ...route, matches: [] }, { ...was, matches: [] }))
      return configured(plan);
    routes.push({ id: route.id, matches: route.matches });
  }
  return routes.length > 0 ? { type: "upstream.matches", upstream: plan.id, routes } : undefined;
}

function configured({ id, spec, nodes }: UpstreamPlan): EventBody {
  return {
    type: "upstream.configured",
    upstream: id,
    ...spec,
    nodes: nodes.map(({ address, weight }) => ({ address, weight })),
  };
}
