import type { EtcdSource } from "../etcd/etcd-source";

/** A key under any APISIX prefix. The first to sort is in one of these folders. */
const APISIX_KEY =
  /^(.{1,100}?)\/(?:consumer_groups|consumers|data_plane|global_rules|plugin_configs|routes|services|upstreams)\//;

/** The look of `reportIfEmpty` for an APISIX prefix. The hint is sought once. */
export function emptyPrefix(source: Pick<EtcdSource, "firstKey">, prefix: string) {
  let hint: Promise<string> | undefined;
  return async (signal: AbortSignal) =>
    `The prefix ${prefix} has no keys, so no upstream is checked. ${await (hint ??= findHint(source, prefix, signal))}`;
}

async function findHint(source: Pick<EtcdSource, "firstKey">, prefix: string, signal: AbortSignal) {
  // The likely places come first, since a role may be allowed those and not every key.
  const places = new Set([prefix.replace(/^\/*/, "/"), "/apisix/", ""]);
  places.delete(prefix);
  for (const place of places) {
    const key = await source.firstKey(place, signal).catch(() => undefined);
    const found = APISIX_KEY.exec(key ?? "")?.[1];
    if (found !== undefined) return `${found} has keys: is that the prefix that you meant?`;
  }
  return "Compare it with deployment.etcd.prefix in the gateway's config.yaml.";
}
