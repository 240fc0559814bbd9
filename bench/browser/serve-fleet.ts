import { setTimeout as sleep } from "node:timers/promises";
import type { Snapshot } from "@/lib/core/state";
import type { BenchContext } from "../harness/benchmark";
import { startBackend, upstreamsOn } from "../harness/start-backend";
import { startServer } from "../harness/start-server";
import { until } from "../harness/until";

export const FRAGILE_NODES = 5000;
export const FLAPPING_NODES = 200;

export type Fleet = Awaited<ReturnType<typeof serveFleet>>;

/** A server with so many probed nodes, all found healthy, and the backends that can take some down. */
export async function serveFleet(context: BenchContext, { nodes = 10_000, interval = 5 } = {}) {
  const steady = await startBackend(context);
  const fragile = await startBackend(context);
  const flapping = await startBackend(context);
  const upstreams = [
    ...upstreamsOn(steady.addresses, nodes - FRAGILE_NODES - FLAPPING_NODES, interval, "search"),
    ...upstreamsOn(fragile.addresses, FRAGILE_NODES, interval, "orders"),
    ...upstreamsOn(flapping.addresses, FLAPPING_NODES, 1, "queue"),
  ];
  const server = await startServer({ upstreams }, context);
  await until("every node to be healthy", context.signal, async () => {
    // Not the verdict: to ask for that would do the first page's work for it.
    await sleep(1000);
    const state = await server.get<Snapshot>("state");
    return (
      state.nodes.filter(({ status, stale }) => status === "healthy" && !stale).length === nodes
    );
  });
  return { server, url: server.url, nodes, upstreams, fragile, flapping };
}
