import { setTimeout as sleep } from "node:timers/promises";
import type { FaultAction } from "@/lib/protocol/lab";
import type { Logger } from "@/server/util/log";
import { onAbort } from "@/server/util/signals";
import { rollOut, type DemoCluster } from "./cluster";
import { openSale, weights, type DemoGateway } from "./gateway";
import { workloads } from "./manifests";
import type { Target } from "./target";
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

const failingPools = ["upstreams/checkout", "upstreams/payments", "upstreams/catalog"];

/** The faults that the demo makes by itself: real ones, one at a time, each undone before the next. */
export class BackgroundFaults {
  private round = 0;
  private running: { stopper: AbortController; ended: Promise<void> } | undefined;

  constructor(
    private readonly world: World,
    private readonly targets: readonly Target[],
    private readonly log: Logger,
    private readonly signal: AbortSignal,
  ) {}

  start(): void {
    if (this.running || this.signal.aborted) return;
    const stopper = new AbortController();
    const unlink = onAbort(this.signal, () => stopper.abort());
    const ended = this.cycle(stopper.signal)
      .catch((err: unknown) => {
        if (!stopper.signal.aborted) this.log.error({ err }, "Demo: a background fault failed");
      })
      .finally(unlink);
    this.running = { stopper, ended };
  }

  /** Resolves once the fault of the moment, if there is one, has been cut short and undone. */
  async stop(): Promise<void> {
    const { running } = this;
    running?.stopper.abort();
    await running?.ended;
    if (this.running === running) this.running = undefined;
  }

  /** The first round is brisk, to fit in a viewer's first minute. */
  private async cycle(signal: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(this.round === 0 ? 7000 : 20_000, undefined, { signal });
      const round = this.round++;
      const calm = () => sleep(round === 0 ? 6000 : 20_000, undefined, { signal });
      await this.failNode(round, signal);
      await calm();
      await this.compactPastWatch(signal);
      await calm();
      await this.drainApiServer(round, signal);
      await calm();
      await this.hold("config-payments", "mistype", signal);
      await calm();
      await this.hold("cluster-node", "kill", signal);
    }
  }

  /** Makes one of the faults that can be made by hand, for long enough to read what it explains. */
  private async hold(id: string, action: FaultAction, signal: AbortSignal) {
    const target = this.targets.find((each) => each.id === id);
    this.log.info(`Demo: ${action} ${id}`);
    await target?.actions[action]?.run();
    await sleep(20_000, undefined, { signal }).finally(target?.heal);
  }

  private async failNode(round: number, signal: AbortSignal) {
    const pool = inTurn(failingPools, round);
    const members = this.world.gateway.nodes.filter((node) => node.pool === pool);
    const { backend } = inTurn(members, Math.floor(round / failingPools.length));
    this.log.info(`Demo: killing ${backend.address}, a node of ${pool}`);
    await backend.kill();
    await sleep(10_000, undefined, { signal }).finally(backend.revive);
  }

  /** Compacts away a write that is made while the watch is cut off, so that it has to resync. */
  private async compactPastWatch(signal: AbortSignal) {
    const { link, etcd, store } = this.world.gateway;
    this.log.info("Demo: compacting etcd past the gateway's watch");
    link.cut();
    try {
      await openSale(store);
      // Long enough for a viewer to see the watch retrying.
      await sleep(2500, undefined, { signal });
      await etcd.compact();
    } finally {
      link.heal();
    }
  }

  /** The server fails `/readyz` and serves on through its shutdown delay, exits, and starts again. */
  private async drainApiServer(round: number, signal: AbortSignal) {
    const { name, replicas } = inTurn([this.world.us, this.world.eu], round);
    const api = inTurn(replicas, Math.floor(round / 2));
    this.log.info(`Demo: draining and restarting an API server of ${name}`);
    const unlink = onAbort(signal, () => void api.kill());
    await api.drain().finally(unlink);
    await api.start();
  }
}

/** Counts from 0, with a pause before each round. It ends only by throwing, when aborted. */
async function* rounds(pauseMs: number, signal: AbortSignal): AsyncGenerator<number> {
  for (let round = 0; ; round++) {
    await sleep(pauseMs, undefined, { signal });
    yield round;
  }
}

/** Whose turn it is in this round. */
function inTurn<Item>(items: readonly Item[], round: number): Item {
  const item = items[round % items.length];
  if (item === undefined) throw new Error("There is nothing to take turns");
  return item;
}
