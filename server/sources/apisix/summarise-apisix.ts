import type { Summary } from "@/lib/model/fields";
import type { ActiveCheck, ApisixUpstream } from "@/server/config/upstream-schema";
import { publicPath } from "@/server/probing/active-check";
import { readNodes } from "@/server/probing/plan-upstream";
import { locate, parseObject, type ApisixObject } from "./apisix-object";

type Fields = Record<string, Summary[string] | undefined>;

/**
 * What may be shown of a value, under APISIX's own key names. Every field is named here, so a new
 * one stays hidden until someone adds it. Undefined for the kinds of which nothing is shown.
 */
export function summariseApisix(key: string, prefix: string, value: Buffer): Summary | undefined {
  const kind = locate(key, prefix)?.kind;
  if (!kind) return undefined;
  const parsed = parseObject(kind, value);
  if (!parsed.valid) return { invalid: parsed.reason };
  const { object } = parsed;
  return kind === "upstreams" && object.upstream ? ofUpstream(object.upstream) : ofHolder(object);
}

function ofHolder(holder: ApisixObject): Summary {
  return present({
    ...pick(holder, "name", "status", "priority", "host", "hosts", "methods", "sni", "server_port"),
    ...pick(holder, "upstream_id", "service_id", "plugin_config_id"),
    uri: holder.uri && publicPath(holder.uri),
    uris: holder.uris?.map(publicPath),
    plugins: holder.plugins?.names.toSorted(),
    upstream: holder.upstream && ofUpstream(holder.upstream),
  });
}

function ofUpstream(upstream: ApisixUpstream): Summary {
  const { nodes, checks } = upstream;
  const weights = readNodes(upstream).nodes.map((node) => [node.address, node.weight] as const);
  return present({
    ...pick(upstream, "name", "type", "scheme", "retries", "pass_host", "upstream_host"),
    ...pick(upstream, "service_name", "discovery_type"),
    nodes: nodes && Object.fromEntries(weights),
    checks:
      checks &&
      present({
        active: checks.active && ofActive(checks.active),
        passive:
          checks.passive && present({ type: checks.passive.type, ...ofBlocks(checks.passive) }),
      }),
  });
}

function ofActive(active: ActiveCheck): Summary {
  return present({
    ...pick(active, "type", "timeout", "concurrency", "host", "port", "http_method"),
    ...pick(active, "https_verify_certificate"),
    http_path: active.http_path && publicPath(active.http_path),
    ...ofBlocks(active),
  });
}

function ofBlocks({ healthy, unhealthy }: Pick<ActiveCheck, "healthy" | "unhealthy">): Fields {
  return {
    healthy: healthy && present(pick(healthy, "interval", "http_statuses", "successes")),
    unhealthy:
      unhealthy &&
      present(
        pick(unhealthy, "interval", "http_statuses", "http_failures", "tcp_failures", "timeouts"),
      ),
  };
}

function pick<Key extends string>(
  from: Partial<Record<NoInfer<Key>, Fields[string]>>,
  ...keys: Key[]
): Fields {
  return Object.fromEntries(keys.map((key) => [key, from[key]]));
}

function present(fields: Fields): Summary {
  const summary: Summary = {};
  for (const [key, value] of Object.entries(fields)) if (value !== undefined) summary[key] = value;
  return summary;
}
