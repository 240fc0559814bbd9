import { rollOut, type DemoCluster } from "./cluster";
import { weights, type DemoGateway } from "./gateway";
import { workloads } from "./manifests";
import { inTurn, rounds } from "./rounds";
import type { World } from "./world";

const editedRoutes = ["routes/products", "routes/search", "routes/cart", "routes/account"];
const canaryWeights = [5, 25, 50, 100];

/** The ordinary life of the shop, until the signal aborts. Nothing is written while `isQuiet`. */
export function activities(world: World, isQuiet: () => boolean, signal: AbortSignal) {
  const { gateway, eu, us } = world;
  async function repeat(pauseMs: number, write: (round: number) => Promise<void>) {
    for await (const round of rounds(pauseMs, signal)) if (!isQuiet()) await write(round);
  }
  // etcd may be starting again on a snapshot, and the next round writes anyway.
  const patch = (key: string, fields: object) =>
    gateway.store.patch(key, fields).catch(() => undefined);
  const pool = "upstreams/storefront";

  return [
    varyLatency(gateway, signal),
    repeat(3000, (round) =>
      patch(inTurn(editedRoutes, round), { priority: inTurn([10, 20, 0], round) }),
    ),
    repeat(13_000, (round) =>
      patch(pool, { nodes: weights(gateway.nodes, pool, inTurn(canaryWeights, round)) }),
    ),
    repeat(4000, (round) => release(eu, round, signal)),
    repeat(7000, (round) => release(us, round, signal)),
  ];
}

async function varyLatency({ nodes }: DemoGateway, signal: AbortSignal) {
  for await (const round of rounds(1000, signal)) {
    nodes.forEach(({ backend, usualDelayMs, isSlowed }, index) => {
      const swell = 0.25 * Math.sin(round / 15 + index);
      if (!isSlowed) backend.delayMs = usualDelayMs * (0.85 + swell + 0.3 * Math.random());
    });
  }
}

function release(cluster: DemoCluster, round: number, signal: AbortSignal) {
  const number = Math.floor(round / workloads.length) + 1;
  return rollOut(cluster, inTurn(workloads, round), number, signal);
}
