import type { UpstreamSpec } from "@/lib/model";
import { checkSpec } from "./check-spec";
import { isSafeHeader, probeTarget, safePath, type ProbeTarget } from "./probe-target";
import { readNodes } from "./read-nodes";
import type { ActiveCheck, ApisixUpstream } from "./upstream-schema";

const DEFAULT_CONCURRENCY = 10;

/** What the prober is to do for one upstream. Only `spec`, addresses and weights are emitted. */
export interface UpstreamPlan {
  id: string;
  spec: UpstreamSpec;
  concurrency: number;
  /** Nodes have a target when `spec` has a check. */
  nodes: { address: string; weight: number; target?: ProbeTarget }[];
}

/** Where a definition came from. */
export interface Origin extends Pick<UpstreamSpec, "watch" | "routes" | "notes"> {
  probe: boolean;
}

export function planUpstream(id: string, upstream: ApisixUpstream, origin: Origin): UpstreamPlan {
  const { nodes, unreadable } = readNodes(upstream);
  const active = origin.probe ? upstream.checks?.active : undefined;
  const check = active && checkSpec(active);
  const notes = [
    ...origin.notes,
    ...nodeNotes(upstream, unreadable),
    ...(active ? requestNotes(active) : [whyUnchecked(upstream, origin)]),
    // Only an upstream in etcd has a gateway to differ from.
    ...(active && origin.watch !== undefined ? gatewayNotes(upstream, active) : []),
  ];
  return {
    id,
    spec: { name: upstream.name, watch: origin.watch, check, notes, routes: origin.routes },
    concurrency: Math.max(active?.concurrency ?? DEFAULT_CONCURRENCY, 1),
    nodes: nodes.map((node) => ({
      address: node.address,
      weight: node.weight,
      target: active && check && probeTarget(node, upstream, active, check),
    })),
  };
}

/** Keeps an upstream that cannot be read in sight, with the reason in its notes. */
export function planUnreadable(id: string, { watch, routes, notes }: Origin): UpstreamPlan {
  return { id, spec: { watch, routes, notes }, concurrency: DEFAULT_CONCURRENCY, nodes: [] };
}

function whyUnchecked({ checks }: ApisixUpstream, { probe }: Origin): string {
  if (!probe) return "Probes are turned off for this source.";
  if (checks?.passive) return "Only passive checks are set, and they need the gateway's traffic.";
  return "No active check is set.";
}

function nodeNotes({ nodes, discovery_type }: ApisixUpstream, unreadable: number): string[] {
  return applicable([
    [
      nodes === undefined && discovery_type !== undefined,
      "The nodes come from service discovery, so only the gateway knows them.",
    ],
    [unreadable > 0, `Left out of nodes, for not being "host" or "host:port": ${unreadable}.`],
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

function gatewayNotes({ checks }: ApisixUpstream, { healthy, unhealthy }: ActiveCheck): string[] {
  const missing = (block: string) =>
    `checks.active has no ${block} block, so the gateway does not probe ${block} nodes. Watchglass probes them every second.`;
  return applicable([
    [!healthy, missing("healthy")],
    [!unhealthy, missing("unhealthy")],
    [
      checks?.passive !== undefined,
      "The gateway also runs passive checks, so it may mark down a node that is up here.",
    ],
  ]);
}

function applicable(notes: [applies: boolean, note: string][]): string[] {
  return notes.filter(([applies]) => applies).map(([, note]) => note);
}
