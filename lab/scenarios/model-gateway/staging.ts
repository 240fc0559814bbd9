import { route } from "@/lab/demo/shop";
import { sourcesOf } from "@/lab/demo/world";
import { until, type Stage } from "../scenario";

/** The demo's etcd source, and so its watch. */
export const source = "gateway";

/** A checker takes 4 s to find a dead node: time for requests and a poll, even on a busy machine. */
export const checks = {
  active: {
    http_path: "/healthz",
    timeout: 3,
    healthy: { interval: 1, successes: 2 },
    unhealthy: { interval: 1, http_failures: 3, tcp_failures: 4, timeouts: 3 },
  },
};

/** As Watchglass names it. */
export function upstreamId(id: string): string {
  return `${source}/upstreams/${id}`;
}

export async function writeUpstream(
  id: string,
  name: string,
  addresses: string[],
  { world }: Stage,
) {
  const nodes = Object.fromEntries(addresses.map((address) => [address, 1]));
  const upstream = { name, type: "roundrobin", retries: 0, nodes, checks };
  await world.gateway.store.patch(`upstreams/${id}`, upstream);
}

/** Its URI is its id. */
export async function writeRoute(id: string, name: string, upstream_id: string, { world }: Stage) {
  await world.gateway.store.patch(`routes/${id}`, route(name, `/${id}`, { upstream_id }));
}

/** The route goes first, so that it never names an upstream that is gone. */
export async function remove(id: string, { world }: Stage): Promise<void> {
  await world.gateway.store.delete(`routes/${id}`);
  await world.gateway.store.delete(`upstreams/${id}`);
}

/**
 * Tells Watchglass of these gateways until the run ends, when the routes and upstreams of `ids` go
 * too. That is before the gateways and nodes stop, so that their end is not recorded as an outage.
 */
export async function introduce(gateways: object[], ids: string[], stage: Stage): Promise<void> {
  stage.teardown.add(() => putBack(ids, stage));
  const sources = sourcesOf(stage.world);
  const etcd = sources.etcd.map((it) => (it.name === source ? { ...it, gateways } : it));
  await stage.watchglass.reload({ ...sources, etcd });
}

async function putBack(ids: string[], stage: Stage): Promise<void> {
  const { world, watchglass } = stage;
  world.gateway.link.heal();
  try {
    for (const id of ids) await remove(id, stage);
  } finally {
    await watchglass.reload(sourcesOf(world));
  }

  const revision = BigInt(await world.gateway.etcd.revision());
  function hasCaughtUp() {
    const watch = watchglass.state().watches.get(source);
    return watch?.status === "live" && BigInt(watch.revision) >= revision;
  }
  // When the demo ends in the middle of a run, Watchglass has stopped and will never catch up.
  const hasStopped = () =>
    watchglass.api("GET", "lab").then(
      () => false,
      () => true,
    );
  // The run's own signal has aborted by now.
  await until(
    "Watchglass to see the lab's upstreams go",
    () => hasCaughtUp() || hasStopped(),
    new AbortController().signal,
  );
}
