import type { Side } from "@/lib/protocol/lab";
import { startEtcd } from "../etcd";
import { startEtcdCluster, type LabEtcdCluster } from "../etcd-cluster";
import { loopback } from "../free-port";
import type { Teardown } from "../teardown";
import { startCluster, type DemoCluster } from "./cluster";
import { startGateway, type DemoGateway, type DemoNode } from "./gateway";
import { namespace, podStatus, searchPod } from "./manifests";
import { prefix } from "./shop";

/** Everything that the demo watches. */
export interface World {
  gateway: DemoGateway;
  /** Two replicas behind a balancer, on three members of etcd. */
  eu: DemoCluster & { etcd: LabEtcdCluster };
  /** One replica. */
  us: DemoCluster;
  /** The nodes of the Search upstream, which are all pods on this cluster node of `eu`. */
  search: { host: string; pods: { name: string; node: DemoNode }[] };
}

/** The sections of a config file that name sources. */
export interface Sources {
  etcd: Record<string, unknown>[];
  clusters: Record<string, unknown>[];
}

/** Users of `us` with a token and no permissions: one for each side of a scenario. */
export const sideUsers: Record<Side, string> = { naive: "naive-client", ours: "watchglass" };

/** Small, so that it is quick to fill. */
export const euEtcd = { name: "eu-etcd", quotaBytes: 32 * 2 ** 20 };

export async function startWorld(
  hasControllers: boolean,
  teardown: Teardown,
  signal: AbortSignal,
): Promise<World> {
  async function startEu() {
    const names = ["etcd-a", "etcd-b", "etcd-c"];
    const flags = ["--auto-compaction-retention=3m"];
    const etcd = await teardown.keep(startEtcdCluster({ ...euEtcd, names, flags, signal }));
    const server = {
      etcd: { url: etcd.members.map(({ url }) => url).join() },
      shutdownDelaySeconds: 8,
    };
    const plan = { name: "prod-eu", region: "eu-west-1", replicas: 2, server, hasControllers };
    return { ...(await startCluster(plan, teardown, signal)), etcd };
  }
  async function startUs() {
    const etcd = await teardown.keep(startEtcd({ signal }));
    const server = { etcd, shutdownDelaySeconds: 10, users: Object.values(sideUsers) };
    const plan = {
      name: "prod-us",
      region: "us-east-2",
      replicas: 1,
      server,
      hasControllers: false,
    };
    return startCluster(plan, teardown, signal);
  }
  const starting = [startGateway(teardown, signal), startEu(), startUs()] as const;
  // If one fails, the others must still be in the teardown before it runs.
  await Promise.allSettled(starting);
  const [gateway, eu, us] = await Promise.all(starting);
  return { gateway, eu, us, search: await placeSearch(gateway, eu) };
}

async function placeSearch({ nodes }: DemoGateway, eu: DemoCluster): Promise<World["search"]> {
  const host = eu.nodes.at(-1) ?? "";
  const pods = [];
  for (const [index, node] of nodes.filter(({ pool }) => pool === "upstreams/search").entries()) {
    const pod = searchPod(index, host, node.backend.port);
    const running = podStatus("running", loopback);
    await eu.write(({ core }) => core.createNamespacedPod(namespace, pod));
    await eu.write(({ core }) =>
      core.patchNamespacedPodStatus(pod.metadata.name, namespace, running),
    );
    pods.push({ name: pod.metadata.name, node });
  }
  return { host, pods };
}

export function sourcesOf({ gateway, eu, us }: World): Sources {
  const endpoints = eu.etcd.members.map(({ url }) => url);
  return {
    etcd: [
      { name: "gateway", endpoints: [`http://${loopback}:${gateway.link.port}`], prefix },
      {
        name: euEtcd.name,
        endpoints,
        cluster: eu.name,
        layout: "raw",
        prefix: "/registry/namespaces/",
      },
    ],
    clusters: [
      { ...watching(eu, "4s", "pods"), apiServers: eu.replicas.map(({ url }) => url) },
      // The restart of a lone replica must fit in its threshold on a slow machine.
      watching(us, "60s"),
    ],
  };
}

function watching({ name, kubeconfig }: DemoCluster, failureThreshold: string, ...more: string[]) {
  const ofShop = ["deployments.apps", ...more].map((resource) => ({ resource, namespace }));
  return {
    name,
    kubeconfig,
    probe: { interval: "1s", failureThreshold, successThreshold: "3s" },
    watch: [{ resource: "nodes" }, ...ofShop],
  };
}
