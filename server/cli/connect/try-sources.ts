import { setMaxListeners } from "node:events";
import type { Config } from "../../config/config";
import { denyList } from "@/server/probing/deny-list";
import { attempt, type Outcome } from "./outcome";
import { tryCluster } from "./try-cluster";
import { tryEtcd } from "./try-etcd";
import { tryGateway } from "./try-gateway";

/** Tries every source at once, with the server's own adapters. The outcomes are in the file's order. */
export async function trySources(config: Config, signal: AbortSignal): Promise<Outcome[]> {
  setMaxListeners(0, signal);
  const isDenied = denyList(config.probes.deny);
  const outcomes = await Promise.all([
    ...config.etcd.flatMap((source) => [
      ...tryEtcd(source, signal),
      ...source.gateways.map((url) =>
        attempt(`gateway ${url}`, signal, (signal) => tryGateway(url, source.prefix, signal)),
      ),
    ]),
    ...config.clusters.map((cluster) => tryCluster(cluster, isDenied, signal)),
  ]);
  return outcomes.flat();
}
