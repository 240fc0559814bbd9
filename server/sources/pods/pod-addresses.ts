import { z } from "zod";
import type { State } from "@/lib/core/state";
import type { UpstreamNode } from "@/lib/kinds/node/node";
import type { Pod } from "@/lib/kinds/node/pod";
import type { KubeSummary } from "@/lib/kinds/watch/kube-summary";
import { groupBy } from "@/lib/util/group-by";
import type { Reporter } from "@/server/recorder/reporter";
import type { KubeObject } from "../kubernetes/kube-source";
import { ownersOf } from "../kubernetes/objects/object-health";
import type { Consumer, Item } from "../watch/source";

/** A pod's claim to an address, as one watched object tells it. There is one for each pod, so it is small. */
interface Claim {
  ip: string;
  /** Set where other pods may have the address too, so that only a port can tell that it is meant. */
  ports: number[] | undefined;
  key: string;
  node: string | undefined;
  /** The pod itself, or an EndpointSlice that names it. */
  teller: KubeSummary;
}

type Candidate = Pick<Claim, "ip" | "ports"> & { createdAt: string; pod: Pod };

const NO_CLAIMS: readonly Claim[] = [];

const list = <Item extends z.ZodType>(item: Item) => z.array(item).catch([]);
const text = z.string().optional().catch(undefined);

const podValue = z.object({
  spec: z.object({
    hostNetwork: z.boolean().catch(false),
    containers: list(z.object({ ports: list(z.object({ containerPort: z.number() })) })),
  }),
  status: z.object({ phase: text, podIPs: list(z.object({ ip: z.string() })) }),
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
  private readonly byWatch = new Map<
    string,
    { cluster: string; claims: Map<string, readonly Claim[]> }
  >();
  /** The addresses of the nodes at the last report. A claim to any other changes nothing. */
  private wanted = new Set<string>();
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
    next: Consumer<unknown>,
    signal: AbortSignal,
  ): Consumer<KubeObject, readonly Claim[]> {
    const claims = new Map<string, readonly Claim[]>();
    const put = (key: string, found: readonly Claim[]) => {
      const touched = [...found, ...(claims.get(key) ?? [])];
      if (touched.some(({ ip }) => this.wanted.has(ip))) this.isOutdated = true;
      if (found.length > 0) claims.set(key, found);
      else claims.delete(key);
    };
    this.byWatch.set(watch, { cluster, claims });
    signal.addEventListener("abort", () => {
      if (this.byWatch.get(watch)?.claims === claims) this.byWatch.delete(watch);
      this.isOutdated = true;
    });
    return {
      digest: claimsOf,
      replace: (items, shortcut) => {
        claims.clear();
        for (const { key, value } of items) if (value.length > 0) claims.set(key, value);
        this.isOutdated = true;
        return next.replace(items, shortcut);
      },
      update(updates) {
        next.update(updates);
        for (const update of updates) {
          if (update.kind === "put") put(update.item.key, update.item.value);
          else put(update.key, NO_CLAIMS);
        }
      },
    };
  }

  /** Emits what it takes for each upstream node to be tied to the pod that has its address now. */
  report(state: State, reporter: Reporter): void {
    if (!this.isOutdated && state.upstreams === this.reported) return;
    this.isOutdated = false;
    this.reported = state.upstreams;
    // With no pods watched, all that can be left to do is to undo a tie.
    const mayChange = ({ pod, ambiguous }: UpstreamNode) =>
      this.byWatch.size > 0 || (pod ?? ambiguous) !== undefined;
    const nodes = [...state.nodes.values()].filter(mayChange).map((node) => {
      const [, ip = "", port] = /^\[?(.*?)\]?:(\d+)$/.exec(node.address) ?? [];
      return { node, ip, port };
    });
    this.wanted = new Set(nodes.map(({ ip }) => ip));
    const byIp = groupBy([...this.candidates()], ({ ip }) => ip);

    const changed = nodes.flatMap(({ node, ip, port }) => {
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

  private *candidates(): Generator<Candidate> {
    for (const [watch, { cluster, claims }] of this.byWatch) {
      for (const own of claims.values()) {
        for (const claim of own)
          if (this.wanted.has(claim.ip)) yield toCandidate(claim, cluster, watch);
      }
    }
  }
}

function toCandidate(
  { ip, ports, key, node, teller }: Claim,
  cluster: string,
  watch: string,
): Candidate {
  if (teller.kind === "Pod") {
    const pod = { cluster, key, watch, owners: ownersOf(key, teller) ?? [], node };
    return { ip, ports, createdAt: teller.createdAt ?? "", pod };
  }
  const service = teller.labels?.["kubernetes.io/service-name"];
  const owners =
    service === undefined ? [] : [{ kind: "Service", key: namespaceOf(key) + service }];
  // With no time, it gives way to a watched pod, which knows its workload.
  return { ip, ports, createdAt: "", pod: { cluster, key, owners, node } };
}

/** With its slash. */
function namespaceOf(key: string): string {
  return key.slice(0, key.indexOf("/") + 1);
}

/** Addresses are reused, so within a cluster the newest pod has it. Between clusters nothing tells. */
function choose(claims: Candidate[], port: number): Pick<UpstreamNode, "pod" | "ambiguous"> {
  const possible = claims.filter(({ ports }) => ports?.includes(port) ?? true);
  const clusters = [...new Set(possible.map(({ pod }) => pod.cluster))].sort();
  if (clusters.length > 1) return { ambiguous: clusters };
  const [newest] = possible.sort(
    (a, b) => b.createdAt.localeCompare(a.createdAt) || a.pod.key.localeCompare(b.pod.key),
  );
  return { pod: newest?.pod };
}

function claimsOf({ key, value, summary }: Item<KubeObject>): readonly Claim[] {
  // A Kubernetes source has just made it.
  const teller = summary as KubeSummary;
  if (teller.kind === "Pod") {
    const { spec, status } = podValue.safeParse(value).data ?? {};
    // A pod that has ended still shows the address that it has given back.
    if (!spec || !status || status.phase === "Succeeded" || status.phase === "Failed")
      return NO_CLAIMS;
    const ports = spec.hostNetwork
      ? spec.containers.flatMap(({ ports }) => ports.map(({ containerPort }) => containerPort))
      : undefined;
    const ips = new Set([teller.address ?? [], ...status.podIPs.map(({ ip }) => ip)].flat());
    return [...ips].map((ip) => ({ ip, ports, key, node: teller.node, teller }));
  }
  if (teller.kind !== "EndpointSlice") return NO_CLAIMS;
  const slice = sliceValue.safeParse(value).data;
  const ports = slice?.ports.map(({ port }) => port);
  return (slice?.endpoints ?? []).flatMap(({ addresses, nodeName: node, targetRef }) => {
    if (targetRef?.kind !== "Pod" || targetRef.name === undefined) return [];
    const podKey = namespaceOf(key) + targetRef.name;
    return addresses.map((ip) => ({ ip, ports, key: podKey, node, teller }));
  });
}
