import type { ModelChecker } from "./model-checker";
import type { ModelConfig } from "./model-config";

/** The kinds that APISIX gives an index for. */
const KINDS = [
  ...["consumers", "global_rules", "protos", "routes"],
  ...["services", "ssls", "stream_routes", "upstreams"],
];

/** A model's replies are held to the recordings of this version. */
export const serverInfo = { hostname: "model", version: "3.6.0" };

/** It goes by the config, and so leaves out a checker whose upstream is gone. */
export function healthReport(config: ModelConfig, checkers: ReadonlyMap<string, ModelChecker>) {
  const entries = config
    .checkedKeys()
    .map((name) => ({ name, type: "http", nodes: asLua(checkers.get(name)?.report() ?? []) }));
  return asLua(entries);
}

export function metrics(config: ModelConfig): string {
  return [
    ...KINDS.map((kind) => `apisix_etcd_modify_indexes{key="${kind}"} ${config.indexOf(kind)}`),
    `apisix_etcd_reachable ${Number(config.isLive)}`,
    `apisix_node_info{hostname="${serverInfo.hostname}"} 1\n`,
  ].join("\n");
}

/** Lua writes an empty list as `{}`. */
function asLua(list: unknown[]): object {
  return list.length > 0 ? list : {};
}
