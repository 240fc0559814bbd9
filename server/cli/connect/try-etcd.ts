import { plural } from "@/lib/util/format";
import type { EtcdConfig } from "../../config/config";
import { EtcdSource } from "@/server/sources/etcd/etcd-source";
import { attempt, failure, type Outcome } from "./outcome";
import { tryWatch } from "./try-watch";

/** Each endpoint by itself: the server would move on to the next, and hide the one at fault. */
export function tryEtcd(config: EtcdConfig, signal: AbortSignal): Promise<Outcome>[] {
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

/** For a shell, since the line is there to be pasted. */
function quoted(text: string): string {
  return /^[\w/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
