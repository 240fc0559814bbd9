import { setMaxListeners } from "node:events";
import { plural } from "@/lib/util/format";
import type { Config, EtcdConfig } from "@/server/config/config";
import { denyList } from "@/server/probing/deny-list";
import { fetchReport } from "@/server/sources/apisix/gateways/fetch-report";
import { readReport } from "@/server/sources/apisix/gateways/read-report";
import { NO_PREFIX } from "@/server/sources/apisix/standalone/file-source";
import { readObjects } from "@/server/sources/apisix/standalone/read-objects";
import { EtcdSource } from "@/server/sources/etcd/etcd-source";
import { errorCode, messageOf } from "@/server/util/errors";
import { attempt, failure, tryWatch, type Fault, type Outcome, type Result } from "./outcome";
import { tryCluster } from "./try-cluster";
import { tryEtcdHealth } from "./try-etcd-health";

/** Tries every source at once, with the server's own adapters. The outcomes are in the file's order. */
export async function trySources(config: Config, signal: AbortSignal): Promise<Outcome[]> {
  setMaxListeners(0, signal);
  const isDenied = denyList(config.probes.deny);
  const outcomes = await Promise.all([
    ...config.etcd.flatMap((source) => [
      ...tryEtcd(source, signal),
      tryEtcdHealth(source, signal),
      ...source.gateways.map(({ control: url }) =>
        attempt(`gateway ${url}`, signal, (signal) => tryGateway(url, source.prefix, signal)),
      ),
    ]),
    ...config.apisixFiles.flatMap(({ name, file, gateways }) => [
      attempt(`file ${name}`, signal, () => tryFile(file)),
      ...gateways.map(({ control: url }) =>
        attempt(`gateway ${url}`, signal, (signal) => tryGateway(url, NO_PREFIX, signal)),
      ),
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

async function tryGateway(url: string, prefix: string, signal: AbortSignal): Promise<Result> {
  let answered = false;
  try {
    const json = await fetchReport(url, signal);
    answered = true;
    const { targets } = readReport(json, prefix);
    return { detail: `is checking ${plural(targets.size, "upstream")}` };
  } catch (error) {
    return { fault: answered ? "invalid" : faultOf(error), detail: messageOf(error) };
  }
}

function faultOf(error: unknown): Fault {
  if (/CERT|SSL|TLS|^UNABLE_TO_VERIFY|^EPROTO$/.test(errorCode(error) ?? "")) return "TLS";
  const status = /HTTP (\d+)/.exec(messageOf(error))?.[1];
  if (status === undefined) return "unreachable";
  return status === "401" || status === "403" ? "credentials" : "invalid";
}
