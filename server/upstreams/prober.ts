import { systemClocks, type Clocks, type Observer } from "../observer/observer";
import type { Reporter } from "../recorder/reporter";
import { Dialer, type Probe } from "./dialer";
import type { Services } from "./node-checker";
import type { UpstreamPlan } from "./plan-upstream";
import { Resolver, type Lookup } from "./resolver";
import { Scheduler } from "./scheduler";
import { UpstreamChecker } from "./upstream-checker";

/** The gap between first probes: a few nodes start at once, and 10,000 over five seconds. */
const SPACING_MS = 0.5;

export interface ProberOptions {
  reporter: Reporter;
  observer: Observer;
  signal: AbortSignal;
  probe?: Probe;
  lookup?: Lookup;
  clocks?: Clocks;
}

/** Probes the nodes of every upstream in the process, on one schedule. */
export class Prober {
  private readonly owners = new Map<string, Map<string, UpstreamChecker>>();
  private readonly dialer = new Dialer();
  private readonly services: Services;
  private readonly signal: AbortSignal;
  private lastFirstProbeAt = -Infinity;

  constructor({ reporter, observer, signal, probe, lookup, clocks = systemClocks }: ProberOptions) {
    const scheduler = new Scheduler(clocks);
    this.services = {
      reporter,
      observer,
      clocks,
      scheduler,
      resolver: new Resolver(() => scheduler.now(), lookup),
      probe: probe ?? this.dialer.probe,
      firstProbeAt: (intervalMs) => this.firstProbeAt(intervalMs),
    };
    this.signal = signal;
    signal.addEventListener("abort", () => {
      for (const upstream of this.upstreams()) upstream.stop();
    });
  }

  get liveCheckers(): number {
    return this.upstreams().reduce((sum, upstream) => sum + upstream.liveCheckers, 0);
  }

  get openSockets(): number {
    return this.dialer.openSockets;
  }

  /** Makes `plans` all that `owner` has. Nodes that stay keep their health; the rest are released. */
  reconcile(owner: string, plans: readonly UpstreamPlan[]): void {
    const gone = new Set(this.owners.get(owner)?.keys());
    for (const { id } of plans) gone.delete(id);
    this.amend(owner, plans, gone);
  }

  /** Like `reconcile`, for an owner that knows which of its upstreams changed. */
  amend(owner: string, plans: readonly UpstreamPlan[], removed: Iterable<string>): void {
    if (this.signal.aborted) return;
    const upstreams = this.owners.get(owner) ?? new Map<string, UpstreamChecker>();
    this.owners.set(owner, upstreams);

    for (const id of removed) {
      upstreams.get(id)?.stop();
      if (upstreams.delete(id))
        this.services.reporter.emit({ type: "upstream.removed", upstream: id });
    }
    for (const plan of plans) {
      const upstream = upstreams.get(plan.id) ?? new UpstreamChecker(plan.id, this.services);
      upstreams.set(plan.id, upstream);
      upstream.configure(plan);
    }
  }

  private upstreams(): UpstreamChecker[] {
    return [...this.owners.values()].flatMap((upstreams) => [...upstreams.values()]);
  }

  /** Never later than one interval from now, however many nodes came before. */
  private firstProbeAt(intervalMs: number): number {
    const now = this.services.scheduler.now();
    this.lastFirstProbeAt = Math.max(this.lastFirstProbeAt + SPACING_MS, now);
    return now + ((this.lastFirstProbeAt - now) % intervalMs);
  }
}
