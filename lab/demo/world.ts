import type { Side } from "@/lib/protocol/lab";
import { loopback } from "../free-port";
import type { Teardown } from "../teardown";
import { startCluster, type ClusterPlan, type DemoCluster } from "./cluster";
import { startGateway, type DemoGateway } from "./gateway";
import { namespace } from "./manifests";
import { prefix } from "./shop";

/** Everything that the demo watches. */
export interface World {
  gateway: DemoGateway;
  /** Two replicas behind a balancer. */
  eu: DemoCluster;
  /** One replica. */
  us: DemoCluster;
}

/** The sections of a config file that name sources. */
export interface Sources {
  etcd: Record<string, unknown>[];
  clusters: Record<string, unknown>[];
}

/** Users of `us` with a token and no permissions: one for each side of a scenario. */
export const sideUsers: Record<Side, string> = { naive: "naive-client", ours: "watchglass" };

const euPlan: ClusterPlan = {
  name: "prod-eu",
  region: "eu-west-1",
  replicas: 2,
  server: { shutdownDelaySeconds: 8 },
};

const usPlan: ClusterPlan = {
  name: "prod-us",
  region: "us-east-2",
  replicas: 1,
  server: { shutdownDelaySeconds: 10, users: Object.values(sideUsers) },
};

export async function startWorld(teardown: Teardown, signal: AbortSignal): Promise<World> {
  const gateway = startGateway(teardown, signal);
  const eu = startCluster(euPlan, teardown, signal);
  const us = startCluster(usPlan, teardown, signal);
  // If one fails, the others must still be in the teardown before it runs.
  await Promise.allSettled([gateway, eu, us]);
  return { gateway: await gateway, eu: await eu, us: await us };
}

export function sourcesOf({ gateway, eu, us }: World): Sources {
  return {
    etcd: [{ name: "gateway", endpoints: [`http://${loopback}:${gateway.link.port}`], prefix }],
    // The restart of a lone replica must fit in its threshold on a slow machine.
    clusters: [watching(eu, "4s"), watching(us, "60s")],
  };
}

function watching({ name, kubeconfig }: DemoCluster, failureThreshold: string) {
  return {
    name,
    kubeconfig,
    probe: { interval: "1s", failureThreshold, successThreshold: "3s" },
    watch: [{ resource: "nodes" }, { resource: "deployments.apps", namespace }],
  };
}
