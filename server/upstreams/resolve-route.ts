import type { ApisixObject, Location, TrafficSplit } from "./apisix-object";

/** Paths under the prefix, as in `upstreams/1`. Any of them may not exist. */
export interface RouteLinks {
  /** Those that hold the upstreams which can get the route's traffic. */
  upstreams: string[];
  /** The service and plugin config that the answer depends on. */
  through: string[];
}

export function resolveRoute(
  { kind, path }: Location,
  route: ApisixObject,
  find: (path: string) => ApisixObject | undefined,
): RouteLinks {
  const servicePath = pathOf("services", route.service_id);
  const configPath = pathOf("plugin_configs", route.plugin_config_id);
  const service = servicePath === undefined ? undefined : find(servicePath);
  const config = configPath === undefined ? undefined : find(configPath);

  const fromService = [pathOf("upstreams", service?.upstream_id), service?.upstream && servicePath];
  const usual = [
    pathOf("upstreams", route.upstream_id),
    route.upstream && path,
    ...(kind === "stream_routes" ? fromService.toReversed() : fromService),
  ].find(isDefined);

  const split = [route, config, service]
    .map((holder) => holder?.plugins?.["traffic-split"])
    .find(isDefined);
  return {
    upstreams: [...new Set(destinations(split, usual).filter(isDefined))],
    through: [servicePath, configPath].filter(isDefined),
  };
}

/** The first rule that matches decides, and a request that matches none goes the usual way. */
function destinations(split: TrafficSplit | undefined, usual: string | undefined) {
  if (!split || split.disable === true || split._meta?.disable === true) return [usual];
  const found = split._meta?.filter === undefined ? [] : [usual];
  for (const { match = [], weighted_upstreams = [{}] } of split.rules ?? []) {
    for (const { upstream_id, upstream, weight } of weighted_upstreams) {
      if (weight === 0) continue;
      if (upstream_id !== undefined) found.push(pathOf("upstreams", upstream_id));
      else if (!upstream) found.push(usual);
    }
    if (match.length === 0) return found;
  }
  return [...found, usual];
}

function pathOf(kind: Location["kind"], id: string | undefined): string | undefined {
  return id === undefined ? undefined : `${kind}/${id}`;
}

function isDefined<Value>(value: Value | undefined): value is Value {
  return value !== undefined;
}
