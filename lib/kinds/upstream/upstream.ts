import { z } from "zod";
import { formatLabels, labelMap } from "@/lib/model/labels";
import type { Readable, State } from "@/lib/core/state";
import { removed, unsure, type Ending } from "@/lib/model/alert-rule";
import { keptStrip, type Affected, type ObjectRef } from "@/lib/model/assessment";
import type { CardScope } from "@/lib/model/card";
import { count, event, time } from "@/lib/model/fields";
import { knownMembers, type Members } from "../node/by-upstream";
import { checkSpec, nodeKey, type UpstreamNode } from "../node/node";

const upstreamSpec = z.strictObject({
  name: z.string().optional(),
  labels: labelMap.optional(),
  /** The watch that this config is read from. While it is not live, the config is stale. */
  watch: z.string().optional(),
  /** The site whose agents probe its nodes. Without one, the server does. */
  site: z.string().optional(),
  /** Set when the nodes are not in etcd, but come from the gateways' reports. */
  discovery: z
    .strictObject({
      type: z.string(),
      service: z.string(),
      /** A gateway has looked the service up and found no node. Otherwise none may have looked yet. */
      empty: z.boolean().optional(),
    })
    .optional(),
  /** Absent when the nodes are not probed. */
  check: checkSpec.optional(),
  /** Why there is no `check`. */
  unprobed: z.enum(["probes_off", "no_check", "passive_only", "method_refused"]).optional(),
  /** Why no node from discovery is known. */
  undiscovered: z.enum(["static", "no_gateways", "no_check", "not_reported"]).optional(),
  /** No valid value has been seen, so it lists no nodes, though a gateway may hold some. */
  invalid: z.boolean().optional(),
  /** Its nodes cannot be read: they are a plugin's own, or are given by the gateway's variables. */
  opaque: z.enum(["plugin", "variables"]).optional(),
  /** It is in a gateway's config, and no enabled route uses it, so its failures hurt nobody. */
  unused: z.boolean().optional(),
  /**
   * The rest of what its probes need, under APISIX's names. It is absent where they also need what
   * may be secret: a header, a body or a query.
   */
  request: z
    .strictObject({
      pass_host: z.enum(["pass", "node", "rewrite"]),
      upstream_host: z.string(),
      host: z.string(),
      http_method: z.string(),
      https_verify_certificate: z.boolean(),
      concurrency: count,
    })
    .partial()
    .optional(),
  /** Why a check that is set is not run. It is the reason of each node. */
  refusal: z.string().optional(),
  /** The check is our `defaultCheck`: the gateway itself has none. */
  defaultCheck: z.boolean().optional(),
  /** Why the nodes are not probed, or how our probes differ from the gateway's. */
  notes: z.array(z.string()),
  /** The routes whose traffic goes here. */
  routes: z.array(
    z.strictObject({
      id: z.string(),
      label: z.string().optional(),
      /** Its URIs and hosts, but for the one that is its label. */
      matches: z.array(z.string()).optional(),
      enabled: z.boolean(),
      /** It runs code that may answer before a node is picked. */
      mayAnswer: z.boolean().optional(),
    }),
  ),
});
export type UpstreamSpec = z.infer<typeof upstreamSpec>;

export const upstreamRow = upstreamSpec.extend({
  id: z.string(),
  addresses: z.array(z.string()),
  /** Set while it has no nodes. */
  emptySince: time.optional(),
  /** Set while it has no nodes and its watch is not live, so that it may have some by now. */
  staleSince: time.optional(),
  /** It has no nodes, and was seen with some. */
  emptied: z.boolean().optional(),
  /** It was empty, and has not been probed since. Getting nodes was then all the recovery there is. */
  refilled: z.boolean().optional(),
  strip: keptStrip,
  /** On a card: it has other nodes, which the card's filter leaves out. */
  partial: z.boolean().optional(),
});
export type Upstream = z.infer<typeof upstreamRow>;

const upstream = z.string();

export const upstreamEvents = [
  /** A reconcile: nodes that stay keep their health, and the others come or go. */
  event("upstream.configured", {
    upstream,
    ...upstreamSpec.shape,
    nodes: z.array(z.strictObject({ address: z.string(), weight: z.number() })),
  }),
  /** Only the URIs or hosts of these routes have changed. An upstream may have thousands of others. */
  event("upstream.matches", {
    upstream,
    routes: z.array(upstreamSpec.shape.routes.element.pick({ id: true, matches: true })),
  }),
  event("upstream.removed", { upstream, name: z.string().optional() }),
] as const;

export function upstreamName({ id, name }: Pick<Upstream, "id" | "name">): string {
  return name ?? id;
}

export const INVALID_NOTE = "Its value is invalid.";

/** Older records have only the note. */
export function isInvalid({ invalid, notes }: Upstream): boolean {
  return invalid ?? notes[0] === INVALID_NOTE;
}

/** The etcd source in an upstream's id, or `static`. */
export function sourceOf(upstream: string): string {
  return upstream.split("/", 1)[0] ?? "";
}

const MOST_ROUTES = 10;
const traffic = new WeakMap<Upstream, Affected>();

/** Worked out once for an upstream, since thousands of its nodes may fail together. */
export function trafficOf(upstream: Upstream): Affected {
  const known = traffic.get(upstream);
  if (known) return known;
  const enabled = upstream.routes.filter((route) => route.enabled);
  const routes = enabled.slice(0, MOST_ROUTES).map(({ id, label }) => label ?? id);
  const found = {
    upstream: upstream.id,
    name: upstreamName(upstream),
    routes,
    routeCount: enabled.length,
  };
  traffic.set(upstream, found);
  return found;
}

const configs = new WeakMap<Upstream, { prefix: string; keys: readonly ObjectRef[] }>();

/** The keys of an upstream and of its first few routes, in the watch that it is read from. */
export function configOf(upstream: Upstream, watches: Readable["watches"]): readonly ObjectRef[] {
  const { id, watch: source, routes } = upstream;
  const watch = source === undefined ? undefined : watches.get(source);
  const prefix = watch?.kind === "file" ? "/" : watch?.target;
  if (source === undefined || prefix === undefined) return [];
  const known = configs.get(upstream);
  if (known?.prefix === prefix) return known.keys;
  const ids = [id, ...routes.slice(0, 3).map((route) => route.id)];
  const paths = new Set(ids.map((each) => each.split("/", 3).slice(1).join("/")));
  const keys = Array.from(paths, (path) => ({ source, key: prefix + path }));
  configs.set(upstream, { prefix, keys });
  return keys;
}

const keywords = new WeakMap<Upstream, string>();

/** All that a search finds an upstream by. A card's own filter goes by less: see `picksNode`. */
export function keywordsOf(upstream: Upstream): string {
  const { id, name, routes } = upstream;
  const text =
    keywords.get(upstream) ??
    [
      id,
      name,
      formatLabels(upstream.labels),
      ...routes.flatMap(({ id, label, matches = [] }) => [id, label, ...matches]),
    ].join("\n");
  keywords.set(upstream, text);
  return text;
}

export const nodeCards = ["overview", "upstreams", "timeline"] as const;

/** Without an address, it asks about the upstream as a whole. */
export function picksNode(
  { id, name, routes }: Pick<Upstream, "id" | "name" | "routes">,
  address: string | undefined,
  card: CardScope,
): boolean {
  const labels = routes.map(({ label }) => label);
  return card.picks(nodeCards, id, name, ...labels, address);
}

/** What is missing from the state was removed only if whatever would list it is being heard. */
export function unlisted(upstream: string, state: State, why?: string): Ending {
  const source = sourceOf(upstream);
  const watch = state.watches.get(source);
  if (watch && watch.status !== "live") return unsure(`the watch ${source} is not live`);
  const isDiscovered = state.upstreams.get(upstream)?.discovery !== undefined;
  const reporters = isDiscovered ? [...state.gateways.values()] : [];
  return reporters.every((each) => each.source !== source || each.status === "reachable")
    ? removed(why)
    : unsure("a gateway that reports its nodes does not answer");
}

export const notUsed = "no enabled route uses it";
export const notProbed = removed("it is no longer probed");

/**
 * Remembers what `derive` makes of an upstream and its nodes, until one of them changes. The
 * reducer shares all that an event leaves alone, so of thousands only a few are derived again.
 */
export function perUpstream<Value>(derive: (upstream: Upstream, members: UpstreamNode[]) => Value) {
  type Held = { keys: string[]; found: (UpstreamNode | undefined)[]; value: Value; list?: Members };
  const memory = new WeakMap<Upstream, Held>();

  return (upstream: Upstream, nodes: Readable["nodes"]): Value => {
    const held = memory.get(upstream);
    const list = knownMembers(nodes, upstream.id);
    if (list && held?.list === list) return held.value;
    if (held?.keys.every((key, index) => nodes.get(key) === held.found[index])) {
      held.list = list ?? held.list;
      return held.value;
    }

    const keys =
      held?.keys ??
      upstream.addresses.map((address) => nodeKey({ upstream: upstream.id, address }));
    const found = keys.map((key) => nodes.get(key));
    const members = found.filter((node) => node !== undefined);
    const value = derive(upstream, members);
    memory.set(upstream, { keys, found, value, list });
    return value;
  };
}
