import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { startApiServer, type LabApiServer } from "../api-server";
import type { LabEtcd } from "../etcd";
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
  api: LabApiServer;
}

const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
const written = z.object({ metadata: z.object({ generation: z.number().default(0) }) });

export async function startCluster(
  { name, region, etcd }: { name: string; region: string; etcd: LabEtcd },
  teardown: Teardown,
  signal: AbortSignal,
): Promise<DemoCluster> {
  const etcdPrefix = `/${name}`;
  const api = await startApiServer({ etcd, etcdPrefix, shutdownDelaySeconds: 10, signal });
  teardown.add(api.stop);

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
  return { name, api };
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
