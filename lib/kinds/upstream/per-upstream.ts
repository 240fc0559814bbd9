import { nodeKey } from "@/lib/model/model";
import type { State, Upstream, UpstreamNode } from "@/lib/core/state";

/**
 * Remembers what `derive` makes of an upstream and its nodes, until one of them changes. The
 * reducer shares all that an event leaves alone, so of thousands only a few are derived again.
 */
export function perUpstream<Value>(derive: (upstream: Upstream, members: UpstreamNode[]) => Value) {
  type Held = { keys: string[]; found: (UpstreamNode | undefined)[]; value: Value };
  const memory = new WeakMap<Upstream, Held>();

  return (upstream: Upstream, nodes: State["nodes"]): Value => {
    const held = memory.get(upstream);
    if (held?.keys.every((key, index) => nodes.get(key) === held.found[index])) return held.value;

    const keys =
      held?.keys ??
      upstream.addresses.map((address) => nodeKey({ upstream: upstream.id, address }));
    const found = keys.map((key) => nodes.get(key));
    const members = found.filter((node) => node !== undefined);
    const value = derive(upstream, members);
    memory.set(upstream, { keys, found, value });
    return value;
  };
}
