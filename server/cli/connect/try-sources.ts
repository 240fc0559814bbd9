import { setMaxListeners } from "node:events";
import { plural } from "@/lib/util/format";
import type { Config, EtcdConfig } from "@/server/config/config";
import { denyList } from "@/server/probing/deny-list";
import { NO_PREFIX } from "@/server/sources/apisix/standalone/file-source";
import { readObjects } from "@/server/sources/apisix/standalone/read-objects";
import { EtcdSource } from "@/server/sources/etcd/etcd-source";
import { messageOf } from "@/server/util/errors";
import { attempt, failure, tryWatch, type Outcome, type Result } from "./outcome";
import { tryCluster } from "./try-cluster";
import { tryEtcdHealth } from "./try-etcd-health";
import { tryGateways } from "./try-gateways";

/** Tries every source at once, with the server's own adapters. The outcomes are in the file's order. */
export async function trySources(config: Config, signal: AbortSignal): Promise<Outcome[]> {
  setMaxListeners(0, signal);
  const isDenied = denyList(config.probes.deny);
  const outcomes = await Promise.all([
    ...config.etcd.flatMap((source) => [
      ...tryEtcd(source, signal),
      tryEtcdHealth(source, signal),
      ...tryGateways(source, signal),
    ]),
    ...config.apisixFiles.flatMap(({ name, file, gateways }) => [
      attempt(`file ${name}`, signal, () => tryFile(file)),
      ...tryGateways({ gateways, prefix: NO_PREFIX }, signal),
    ]),
    ...config.clusters.map((cluster) => tryCluster(cluster, isDenied, signal)),
  ]);
  return outcomes.flat();
}

/** Each endpoint by itself: the server would move on to the next, and hide the one at fault. */
function tryEtcd(config: EtcdConfig, signal: AbortSignal): Promise<Outcome>[] {
  const { name, prefix } = config;
  const grant = `missing permission: etcdctl role grant-permission ROLE --prefix=true read ${quoted(prefix)}`;
  return config.endpoints.map((endpoint) =>
    attempt(`etcd ${name} at ${endpoint}`, signal, async (signal) => {
      const source = new EtcdSource({ ...config, endpoints: [endpoint] });
      try {
        const { cursor, items } = await source.list(signal);
        await tryWatch(source, cursor, signal);
        const under = prefix === "" ? "" : ` under ${prefix}`;
        return { detail: `listed and watched ${plural(items.length, "key")}${under}` };
      } catch (error) {
        return failure(error, grant);
      }
    }),
  );
}

async function tryFile(file: string): Promise<Result> {
  try {
    return { detail: `read ${plural((await readObjects(file)).size, "object")}` };
  } catch (error) {
    return { fault: "invalid", detail: messageOf(error) };
  }
}

/** For a shell, since the line is there to be pasted. */
function quoted(text: string): string {
  return /^[\w/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
