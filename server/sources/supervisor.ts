import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/config";
import { staticUpstreams } from "../probing/plan-upstream";
import { onAbort } from "../util/signals";
import { takingTurns } from "../util/steps";
import type { SourceContext } from "./context";
import { runCluster } from "./run-cluster";
import { runEtcd } from "./run-etcd";

interface Wanted {
  config: object;
  run: (context: SourceContext) => Promise<void>;
}

interface Running {
  config: object;
  stop: () => void;
  stopped: Promise<void>;
}

/** Keeps the running sources equal to the config. One that has not changed is never touched. */
export class Supervisor {
  private readonly running = new Map<string, Running>();
  private readonly inTurn = takingTurns();

  constructor(
    private readonly context: SourceContext,
    private readonly onCrash: (source: string, error: unknown) => void,
  ) {}

  /** Resolves with the names of the sources that it added, changed and removed. */
  apply(config: Config) {
    return this.inTurn(() => this.reconcile(config));
  }

  /** Call it after the context's signal has aborted. */
  async stopped(): Promise<void> {
    await this.inTurn(() => Promise.all([...this.running.values()].map(({ stopped }) => stopped)));
  }

  private async reconcile(config: Config) {
    const wanted = sourcesOf(config);
    const added = [...wanted.keys()].filter((name) => !this.running.has(name));
    const outdated = [...this.running].filter(
      ([name, source]) => !isDeepStrictEqual(source.config, wanted.get(name)?.config),
    );
    for (const [, source] of outdated) source.stop();
    await Promise.all(outdated.map(([, source]) => source.stopped));
    for (const [name] of outdated) this.running.delete(name);

    if (!this.context.signal.aborted) {
      this.dropJudgements();
      for (const [name, source] of wanted) if (!this.running.has(name)) this.start(name, source);
      this.dropRemoved(config);
    }
    const names = outdated.map(([name]) => name);
    const changed = names.filter((name) => wanted.has(name));
    return { added, changed, removed: names.filter((name) => !wanted.has(name)) };
  }

  private start(name: string, { config, run }: Wanted): void {
    const stopper = new AbortController();
    const { signal } = stopper;
    setMaxListeners(0, signal);
    const unlink = onAbort(this.context.signal, () => stopper.abort());
    const stopped = run({ ...this.context, signal })
      .catch((error: unknown) => this.onCrash(name, error))
      .finally(unlink);
    this.running.set(name, { config, stop: () => stopper.abort(), stopped });
  }

  /** Nothing stands behind the gateways and findings of a source that has stopped. */
  private dropJudgements(): void {
    const { reporter, state } = this.context;
    const { gateways, findings } = state();
    const isOrphan = ({ source }: { source?: string }) =>
      source !== undefined && !this.running.has(`etcd ${source}`);
    for (const { id } of [...gateways.values()].filter(isOrphan)) {
      reporter.emit({ type: "gateway.removed", gateway: id });
    }
    for (const { id } of [...findings.values()].filter(isOrphan)) {
      reporter.emit({ type: "finding.cleared", id });
    }
  }

  /** Removes what the state still holds from an earlier config, of this run or one before it. */
  private dropRemoved(config: Config): void {
    const { reporter, prober, watches } = this.context;
    const state = this.context.state();

    const gatewayConfigs = config.etcd.filter(({ layout }) => layout === "apisix");
    this.context.keptValues.retain(gatewayConfigs);
    for (const watch of new Set([...state.upstreams.values()].map(({ watch }) => watch))) {
      if (watch === undefined || gatewayConfigs.some(({ name }) => name === watch)) continue;
      prober.reconcile(`etcd/${watch}`, []);
    }
    for (const watch of state.watches.keys()) {
      if (!watches.cacheOf(watch)) reporter.emit({ type: "watch.removed", watch });
    }
    for (const { name: cluster, karmada } of state.clusters.values()) {
      const isWanted = config.clusters.some(
        (other) => other.name === cluster || (other.karmada && other.name === karmada?.hub),
      );
      if (!isWanted) reporter.emit({ type: "cluster.removed", cluster });
    }
  }
}

function sourcesOf({ etcd, clusters, upstreams }: Config): Map<string, Wanted> {
  const sources = new Map<string, Wanted>();
  sources.set("static upstreams", {
    config: upstreams,
    run: ({ prober }) => {
      prober.reconcile("static", staticUpstreams(upstreams));
      return Promise.resolve();
    },
  });
  for (const config of etcd) {
    sources.set(`etcd ${config.name}`, { config, run: (context) => runEtcd(config, context) });
  }
  for (const [place, config] of clusters.entries()) {
    sources.set(`cluster ${config.name}`, {
      config,
      run: (context) => runCluster(config, context, place),
    });
  }
  return sources;
}
