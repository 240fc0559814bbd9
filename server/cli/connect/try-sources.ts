import { setMaxListeners } from "node:events";
import type { Config } from "../../config/config";
import type { Outcome } from "./outcome";
import { tryCluster } from "./try-cluster";
import { tryEtcd } from "./try-etcd";

/** Tries every source at once, with the server's own adapters. The outcomes are in the file's order. */
export async function trySources(config: Config, signal: AbortSignal): Promise<Outcome[]> {
  setMaxListeners(0, signal);
  const outcomes = await Promise.all([
    ...config.etcd.flatMap((source) => tryEtcd(source, signal)),
    ...config.clusters.map((cluster) => tryCluster(cluster, signal)),
  ]);
  return outcomes.flat();
}
