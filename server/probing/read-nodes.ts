import { bracketed, splitAddress } from "../util/address";
import type { ApisixUpstream } from "../config/upstream-schema";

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
