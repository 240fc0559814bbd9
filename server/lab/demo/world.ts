import { startEtcd } from "../etcd";
import { loopback } from "../free-port";
import type { Teardown } from "../teardown";
import { startCluster, type DemoCluster } from "./cluster";
import { startGateway, type DemoGateway } from "./gateway";
import { namespace } from "./manifests";
import { prefix } from "./shop";

/** Everything that the demo watches. */
export interface World {
  gateway: DemoGateway;
  clusters: DemoCluster[];
}

const places = [
  { name: "prod-eu", region: "eu-west-1" },
  { name: "prod-us", region: "us-east-2" },
];

export async function startWorld(teardown: Teardown, signal: AbortSignal): Promise<World> {
  // The clusters have an etcd of their own, so compacting the gateway's leaves them alone.
  const etcd = await startEtcd({ signal });
  teardown.add(etcd.stop);
  const gateway = startGateway(teardown, signal);
  const clusters = places.map((place) => startCluster({ ...place, etcd }, teardown, signal));
  // If one fails, the others must still be in the teardown before it runs.
  await Promise.allSettled([gateway, ...clusters]);
  return { gateway: await gateway, clusters: await Promise.all(clusters) };
}

/** The sections of a config file that watch this world. */
export function sourcesOf({ gateway, clusters }: World) {
  return {
    etcd: [{ name: "gateway", endpoints: [`http://${loopback}:${gateway.link.port}`], prefix }],
    clusters: clusters.map(({ name, api }) => ({
      name,
      kubeconfig: api.kubeconfig(),
      // A cluster has one replica, and its restart must fit in the threshold on a slow machine.
      probe: { interval: "1s", failureThreshold: "60s", successThreshold: "5s" },
      watch: [{ resource: "nodes" }, { resource: "deployments.apps", namespace }],
    })),
  };
}
