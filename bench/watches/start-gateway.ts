import type { BenchContext } from "../harness/benchmark";
import { startBackend, upstreamsOn } from "../harness/start-backend";
import { startServer } from "../harness/start-server";
import { routeValue, startStore, type Pair } from "./start-store";
import { untilLive } from "./until-live";

export const NODES = 10_000;
export const WATCH = "gw";
export const PREFIX = "/apisix/";

/** Watchglass on an APISIX config of 10,000 nodes, with a route for each upstream. */
export async function startGateway(intervalSeconds: number, context: BenchContext) {
  const { addresses } = await startBackend(context);
  const store = await startStore(context);
  const upstreams = upstreamsOn(addresses, NODES, intervalSeconds);
  const pairs = upstreams.flatMap((upstream, index): Pair[] => [
    [`${PREFIX}upstreams/${upstream.id}`, JSON.stringify(upstream)],
    [`${PREFIX}routes/${index}`, routeValue(index, 0, upstream.id)],
  ]);
  await store.write(pairs);
  return {
    store,
    upstreams,
    keys: pairs.length,
    serve: (endpoint: string) =>
      startServer({ etcd: [{ name: WATCH, endpoints: [endpoint], prefix: PREFIX }] }, context),
    untilLive: (server: Parameters<typeof untilLive>[0]) =>
      untilLive(server, WATCH, pairs.length, context.signal),
  };
}
