import type { Snapshot } from "@/lib/core/state";
import type { BenchContext } from "../harness/benchmark";
import { startBackend, upstreamsOn } from "../harness/start-backend";
import { startServer } from "../harness/start-server";
import { until } from "../harness/until";

export const NODES = 10_000;
export const FRAGILE_NODES = 5000;
export const FLAPPING_NODES = 200;

export type Fleet = Awaited<ReturnType<typeof serveFleet>>;

/** A server with 10,000 probed nodes, all found healthy, and the backends that can take some down. */
export async function serveFleet(context: BenchContext) {
  const steady = await startBackend(context);
  const fragile = await startBackend(context);
  const flapping = await startBackend(context);
  const upstreams = [
    ...upstreamsOn(steady.addresses, NODES - FRAGILE_NODES - FLAPPING_NODES, 5, "search"),
    ...upstreamsOn(fragile.addresses, FRAGILE_NODES, 5, "orders"),
    ...upstreamsOn(flapping.addresses, FLAPPING_NODES, 1, "queue"),
  ];
  const server = await startServer({ upstreams }, context);
  await until("every node to be healthy", context.signal, async () => {
    const { nodes } = await server.get<Snapshot>("state");
    return nodes.filter(({ status, stale }) => status === "healthy" && !stale).length === NODES;
  });
  return { url: server.url, upstreams, fragile, flapping };
}
