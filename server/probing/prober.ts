import { emptyState, type State } from "@/lib/core/state";
import { nodeKey } from "@/lib/kinds/node/node";
import type { ProbesConfig, SiteConfig } from "../config/config";
import { probesSchema } from "../config/probes-schema";
import type { Reporter } from "../recorder/reporter";
import { systemClocks, type Clocks } from "../util/clock";
import { Sites } from "./agents/sites";
import type { Services } from "./node-checker";
import type { Observer } from "./observer";
import type { Definition, Policy } from "./plan-upstream";
import { Pool } from "./pool";
import type { Limits } from "./protocol";
import { recallUpstream } from "./recall-upstream";
import { Resolver, systemLookup, type Lookup } from "./resolver";
import { UpstreamChecker, type Memory } from "./upstream-checker";

export interface ProberOptions {
  reporter: Reporter;
  observer: Observer;
  signal: AbortSignal;
  /** The state as it was at start-up. Nodes that are configured again go on from it. */
  remembered?: Pick<State, "upstreams" | "nodes" | "sites">;
  /** Gives the server's own pool a runner, once there is something to probe. */
  startRunner: (pool: Pool) => void;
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

/** Turns every upstream into plans for the runners, and their results into each node's health. */
export class Prober {
  readonly sites: Sites;
  private readonly owners = new Map<string, Owner>();
  private readonly own: Pool;
  private readonly resolver: Resolver;
  private readonly services: Services;
  private readonly signal: AbortSignal;
  private config: ProbesConfig = probesSchema.parse({});
  private upstreamsMade = 0;

  constructor(options: ProberOptions) {
    const { reporter, observer, signal, onCertificate, clocks = systemClocks } = options;
    this.own = new Pool({
      clocks,
      signal,
      onNeeded: () => options.startRunner(this.own),
      onChange: (load) => load && reporter.emit({ type: "probes.stretched", ...load }),
    });
    this.resolver = new Resolver(
      () => clocks.monotonic(),
      options.lookup ?? systemLookup(observer),
    );
    const { remembered = emptyState } = options;
    this.sites = new Sites({ reporter, clocks, signal, remembered: remembered.sites.keys() });
    const poolOf = (site?: string) => (site === undefined ? this.own : this.sites.poolOf(site));
    this.services = { reporter, clocks, onCertificate, poolOf };
    this.remember(remembered);
    this.signal = signal;
    this.own.limit(limitsOf(this.config));
    signal.addEventListener("abort", () => {
      for (const upstream of this.upstreams()) upstream.stop();
    });
  }

  get liveCheckers(): number {
    return this.upstreams().reduce((sum, upstream) => sum + upstream.liveCheckers, 0);
  }

  /** `probes.maxRate`, while the server's own probes ask for more. Nodes that share one ask once. */
  get maxRate(): number | undefined {
    const { maxRate } = this.config;
    if (maxRate === undefined) return undefined;
    return Number(this.own.asked.toPrecision(6)) > maxRate ? maxRate : undefined;
  }

  /** Takes effect on the running checkers, which keep their health. */
  configure(config: ProbesConfig, sites: readonly SiteConfig[] = []): void {
    if (this.signal.aborted) return;
    this.config = config;
    for (const owner of this.owners.values()) this.applyPolicy(owner);
    this.own.limit(limitsOf(config));
    this.sites.configure(sites, limitsOf(config));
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
      else {
        const [number, memory] = [++this.upstreamsMade, memories.get(id)];
        upstreams.set(id, new UpstreamChecker(definition, policy, this.services, number, memory));
      }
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
    return this.resolver.known(name);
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
}

function limitsOf({ deny, maxRate, maxRatePerAddress }: ProbesConfig): Limits {
  return { deny, maxRate, maxRatePerAddress };
}
