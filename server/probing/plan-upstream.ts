import { NOT_PROBED, type CheckSpec, type UpstreamSpec } from "@/lib/model/model";
import type { Checks } from "../config/config";
import { checkSpec } from "./check-spec";
import { isSafeHeader, probeTarget, safePath, type ProbeTarget } from "./probe-target";
import { readNodes, type ConfiguredNode } from "./read-nodes";
import type { ActiveCheck, ApisixUpstream } from "../config/upstream-schema";

const DEFAULT_CONCURRENCY = 10;

/** An upstream as its owner has read it. */
export interface Definition extends Pick<UpstreamSpec, "watch" | "routes"> {
  id: string;
  /** Absent when no valid value has been seen. */
  upstream?: ApisixUpstream;
  /** It is written inside a traffic-split plugin, whose `checks` the gateway drops. */
  inSplit?: boolean;
}

/** What Watchglass's own config says of an owner's upstreams. */
export interface Policy {
  probe: boolean;
  defaultCheck?: Checks;
  methods: readonly string[];
  hasGateways: boolean;
}

/** The nodes that the gateways have reported for a service. */
export interface Discovered {
  addresses: readonly string[];
  /** False when no gateway reports any now, so that these are only the last known. */
  current: boolean;
}

/** What the prober is to do for one upstream. Only `spec`, addresses and weights are emitted. */
export interface UpstreamPlan {
  id: string;
  spec: UpstreamSpec;
  concurrency: number;
  /** Nodes have a target when `spec` has a check. */
  nodes: (ConfiguredNode & { target?: ProbeTarget })[];
  /** The gateway's own checks, whether or not we run them. Absent when it has none. */
  gatewayChecks?: { active?: CheckSpec };
}

export function planUpstream(
  definition: Definition,
  policy: Policy,
  discovered?: Discovered,
): UpstreamPlan {
  const { id, watch, routes, upstream, inSplit } = definition;
  if (!upstream) {
    const spec = { watch, routes, notes: ["Its value is invalid."] };
    return { id, spec, concurrency: DEFAULT_CONCURRENCY, nodes: [] };
  }
  const discovery = discoveryOf(upstream);
  const found = discovery && policy.hasGateways ? discovered : undefined;
  const { nodes, unreadable } = readNodes(found ? withNodes(upstream, found) : upstream);

  const own = upstream.checks?.active;
  const wanted = policy.probe ? (own ?? policy.defaultCheck?.active) : undefined;
  const refusal = wanted && refusalOf(wanted, policy);
  const active = refusal === undefined ? wanted : undefined;
  const check = active && checkSpec(active);
  const defaultCheck = active && !own ? true : undefined;

  const notes = [
    ...(discovery ? [discoveryNote(policy, found)] : []),
    ...applicable([
      [unreadable > 0, `Left out of nodes, for not being "host" or "host:port": ${unreadable}.`],
      [!wanted, whyUnchecked(upstream, policy)],
    ]),
    // Only an upstream in etcd has a gateway to differ from.
    ...(active && watch !== undefined ? gatewayNotes(upstream, inSplit) : []),
    ...(active ? requestNotes(active) : []),
  ];
  return {
    id,
    spec: { name: upstream.name, watch, discovery, check, refusal, defaultCheck, notes, routes },
    concurrency: Math.max(active?.concurrency ?? DEFAULT_CONCURRENCY, 1),
    nodes: nodes.map((node) => ({
      ...node,
      target: active && check && probeTarget(node, upstream, active, check),
    })),
    gatewayChecks: upstream.checks && !inSplit ? { active: own && checkSpec(own) } : undefined,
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

function refusalOf({ type, http_method = "GET" }: ActiveCheck, { methods }: Policy) {
  if (type === "tcp" || methods.includes(http_method)) return undefined;
  return `${NOT_PROBED}: the check's method, ${http_method}, is not in probes.methods`;
}

function whyUnchecked({ checks }: ApisixUpstream, { probe }: Policy): string {
  if (!probe) return "Probes are turned off for this source.";
  if (checks?.passive) return "Only passive checks are set, and they need the gateway's traffic.";
  return "No active check is set.";
}

function discoveryNote({ hasGateways }: Policy, found: Discovered | undefined): string {
  const start = "The nodes come from service discovery";
  if (!hasGateways) return `${start}, so only a gateway knows them, and none is in the config.`;
  if (!found) return `${start}, and no gateway has reported any.`;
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
