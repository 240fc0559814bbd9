import { isDeepStrictEqual } from "node:util";
import { emptyState, type State } from "@/lib/core/state";
import { nodeKey } from "@/lib/kinds/node/node";
import type { ProbesConfig } from "../config/config";
import { probesSchema } from "../config/probes-schema";
import type { Reporter } from "../recorder/reporter";
import { systemClocks, type Clocks } from "../util/clock";
import { every } from "../util/signals";
import { denyList } from "./deny-list";
import { Dialer, type Probe } from "./dialer";
import { RateLimit } from "./limits";
import { LoadMeter, REVIEW_MS, type Demand } from "./load-meter";
import type { Services } from "./node-checker";
import type { Observer } from "./observer";
import type { Definition, Policy } from "./plan-upstream";
import { recallUpstream } from "./recall-upstream";
import { Resolver, systemLookup, type Lookup } from "./resolver";
import { Scheduler } from "./scheduler";
import { UpstreamChecker, type Memory } from "./upstream-checker";

/** The gap between first probes: a few nodes start at once, and 10,000 over five seconds. */
const SPACING_MS = 0.5;
/** Waking the process costs more than a probe does, so those this close together start as one. */
const GROUP_MS = 10;

export interface ProberOptions {
  reporter: Reporter;
  observer: Observer;
  signal: AbortSignal;
  /** The state as it was at start-up. Nodes that are configured again go on from it. */
  remembered?: Pick<State, "upstreams" | "nodes">;
  probe?: Probe;
  onCertificate?: Services["onCertificate"];
  lookup?: Lookup;
  clocks?: Clocks;
}

/** An etcd source's own say in its policy. */
export type OwnerSettings = Omit<Policy, "methods">;

interface Owner {
  settings: OwnerSettings;
  upstreams: Map<string, UpstreamChecker>;
  /** What an earlier run left, until the owner's first reconcile. */
  memories: Map<string, Memory>;
}

/** The owner of the upstreams that a watch reads, or without one, of those in the config file. */
export function ownerOf(watch: string | undefined): string {
  return watch === undefined ? "static" : `etcd/${watch}`;
}

/** Probes the nodes of every upstream in the process, on one schedule. */
export class Prober {
  private readonly owners = new Map<string, Owner>();
  private readonly dialer = new Dialer();
  private readonly services: Services;
  private readonly signal: AbortSignal;
  private config: ProbesConfig = probesSchema.parse({});
  private isDenied = denyList(this.config.deny);
  private lastFirstProbeAt = -Infinity;

  constructor(options: ProberOptions) {
    const { reporter, observer, signal, clocks = systemClocks } = options;
    const scheduler = new Scheduler(clocks);
    this.services = {
      reporter,
      observer,
      clocks,
      scheduler,
      resolver: new Resolver(() => scheduler.now(), options.lookup ?? systemLookup(observer)),
      rateLimit: new RateLimit(scheduler),
      meter: new LoadMeter(reporter, () => scheduler.now()),
      probe: options.probe ?? this.dialer.probe,
      onCertificate: options.onCertificate,
      isDenied: (ip) => this.isDenied(ip),
      firstProbeAt: (intervalMs) => this.firstProbeAt(intervalMs),
    };
    this.remember(options.remembered ?? emptyState);
    this.signal = signal;
    every(REVIEW_MS, signal, () => this.services.meter.review(() => this.demand(), this.maxRate));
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

  get maxRate(): number | undefined {
    return this.config.maxRate;
  }

  /** Takes effect on the running checkers, which keep their health. */
  configure(config: ProbesConfig): void {
    if (this.signal.aborted) return;
    const { deny, maxRate } = this.config;
    this.config = config;
    for (const owner of this.owners.values()) this.applyPolicy(owner);
    if (maxRate === config.maxRate && isDeepStrictEqual(deny, config.deny)) return;

    // What is waiting or in flight was let through by the old limits.
    this.isDenied = denyList(config.deny);
    for (const upstream of this.upstreams()) upstream.reconsider();
    this.services.rateLimit.setRate(config.maxRate);
  }

  /** Like `configure`, for one owner. It need not wait until the owner has read its upstreams. */
  configureOwner(name: string, settings: OwnerSettings): void {
    if (this.signal.aborted) return;
    const owner = this.owner(name);
    owner.settings = settings;
    this.applyPolicy(owner);
  }

  /** Makes `definitions` all that an owner has. Nodes that stay keep their health. */
  reconcile(name: string, definitions: readonly Definition[]): void {
    const { upstreams, memories } = this.owner(name);
    const gone = new Set([...upstreams.keys(), ...memories.keys()]);
    for (const { id } of definitions) gone.delete(id);
    this.amend(name, definitions, gone);
  }

  /** Like `reconcile`, for an owner that knows which of its upstreams changed. */
  amend(name: string, definitions: readonly Definition[], removed: Iterable<string>): void {
    if (this.signal.aborted) return;
    const owner = this.owner(name);
    const { upstreams, memories } = owner;

    for (const id of removed) {
      const { name } = upstreams.get(id)?.plan.spec ?? memories.get(id)?.upstream ?? {};
      upstreams.get(id)?.stop();
      if (upstreams.delete(id) || memories.delete(id)) {
        this.services.reporter.emit({ type: "upstream.removed", upstream: id, name });
      }
    }
    const policy = this.policyOf(owner);
    for (const definition of definitions) {
      const { id } = definition;
      const upstream = upstreams.get(id);
      if (upstream) upstream.define(definition);
      else
        upstreams.set(id, new UpstreamChecker(definition, policy, this.services, memories.get(id)));
      memories.delete(id);
    }
  }

  /** Probes what an earlier run recorded, for an owner that cannot read its upstreams yet. */
  recall(name: string): void {
    const memories = [...this.owner(name).memories.values()];
    this.amend(
      name,
      memories.flatMap((memory) => recallUpstream(memory) ?? []),
      [],
    );
  }

  upstreamsOf(name: string): UpstreamChecker[] {
    return [...this.owner(name).upstreams.values()];
  }

  /** The IP addresses that a name is known to have. It never waits for DNS. */
  addressesOf(name: string): readonly string[] {
    return this.services.resolver.known(name);
  }

  private owner(name: string): Owner {
    const owner = this.owners.get(name) ?? {
      settings: { probe: true, hasGateways: false },
      upstreams: new Map<string, UpstreamChecker>(),
      memories: new Map<string, Memory>(),
    };
    this.owners.set(name, owner);
    return owner;
  }

  private remember({ upstreams, nodes }: Pick<State, "upstreams" | "nodes">): void {
    for (const upstream of upstreams.values()) {
      const members = upstream.addresses
        .flatMap((address) => nodes.get(nodeKey({ upstream: upstream.id, address })) ?? [])
        .map((node) => [node.address, node] as const);
      const { memories } = this.owner(ownerOf(upstream.watch));
      memories.set(upstream.id, { upstream, nodes: new Map(members) });
    }
  }

  private policyOf({ settings }: Owner): Policy {
    const { defaultCheck, methods } = this.config;
    return { ...settings, defaultCheck: settings.defaultCheck ?? defaultCheck, methods };
  }

  private applyPolicy(owner: Owner): void {
    const policy = this.policyOf(owner);
    for (const upstream of owner.upstreams.values()) upstream.setPolicy(policy);
  }

  private upstreams(): UpstreamChecker[] {
    return [...this.owners.values()].flatMap(({ upstreams }) => [...upstreams.values()]);
  }

  private demand(): Demand {
    const demand = new Map<number, number>();
    for (const upstream of this.upstreams()) upstream.addDemand(demand);
    return demand;
  }

  /** Never later than one interval from now, however many nodes came before. */
  private firstProbeAt(intervalMs: number): number {
    const now = this.services.scheduler.now();
    this.lastFirstProbeAt = Math.max(this.lastFirstProbeAt + SPACING_MS, now);
    const at = now + ((this.lastFirstProbeAt - now) % intervalMs);
    return Math.min(Math.ceil(at / GROUP_MS) * GROUP_MS, now + intervalMs);
  }
}
