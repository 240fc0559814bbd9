import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { startApiServer, type ApiServerOptions, type LabApiServer } from "../api-server";
import { startBalancer, type Balancer } from "../balancer";
import { startEtcd, type LabEtcd } from "../etcd";
import { startFaultProxy, type FaultProxy } from "../fault-proxy";
import { loopback } from "../free-port";
import type { Teardown } from "../teardown";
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
  etcd: LabEtcd;
  /** The first replica, which takes the lab's own writes. */
  api: LabApiServer;
  replicas: LabApiServer[];
  /** A lone replica has none. */
  balancer: Balancer | undefined;
  /** Watchglass reaches the cluster through this, at `url`, and then through the balancer. */
  link: FaultProxy;
  url: string;
  kubeconfig: string;
}

export interface ClusterPlan {
  name: string;
  region: string;
  replicas: number;
  server: Pick<ApiServerOptions, "shutdownDelaySeconds" | "users" | "auditLog">;
}

const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
const written = z.object({ metadata: z.object({ generation: z.number().default(0) }) });

export async function startCluster(
  { name, region, ...plan }: ClusterPlan,
  teardown: Teardown,
  signal: AbortSignal,
): Promise<DemoCluster> {
  const etcd = await teardown.keep(startEtcd({ signal }));
  const options = { ...plan.server, etcd, signal };
  const api = await teardown.keep(startApiServer(options));
  const replicas = [api];
  while (replicas.length < plan.replicas) {
    replicas.push(await teardown.keep(startApiServer({ ...options, keys: api.keys })));
  }
  const balancer = replicas.length > 1 ? await teardown.keep(startBalancer(replicas)) : undefined;
  const link = await teardown.keep(startFaultProxy((balancer ?? api).port));
  const url = `https://${loopback}:${link.port}`;

  const write = writer(api, signal);
  await write("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  for (const zone of ["a", "b", "c"]) {
    await write("POST", "/api/v1/nodes", nodeManifest(region, zone));
  }
  for (const workload of workloads) {
    const generation = await write("POST", deployments, deploymentManifest(workload, 0));
    const status = deploymentStatus(workload, generation, workload.replicas);
    await write("PATCH", `${deployments}/${workload.name}/status`, status);
  }
  const kubeconfig = api.kubeconfig({ server: url });
  return { name, etcd, api, replicas, balancer, link, url, kubeconfig };
}

/** Changes a deployment's image, then writes its status replica by replica, as its controller would. */
export async function rollOut(
  { api }: DemoCluster,
  workload: Workload,
  release: number,
  signal: AbortSignal,
): Promise<void> {
  const write = writer(api, signal);
  const path = `${deployments}/${workload.name}`;
  const generation = await write("PATCH", path, deploymentManifest(workload, release));
  for (let updated = 1; updated <= workload.replicas; updated++) {
    await sleep(1500, undefined, { signal });
    await write("PATCH", `${path}/status`, deploymentStatus(workload, generation, updated));
  }
}

/** A write waits out a restart of the server, and gives the object's generation. */
function writer(api: LabApiServer, signal: AbortSignal) {
  return async (method: string, path: string, body: object): Promise<number> => {
    for (;;) {
      const answer = await api.request(method, path, body, { signal }).catch(() => undefined);
      if (answer && answer.status < 300) return written.parse(answer.body).metadata.generation;
      if (answer && answer.status < 500 && answer.status !== 429) {
        throw new Error(`${method} ${path} was refused: ${JSON.stringify(answer.body)}`);
      }
      await sleep(1000, undefined, { signal });
    }
  };
}
