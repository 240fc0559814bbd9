import { isDeepStrictEqual } from "node:util";
import { ofCluster } from "../certificates/holders";
import { memberName, type Cluster } from "@/lib/kinds/cluster/cluster";
import { mayBeFirewalled } from "@/lib/kinds/cluster/settle";
import type { ProbeConfig } from "@/server/config/config";
import { onAbort } from "@/server/util/signals";
import type { SourceContext } from "../context";
import type { KubeApi } from "../kubernetes/api";
import { kubeApiWith } from "../kubernetes/create-kube-api";
import type { KubeObject } from "../kubernetes/kube-source";
import { clusterListener, probeCluster } from "../kubernetes/probe/probe-cluster";
import type { Consumer, Item, Update } from "../watch/source";
import { MemberCredentials } from "./member-credentials";
import { readMember, type Member, type MemberAccess } from "./read-member";

export interface Hub {
  name: string;
  api: KubeApi;
  /** The id of the watch on its Cluster objects. */
  watch: string;
  /** Its members are probed as it is. */
  probe: ProbeConfig;
  labelsFrom?: readonly string[];
}

interface Running extends Member {
  stop: () => void;
}

/** Keeps a cluster for each of a hub's Cluster objects, and probes those that have credentials. */
export class Members implements Consumer<KubeObject> {
  private readonly running = new Map<string, Running>();
  private readonly probes = new Set<Promise<void>>();

  constructor(
    private readonly hub: Hub,
    private readonly context: SourceContext,
  ) {}

  /**
   * Call it when the hub starts. Its members' rows outlive a reload and their probes do not, and
   * none starts again until the hub has been listed. One that is not probed follows the hub's watch.
   */
  markRecalledStale(): void {
    for (const { name: cluster, stale, observedAt, karmada } of this.recalled()) {
      if (stale || !karmada?.probed) continue;
      this.context.reporter.emit({ type: "cluster.stale", cluster, observedAt });
    }
  }

  replace(items: readonly Item<KubeObject>[]): void {
    const listed = new Set(items.map(({ key }) => this.nameOf(key)));
    // The state also holds the members of an earlier run, which may have left in the meantime.
    const recalled = this.recalled().map(({ name }) => name);
    for (const name of new Set([...this.running.keys(), ...recalled])) {
      if (!listed.has(name)) this.remove(name);
    }
    for (const item of items) this.put(item);
  }

  update(updates: readonly Update<KubeObject>[]): void {
    for (const update of updates) {
      if (update.kind === "put") this.put(update.item);
      else this.remove(this.nameOf(update.key));
    }
  }

  /** Call it after the context's signal has aborted. */
  async stopped(): Promise<void> {
    await Promise.all(this.probes);
  }

  private recalled(): Cluster[] {
    const { clusters } = this.context.state();
    return [...clusters.values()].filter(({ karmada }) => karmada?.hub === this.hub.name);
  }

  private nameOf(key: string): string {
    return memberName(this.hub.name, key);
  }

  private put({ key, value }: Item<KubeObject>): void {
    const name = this.nameOf(key);
    const { access, view } = readMember(value, this.hub.labelsFrom);
    const before = this.running.get(name);
    const kept = before && isDeepStrictEqual(before.access, access) ? before : undefined;
    if (!kept) before?.stop();
    this.running.set(name, { access, view, stop: kept?.stop ?? this.start(name, access) });

    if (isDeepStrictEqual(before?.view, view)) return;
    const { name: hub, watch } = this.hub;
    const was = this.context.state().clusters.get(name)?.karmada?.ready?.status;
    const readyWas = was === view.ready?.status ? undefined : was;
    this.context.reporter.emit({
      type: "cluster.karmada",
      cluster: name,
      hub,
      watch,
      readyWas,
      ...view,
    });
  }

  private remove(name: string): void {
    this.running.get(name)?.stop();
    this.running.delete(name);
    this.context.reporter.emit({ type: "cluster.removed", cluster: name });
  }

  /** Announces the cluster before it returns, and gives the way to stop probing it. */
  private start(name: string, access: MemberAccess | undefined): () => void {
    const { reporter, observer, isDenied } = this.context;
    const { probe } = this.hub;
    const stopper = new AbortController();
    const { signal } = stopper;
    if (access) {
      const credentials = new MemberCredentials(this.hub.api, access, isDenied, {
        outliveMs: probe.failureThreshold,
        onMissing: (missing) => reporter.emit({ type: "cluster.secret", cluster: name, missing }),
      });
      const onCertificates = ofCluster(name, { ...this.context, signal });
      const api = kubeApiWith(credentials, { onCertificates });
      const unlink = onAbort(this.context.signal, () => stopper.abort());
      const options = { name, probe, api, reporter, observer, signal };
      const isFirewalled = () => {
        const cluster = this.context.state().clusters.get(name);
        return cluster !== undefined && mayBeFirewalled(cluster);
      };
      const probing = probeCluster({ ...options, mayBeFirewalled: isFirewalled }).finally(() => {
        unlink();
        api.close();
        this.probes.delete(probing);
      });
      this.probes.add(probing);
    } else clusterListener({ name, probe, reporter }).configured(undefined);
    return () => stopper.abort();
  }
}
