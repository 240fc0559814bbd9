import { rollOut, type DemoCluster } from "./cluster";
import { weights, type DemoGateway } from "./gateway";
import { workloads } from "./manifests";
import { inTurn, rounds } from "./rounds";
import type { World } from "./world";

const editedRoutes = ["routes/products", "routes/search", "routes/cart", "routes/account"];
const canaryWeights = [5, 25, 50, 100];

/** The ordinary life of the shop. Each of these runs until the signal aborts. */
export function activities({ gateway, clusters }: World, signal: AbortSignal): Promise<void>[] {
  return [
    varyLatency(gateway, signal),
    editRoutes(gateway, signal),
    shiftCanary(gateway, signal),
    ...clusters.map((cluster, index) => release(cluster, 4000 + 3000 * index, signal)),
  ];
}

async function varyLatency({ nodes }: DemoGateway, signal: AbortSignal) {
  for await (const round of rounds(1000, signal)) {
    nodes.forEach(({ backend, usualDelayMs }, index) => {
      const swell = 0.25 * Math.sin(round / 15 + index);
      backend.delayMs = usualDelayMs * (0.85 + swell + 0.3 * Math.random());
    });
  }
}

async function editRoutes({ store }: DemoGateway, signal: AbortSignal) {
  for await (const round of rounds(3000, signal)) {
    await store.patch(inTurn(editedRoutes, round), { priority: inTurn([10, 20, 0], round) });
  }
}

async function shiftCanary({ store, nodes }: DemoGateway, signal: AbortSignal) {
  const pool = "upstreams/storefront";
  for await (const round of rounds(13_000, signal)) {
    await store.patch(pool, { nodes: weights(nodes, pool, inTurn(canaryWeights, round)) });
  }
}

async function release(cluster: DemoCluster, pauseMs: number, signal: AbortSignal) {
  for await (const round of rounds(pauseMs, signal)) {
    const number = Math.floor(round / workloads.length) + 1;
    await rollOut(cluster, inTurn(workloads, round), number, signal);
  }
}
