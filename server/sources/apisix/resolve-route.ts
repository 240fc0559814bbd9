import type { Answering } from "./answering-plugins";
import { pluginChecksPath, splitPath, type ApisixObject, type Location } from "./apisix-object";

/** The paths of the upstreams that can get a route's traffic, as in `upstreams/1`. Any may not exist. */
export function resolveRoute(
  { kind, path }: Location,
  route: ApisixObject,
  find: (path: string) => ApisixObject | undefined,
): string[] {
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

  const holders = [
    { path, object: route },
    { path: configPath, object: config },
    { path: servicePath, object: service },
  ];
  const splitter = holders.find(({ object }) => object?.plugins?.["traffic-split"]);
  const checker = holders.find(({ object }) => object?.plugins?.hasChecks)?.path;
  const isAnswered = answeringOf(route, find).includes("always");
  const reached = isAnswered ? [] : destinations(splitter?.path ?? path, splitter?.object, usual);
  return [...new Set([...reached, checker && pluginChecksPath(checker)].filter(isDefined))];
}

/** What may answer a route's requests before a node is picked. Of each plugin, the nearest settings count. */
export function answeringOf(
  route: ApisixObject,
  find: (path: string) => ApisixObject | undefined,
): Answering[] {
  const shared = [
    pathOf("plugin_configs", route.plugin_config_id),
    pathOf("services", route.service_id),
  ];
  const holders = [route, ...shared.filter(isDefined).map(find)];
  if (holders.some((each) => each?.script)) return ["perhaps"];
  const nearest = (name: string) => holders.find((each) => each?.plugins?.names.includes(name));
  return holders
    .flatMap((each) => Object.keys(each?.plugins?.answering ?? {}))
    .flatMap((name) => nearest(name)?.plugins?.answering[name] ?? []);
}

/** The first rule that matches decides, and a request that matches none goes the usual way. */
function destinations(path: string, holder: ApisixObject | undefined, usual: string | undefined) {
  const split = holder?.plugins?.["traffic-split"];
  if (!split || split.disable === true || split._meta?.disable === true) return [usual];
  const found = split._meta?.filter === undefined ? [] : [usual];
  for (const [rule, { match = [], weighted_upstreams = [{}] }] of (split.rules ?? []).entries()) {
    for (const [entry, { upstream_id, upstream, weight }] of weighted_upstreams.entries()) {
      if (weight === 0) continue;
      if (upstream_id !== undefined) found.push(pathOf("upstreams", upstream_id));
      else found.push(upstream ? splitPath(path, rule, entry) : usual);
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
