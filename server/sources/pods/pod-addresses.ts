import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { State } from "@/lib/core/state";
import type { UpstreamNode } from "@/lib/kinds/node/node";
import type { Pod } from "@/lib/kinds/node/pod";
import { kubeSummary } from "@/lib/kinds/watch/kube-summary";
import { groupBy } from "@/lib/util/group-by";
import type { Reporter } from "@/server/recorder/reporter";
import type { KubeObject } from "../kubernetes/kube-source";
import { ownersOf } from "../kubernetes/objects/object-health";
import type { Consumer, Item } from "../watch/source";

/** A pod's claim to an address, as one watched object tells it. */
interface Claim {
  ip: string;
  ports: number[];
  /** It has its cluster node's address, as other pods do, so only a port can tell that it is meant. */
  sharesIp: boolean;
  createdAt: string;
  pod: Pod;
}

const list = <Item extends z.ZodType>(item: Item) => z.array(item).catch([]);
const text = z.string().optional().catch(undefined);

const podValue = z.object({
  spec: z.object({
    nodeName: text,
    hostNetwork: z.boolean().catch(false),
    containers: list(z.object({ ports: list(z.object({ containerPort: z.number() })) })),
  }),
  status: z.object({ phase: text, podIP: text, podIPs: list(z.object({ ip: z.string() })) }),
});

const sliceValue = z.object({
  ports: list(z.object({ port: z.number() })),
  endpoints: list(
    z.object({
      addresses: list(z.string()),
      nodeName: text,
      targetRef: z.object({ kind: text, namespace: text, name: text }).optional(),
    }),
  ),
});

/** Which pod has which address, by every watch on pods or EndpointSlices. */
export class PodAddresses {
  private readonly byWatch = new Map<string, Map<string, Claim[]>>();
  private fronts = new Map<string, readonly string[]>();
  private isOutdated = false;
  private reported: State["upstreams"] | undefined;

  /** The clusters that each gateway source fronts, where the config says. */
  configure(sources: readonly { name: string; fronts?: readonly string[] }[]): void {
    this.fronts = new Map(
      sources.flatMap(({ name, fronts }) => (fronts?.length ? [[name, fronts]] : [])),
    );
    this.isOutdated = true;
  }

  /** Passes a watch on to `next`, and notes its addresses until the signal aborts. */
  follow(
    cluster: string,
    watch: string,
    next: Consumer<KubeObject>,
    signal: AbortSignal,
  ): Consumer<KubeObject> {
    const claims = new Map<string, Claim[]>();
    const put = (key: string, found: Claim[]) => {
      if (isDeepStrictEqual(found, claims.get(key) ?? [])) return;
      if (found.length > 0) claims.set(key, found);
      else claims.delete(key);
      this.isOutdated = true;
    };
    this.byWatch.set(watch, claims);
    signal.addEventListener("abort", () => {
      if (this.byWatch.get(watch) === claims) this.byWatch.delete(watch);
      this.isOutdated = true;
    });
    return {
      replace(items, shortcut) {
        next.replace(items, shortcut);
        for (const key of [...claims.keys()]) put(key, []);
        for (const item of items) put(item.key, claimsOf(item, cluster, watch));
      },
      update(updates) {
        next.update(updates);
        for (const update of updates) {
          if (update.kind === "put") put(update.item.key, claimsOf(update.item, cluster, watch));
          else put(update.key, []);
        }
      },
    };
  }

  /** Emits what it takes for each upstream node to be tied to the pod that has its address now. */
  report(state: State, reporter: Reporter): void {
    if (!this.isOutdated && state.upstreams === this.reported) return;
    this.isOutdated = false;
    this.reported = state.upstreams;
    const byIp = groupBy(
      [...this.byWatch.values()].flatMap((claims) => [...claims.values()].flat()),
      ({ ip }) => ip,
    );

    const changed = [...state.nodes.values()].flatMap((node) => {
      const [, ip = "", port] = /^\[?(.*?)\]?:(\d+)$/.exec(node.address) ?? [];
      const fronts = this.fronts.get(state.upstreams.get(node.upstream)?.watch ?? "");
      const claims = byIp.get(ip)?.filter(({ pod }) => fronts?.includes(pod.cluster) ?? true) ?? [];
      const { pod, ambiguous } = choose(claims, Number(port));
      const isSame =
        JSON.stringify([pod, ambiguous]) === JSON.stringify([node.pod, node.ambiguous]);
      return isSame
        ? []
        : { upstream: node.upstream, tie: { address: node.address, pod, ambiguous } };
    });
    for (const [upstream, own] of groupBy(changed, (each) => each.upstream)) {
      reporter.emit({ type: "nodes.tied", upstream, nodes: own.map(({ tie }) => tie) });
    }
  }
}

/** Addresses are reused, so within a cluster the newest pod has it. Between clusters nothing tells. */
function choose(claims: Claim[], port: number): Pick<UpstreamNode, "pod" | "ambiguous"> {
  const possible = claims.filter(({ sharesIp, ports }) => !sharesIp || ports.includes(port));
  const clusters = [...new Set(possible.map(({ pod }) => pod.cluster))].sort();
  if (clusters.length > 1) return { ambiguous: clusters };
  const [newest] = possible.sort(
    (a, b) => b.createdAt.localeCompare(a.createdAt) || a.pod.key.localeCompare(b.pod.key),
  );
  return { pod: newest?.pod };
}

function claimsOf(
  { key, value, summary }: Item<KubeObject>,
  cluster: string,
  watch: string,
): Claim[] {
  if (summary?.kind === "Pod") {
    const { spec, status } = podValue.safeParse(value).data ?? {};
    // A pod that has ended still shows the address that it has given back.
    if (!spec || !status || status.phase === "Succeeded" || status.phase === "Failed") return [];
    const object = kubeSummary.parse(summary);
    const pod = { cluster, key, watch, owners: ownersOf(key, object) ?? [], node: spec.nodeName };
    const ports = spec.containers.flatMap((container) =>
      container.ports.map(({ containerPort }) => containerPort),
    );
    const ips = new Set([...status.podIPs.map(({ ip }) => ip), status.podIP ?? []].flat());
    return [...ips].map((ip) => ({
      ip,
      ports,
      sharesIp: spec.hostNetwork,
      createdAt: object.createdAt ?? "",
      pod,
    }));
  }
  if (summary?.kind !== "EndpointSlice") return [];
  const { ports = [], endpoints = [] } = sliceValue.safeParse(value).data ?? {};
  const namespace = key.slice(0, key.indexOf("/") + 1);
  const service = kubeSummary.parse(summary).labels?.["kubernetes.io/service-name"];
  const owners = service === undefined ? [] : [{ kind: "Service", key: namespace + service }];
  return endpoints.flatMap(({ addresses, nodeName: node, targetRef }) => {
    if (targetRef?.kind !== "Pod" || targetRef.name === undefined) return [];
    const pod = { cluster, key: namespace + targetRef.name, owners, node };
    // With no time, it gives way to a watched pod, which knows its workload.
    return addresses.map((ip) => ({
      ip,
      ports: ports.map(({ port }) => port),
      sharesIp: true,
      createdAt: "",
      pod,
    }));
  });
}
