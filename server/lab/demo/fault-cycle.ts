import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../../log";
import { compactPastWatch, drainApiServer, failNode } from "./faults";
import { openSale } from "./gateway";
import { inTurn, rounds } from "./rounds";
import type { World } from "./world";

const failingPools = ["upstreams/checkout", "upstreams/payments", "upstreams/catalog"];

/** One fault at a time, for ever. The first round is brisk, to fit in a viewer's first minute. */
export async function faultCycle({ gateway, clusters }: World, log: Logger, signal: AbortSignal) {
  for await (const round of rounds(7000, signal)) {
    const calm = () => sleep(round === 0 ? 6000 : 20_000, undefined, { signal });

    const pool = inTurn(failingPools, round);
    const members = gateway.nodes.filter((node) => node.pool === pool);
    const { backend } = inTurn(members, Math.floor(round / failingPools.length));
    log.info(`Demo: killing ${backend.address}, a node of ${pool}`);
    await failNode(backend, 10_000, signal);
    await calm();

    log.info("Demo: compacting etcd past the gateway's watch");
    await compactPastWatch(gateway, () => openSale(gateway.store, round + 2), signal);
    await calm();

    const { name, api } = inTurn(clusters, round);
    log.info(`Demo: draining and restarting the API server of ${name}`);
    await drainApiServer(api);
    await sleep(15_000, undefined, { signal });
  }
}
