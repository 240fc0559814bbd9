import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { startApiServer, type ApiServerOptions, type LabApiServer } from "../api-server";
import { startBalancer, type Balancer } from "../balancer";
import { startControllerManager, startScheduler } from "../controllers";
import { startFaultProxy, type FaultProxy } from "../fault-proxy";
import { loopback } from "../free-port";
import { sendCall, type KubeCall } from "../kube-call";
import type { Teardown } from "../teardown";
import { playKubelets, type DemoController } from "./kubelets";
import {
  deploymentManifest,
  deploymentStatus,
  namespace,
  nodeManifest,
  workloads,
  type Workload,
} from "./manifests";

export interface DemoCluster {
  name: string;
  /** The first replica. */
  api: LabApiServer;
  replicas: LabApiServer[];
  /** A lone replica has none. */
  balancer: Balancer | undefined;
  /** Watchglass reaches the cluster through this, at `url`, and then through the balancer. */
  link: FaultProxy;
  url: string;
  kubeconfig: string;
  nodes: string[];
  /** Without them, the demo writes what they would. */
  controllers: DemoController[];
  /** Waits out a restart or a full etcd, and gives the object's generation. */
  write: (call: KubeCall) => Promise<number>;
}

export interface ClusterPlan {
  name: string;
  region: string;
  replicas: number;
  server: Pick<ApiServerOptions, "etcd" | "shutdownDelaySeconds" | "users" | "auditLog">;
  hasControllers: boolean;
}

const written = z.object({ metadata: z.object({ generation: z.number().default(0) }) });

export async function startCluster(
  { name, region, ...plan }: ClusterPlan,
  teardown: Teardown,
  signal: AbortSignal,
): Promise<DemoCluster> {
  const options = { ...plan.server, signal };
  const api = await teardown.keep(startApiServer(options));
  const replicas = [api];
  while (replicas.length < plan.replicas) {
    replicas.push(await teardown.keep(startApiServer({ ...options, keys: api.keys })));
  }
  const balancer = replicas.length > 1 ? await teardown.keep(startBalancer(replicas)) : undefined;
  const { port } = balancer ?? api;
  const link = await teardown.keep(startFaultProxy(port));
  const url = `https://${loopback}:${link.port}`;
  const serving = () => replicas.find((replica) => replica.phase() === "running") ?? api;

  const write = writer(serving, signal);
  await write(({ core }) => core.createNamespace({ metadata: { name: namespace } }));
  const nodes = ["a", "b", "c"].map((zone) => nodeManifest(region, zone));
  for (const node of nodes) {
    await write(({ core }) => core.createNode(node));
    // A new node is tainted as not ready, and the controller that lifts that does not run.
    await write(({ core }) => core.patchNode(node.metadata.name, { spec: { taints: null } }));
  }
  for (const workload of workloads) {
    const generation = await write(({ apps }) =>
      apps.createNamespacedDeployment(namespace, deploymentManifest(workload, 0)),
    );
    if (plan.hasControllers) continue;
    const status = deploymentStatus(workload, generation, workload.replicas);
    await write(({ apps }) =>
      apps.patchNamespacedDeploymentStatus(workload.name, namespace, status),
    );
  }

  const controllers: DemoController[] = [];
  if (plan.hasControllers) {
    const reach = { server: api, url: `https://${loopback}:${port}`, signal };
    const manager = await teardown.keep(startControllerManager(reach));
    const scheduler = await teardown.keep(startScheduler(reach));
    controllers.push(
      { name: "kube-controller-manager", process: manager, isWanted: true },
      { name: "kube-scheduler", process: scheduler, isWanted: true },
    );
    const playing = playKubelets(serving, controllers, signal);
    teardown.add(() => playing);
  }
  const kubeconfig = api.kubeconfig({ server: url });
  const names = nodes.map(({ metadata }) => metadata.name);
  return { name, api, replicas, balancer, link, url, kubeconfig, nodes: names, controllers, write };
}

/** Changes a deployment's image. Where no controller runs, writes its status as one would. */
export async function rollOut(
  { write, controllers }: DemoCluster,
  workload: Workload,
  release: number,
  signal: AbortSignal,
): Promise<void> {
  const { name } = workload;
  const manifest = deploymentManifest(workload, release);
  const generation = await write(({ apps }) =>
    apps.patchNamespacedDeployment(name, namespace, manifest),
  );
  for (let updated = 1; updated <= workload.replicas; updated++) {
    await sleep(1500, undefined, { signal });
    if (controllers.length > 0) continue;
    const status = deploymentStatus(workload, generation, updated);
    await write(({ apps }) => apps.patchNamespacedDeploymentStatus(name, namespace, status));
  }
}

function writer(serving: () => LabApiServer, signal: AbortSignal): DemoCluster["write"] {
  return async (call) => {
    for (;;) {
      const answer = await sendCall(serving(), call, signal).catch(() => undefined);
      if (answer && answer.status < 300) return written.parse(answer.body).metadata.generation;
      if (answer && answer.status < 500 && answer.status !== 429) {
        throw new Error(
          `${answer.method} ${answer.path} was refused: ${JSON.stringify(answer.body)}`,
        );
      }
      await sleep(1000, undefined, { signal });
    }
  };
}
