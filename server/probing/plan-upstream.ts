import { takeLabels } from "@/lib/model/labels";
import { isUpTo } from "@/lib/kinds/gateway/version";
import { NOT_PROBED, type CheckSpec } from "@/lib/kinds/node/node";
import { unprobedWords } from "@/lib/kinds/upstream/unchecked";
import { INVALID_NOTE, type UpstreamSpec } from "@/lib/kinds/upstream/upstream";
import { withFields } from "@/lib/util/with-fields";
import type { Checks } from "../config/config";
import type { ActiveCheck, ApisixUpstream, StaticUpstream } from "../config/upstream-schema";
import { bracketed, splitAddress } from "../util/address";
import {
  checkSpec,
  hostHeader,
  isSafeHeader,
  probeTarget,
  publicPath,
  safePath,
} from "./active-check";
import type { ProbeTarget } from "./protocol";

const DEFAULT_CONCURRENCY = 10;

/** An upstream as its owner has read it. */
export interface Definition extends Pick<UpstreamSpec, "watch" | "routes" | "opaque" | "site"> {
  id: string;
  /** Absent when no valid value has been seen. */
  upstream?: ApisixUpstream;
  /** It is written inside a traffic-split plugin, whose `checks` the gateway drops. */
  inSplit?: boolean;
  /** Those of the route or service that it is written in. Its own go over them. */
  holderLabels?: unknown;
  /** It is written in a route that also has a `plugin_config_id`. */
  hasPluginConfig?: boolean;
}

/** What Watchglass's own config says of an owner's upstreams. */
export interface Policy {
  probe: boolean;
  defaultCheck?: Checks;
  methods: readonly string[];
  hasGateways: boolean;
  labelsFrom?: readonly string[];
  /** Where its nodes are probed from, if not from the server. */
  site?: string;
  /** The versions of APISIX that its gateways are known to run. */
  versions?: readonly string[];
}

/** The nodes that the gateways have reported for a service. */
export interface Discovered {
  addresses: readonly string[];
  /** False when no gateway reports any now, so that these are only the last known. */
  current: boolean;
  /** A gateway has lost the nodes that it had, and none has reported any since. */
  empty?: boolean;
}

/** What the prober is to do for one upstream. Only `spec`, addresses and weights are emitted. */
export interface UpstreamPlan {
  id: string;
  spec: UpstreamSpec;
  concurrency: number;
  /** Nodes have a target when `spec` has a check. */
  nodes: (ConfiguredNode & { target?: ProbeTarget })[];
  /** The gateway's own checks, whether or not we run them. Absent when it has none. */
  gatewayChecks?: { active?: CheckSpec; hasPassive: boolean; hasPluginConfig?: boolean };
}

export function planUpstream(
  definition: Definition,
  policy: Policy,
  discovered?: Discovered,
): UpstreamPlan {
  const { id, watch, routes, upstream, inSplit } = definition;
  const { opaque, site = policy.site } = definition;
  const unused = (watch !== undefined && !routes.some(({ enabled }) => enabled)) || undefined;
  // An upstream in the config file has all the labels that are written there.
  const listed = watch === undefined ? undefined : (policy.labelsFrom ?? []);
  const written = takeLabels(upstream?.labels, listed);
  const held = takeLabels(definition.holderLabels, listed);
  const taken = held ? takeLabels({ ...held, ...written }) : written;
  const labels = site === undefined ? taken : { ...taken, site };
  if (!upstream || opaque) {
    const why = opaque ? { opaque, notes: [] } : { invalid: true, notes: [INVALID_NOTE] };
    const spec = { name: upstream?.name, labels, watch, site, routes, unused, ...why };
    return { id, spec, concurrency: DEFAULT_CONCURRENCY, nodes: [] };
  }
  const service = discoveryOf(upstream);
  // Without checks, no gateway would ever report that the nodes are back.
  const canHear = policy.hasGateways && (!discovered?.empty || upstream.checks !== undefined);
  const found = service && canHear ? discovered : undefined;
  const discovery = service && found?.empty ? { ...service, empty: true } : service;
  const { nodes, unreadable } = readNodes(found ? withNodes(upstream, found) : upstream);

  const own = upstream.checks?.active;
  const wanted = policy.probe ? (asRun(own, policy) ?? policy.defaultCheck?.active) : undefined;
  const refusal = wanted && refusalOf(wanted, policy);
  const active = refusal === undefined ? wanted : undefined;
  const check = active && checkSpec(active);
  const defaultCheck = active && !own ? true : undefined;
  const unprobed = check ? undefined : whyUnprobed(upstream, policy, refusal);
  const undiscovered = service && !found ? whyUndiscovered(definition, policy) : undefined;

  const request = active && own && watch !== undefined ? publicRequest(upstream, own) : undefined;
  // From 3.18 a node's name wins over the check's host. Where that is in doubt, what was written wins.
  const { versions = [] } = policy;
  const prefersName = own !== undefined && versions.length > 0 && !versions.some(isBefore318);

  const notes = [
    ...(discovery ? [discoveryNote(policy, found)] : []),
    ...applicable([
      [unreadable > 0, `Left out of nodes, for not being "host" or "host:port": ${unreadable}.`],
    ]),
    ...(unprobed && !wanted ? [unprobedWords[unprobed].why] : []),
    // Only an upstream in etcd has a gateway to differ from.
    ...(active && watch !== undefined ? gatewayNotes(upstream, inSplit) : []),
    ...(active ? requestNotes(active) : []),
  ];
  return {
    id,
    spec: {
      name: upstream.name,
      labels,
      watch,
      site,
      discovery,
      undiscovered,
      unused,
      check,
      request,
      unprobed,
      refusal,
      defaultCheck,
      notes,
      routes,
    },
    concurrency: Math.max(active?.concurrency ?? DEFAULT_CONCURRENCY, 1),
    nodes: nodes.map((node) => {
      const target =
        active &&
        check &&
        probeTarget(node, hostHeader(node, upstream, active, prefersName), active, check);
      return withFields(node, { target });
    }),
    gatewayChecks:
      upstream.checks && !inSplit
        ? {
            active: own && checkSpec(own),
            hasPassive: upstream.checks.passive !== undefined,
            hasPluginConfig: definition.hasPluginConfig,
          }
        : undefined,
  };
}

export function discoveryOf(upstream: ApisixUpstream | undefined): UpstreamSpec["discovery"] {
  const { nodes, discovery_type: type, service_name: service } = upstream ?? {};
  return !nodes && type !== undefined && service !== undefined ? { type, service } : undefined;
}

/** From APISIX 3.3 a report holds no weights. */
function withNodes(upstream: ApisixUpstream, { addresses }: Discovered): ApisixUpstream {
  return { ...upstream, nodes: Object.fromEntries(addresses.map((address) => [address, 1])) };
}

function isBefore318(version: string): boolean {
  return isUpTo(version, "3.17");
}

/** Before 3.18 a check is always a GET with no body. */
function asRun(active: ActiveCheck | undefined, { versions = [] }: Policy) {
  const isOld = versions.length > 0 && versions.every(isBefore318);
  return active && isOld ? { ...active, http_method: undefined, http_req_body: undefined } : active;
}

function publicRequest({ pass_host, upstream_host }: ApisixUpstream, active: ActiveCheck) {
  const { type, req_headers = [], http_req_body, http_path = "/" } = active;
  const hasSecret = req_headers.length > 0 || http_req_body || publicPath(http_path) !== http_path;
  if (hasSecret && type !== "tcp") return undefined;
  const { host, http_method, https_verify_certificate, concurrency } = active;
  return { pass_host, upstream_host, host, http_method, https_verify_certificate, concurrency };
}

function refusalOf({ type, http_method = "GET" }: ActiveCheck, { methods }: Policy) {
  if (type === "tcp" || methods.includes(http_method)) return undefined;
  return `${NOT_PROBED}: the check's method, ${http_method}, is not in probes.methods`;
}

function whyUnprobed({ checks }: ApisixUpstream, { probe }: Policy, refusal: string | undefined) {
  if (!probe) return "probes_off";
  if (refusal !== undefined) return "method_refused";
  return checks?.passive ? "passive_only" : "no_check";
}

function whyUndiscovered({ watch, upstream }: Definition, { hasGateways }: Policy) {
  if (watch === undefined) return "static";
  if (!hasGateways) return "no_gateways";
  return upstream?.checks ? "not_reported" : "no_check";
}

function discoveryNote({ hasGateways }: Policy, found: Discovered | undefined): string {
  const start = "The nodes come from service discovery";
  if (!hasGateways) return `${start}, so only a gateway knows them, and none is in the config.`;
  if (!found) return `${start}, and no gateway has reported any.`;
  if (found.empty) return `${start}, which yields none.`;
  if (found.current) return `${start}, as the gateways report them.`;
  return `${start}. No gateway reports them now, so these are the last known.`;
}

function gatewayNotes({ checks }: ApisixUpstream, inSplit = false): string[] {
  return applicable([
    [inSplit && checks !== undefined, "The gateway ignores checks inside traffic-split."],
    [
      !inSplit && checks?.passive !== undefined,
      "The gateway also runs passive checks, so it may mark down a node that is up here.",
    ],
  ]);
}

function requestNotes({ type, req_headers = [], http_path = "/" }: ActiveCheck): string[] {
  if (type === "tcp") return [];
  return applicable([
    [
      !req_headers.every(isSafeHeader),
      "An entry of req_headers is blank or holds a line break, and is not sent.",
    ],
    [
      safePath(http_path) !== http_path,
      "http_path holds control characters, which are sent percent-encoded.",
    ],
  ]);
}

function applicable(notes: [applies: boolean, note: string][]): string[] {
  return notes.filter(([applies]) => applies).map(([, note]) => note);
}

/** The upstreams of the config file, as `Prober.reconcile` takes them. */
export function staticUpstreams(config: readonly StaticUpstream[]): Definition[] {
  return config.map(({ site, ...upstream }) => ({
    id: `static/${upstream.id}`,
    upstream,
    site,
    routes: [],
  }));
}

export interface ConfiguredNode {
  /** `host:port`, with an IPv6 host in brackets. */
  address: string;
  host: string;
  port: number;
  weight: number;
  /** A node gets traffic only while every node of a higher priority is down. */
  priority: number;
}

/** Brings every form of `nodes` to one, in an order that does not depend on the writer's. */
export function readNodes({ nodes = [], scheme }: ApisixUpstream): {
  nodes: ConfiguredNode[];
  unreadable: number;
} {
  const defaultPort = scheme === "https" || scheme === "grpcs" ? 443 : 80;
  const entries: { host: string; port?: number; weight: number; priority?: number }[] =
    Array.isArray(nodes)
      ? nodes
      : Object.entries(nodes).map(([host, weight]) => ({ host, weight }));

  const found = new Map<string, ConfiguredNode>();
  let unreadable = 0;
  for (const entry of entries) {
    const split = splitAddress(entry.host);
    if (!split) {
      unreadable += 1;
      continue;
    }
    const port = entry.port ?? split.port ?? defaultPort;
    const address = `${bracketed(split.host)}:${port}`;
    const weight = entry.weight + (found.get(address)?.weight ?? 0);
    found.set(address, { address, host: split.host, port, weight, priority: entry.priority ?? 0 });
  }
  return {
    nodes: [...found.values()].sort((a, b) => (a.address < b.address ? -1 : 1)),
    unreadable,
  };
}
