import { isIP } from "node:net";
import { groupBy } from "@/lib/util/group-by";
import type { ConfiguredNode } from "@/server/probing/plan-upstream";
import { canonicalIp, type Target } from "./read-report";

/**
 * Finds each node among a gateway's targets, by the node's address. The gateway knows a node by an
 * IP address of its own choosing, and by `probePort` where that is given.
 */
export function matchTargets(
  nodes: readonly ConfiguredNode[],
  targets: readonly Target[],
  probePort: number | undefined,
  addressesOf: (name: string) => readonly string[],
): Map<string, Target> {
  const portOf = (node: ConfiguredNode) => probePort ?? node.port;
  // A target that lingers under an old probe host comes first, and so gives way.
  const byAddress = new Map(targets.map((target) => [`${target.ip} ${target.port}`, target]));
  const at = (ip: string, node: ConfiguredNode) =>
    byAddress.get(`${canonicalIp(ip)} ${portOf(node)}`);

  const matched = new Map<string, Target>();
  const match = (node: ConfiguredNode, target: Target | undefined) => {
    if (target) matched.set(node.address, target);
  };
  const unmatched = () => nodes.filter((node) => !isIP(node.host) && !matched.has(node.address));
  const unclaimed = (port: number) => {
    const claimed = new Set(matched.values());
    return [...byAddress.values()].filter((each) => each.port === port && !claimed.has(each));
  };

  for (const node of nodes) if (isIP(node.host)) match(node, at(node.host, node));
  for (const node of unmatched()) {
    match(node, addressesOf(node.host).flatMap((ip) => at(ip, node) ?? [])[0]);
  }
  // The gateway's DNS may answer differently from ours.
  for (const node of unmatched()) {
    const name = node.host.toLowerCase();
    match(node, only(unclaimed(portOf(node)).filter(({ names }) => names.includes(name))));
  }
  for (const [port, [node, ...others]] of groupBy(unmatched(), portOf)) {
    if (others.length === 0) match(node, only(unclaimed(port)));
  }
  return matched;
}

function only(targets: Target[]): Target | undefined {
  return targets.length === 1 ? targets[0] : undefined;
}
