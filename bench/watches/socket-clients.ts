import { setTimeout as sleep } from "node:timers/promises";
import type { Snapshot } from "@/lib/core/state";
import { nodeKey } from "@/lib/kinds/node/node";
import type { Interests } from "@/lib/protocol/socket";
import { formatNumber } from "@/lib/util/format";
import type { BenchContext } from "../harness/benchmark";
import { costOf, mib, ms } from "../harness/figures";
import { percentile } from "../harness/percentile";
import type { BenchServer } from "../harness/start-server";
import { until } from "../harness/until";
import { connectClient, type Client } from "./connect-client";
import { NODES, PREFIX, startGateway, WATCH } from "./start-gateway";
import { routeValue, type Store } from "./start-store";

const CLIENTS = 100;
const WRITE_EVERY_MS = 50;
const PROBE_SECONDS = 5;
/** More rows with a chart than fit on a screen. */
const CHARTS = 50;

/** What socket clients get, and how soon, while 10,000 nodes are probed every 5 s. */
export async function socketClients(context: BenchContext): Promise<void> {
  const { signal, report } = context;
  const gateway = await startGateway(PROBE_SECONDS, context);
  const server = await gateway.serve(gateway.store.etcd.url);
  await gateway.untilLive(server);
  const readNodes = async () => (await server.get<Snapshot>("state")).nodes;
  await until("every node to be healthy", signal, async () => {
    await sleep(2000, undefined, { signal });
    return (await readNodes()).filter(({ status }) => status === "healthy").length === NODES;
  });

  await idleTraffic(server, (await readNodes()).slice(0, CHARTS).map(nodeKey), context);
  const clients = await connectAtOnce(server, context);
  const started = Date.now();
  await writeLatency(gateway.store, clients, context);

  const probed = (await readNodes()).filter(
    ({ observedAt, stale }) => !stale && Date.parse(observedAt ?? "") > started,
  );
  if (probed.length < NODES) throw new Error(`only ${probed.length} nodes were probed meanwhile`);
  report({ what: "Nodes probed during the writes", measured: formatNumber(probed.length) });
}

async function idleTraffic(server: BenchServer, nodes: string[], context: BenchContext) {
  const { quick, signal, report } = context;
  const series = nodes.map((key) => `node-latency:${key}` as const);
  const views: [string, Partial<Interests>][] = [
    ["a client", {}],
    [`a client that follows ${CHARTS} nodes and their charts`, { nodes, series }],
  ];
  const seconds = quick ? 5 : 30;
  await Promise.all(
    views.map(async ([who, interests]) => {
      const { socket, seen, wireBytes } = await connectClient(server.url, interests, context);
      const before = { bytes: wireBytes(), heartbeats: seen.heartbeats };
      await sleep(seconds * 1000, undefined, { signal });
      const rate = (wireBytes() - before.bytes) / seconds;
      if (seen.heartbeats - before.heartbeats < seconds - 2) throw new Error("heartbeats stopped");
      socket.close();
      report({
        what: `Idle traffic to ${who}`,
        measured: `${formatNumber(rate)} B/s`,
        target: { text: "under 2 KB/s", isMet: rate < 2000 },
      });
    }),
  );
}

async function connectAtOnce(server: BenchServer, context: BenchContext): Promise<Client[]> {
  const connect = () => connectClient(server.url, { watches: [WATCH] }, context);
  const started = performance.now();
  const cost = await costOf(server, () => Promise.all(Array.from({ length: CLIENTS }, connect)));
  const { result: clients, cpuMs, longestStallMs, rssBytes } = cost;
  if (clients.some(({ seen }) => seen.nodes !== NODES)) throw new Error("a snapshot lacked nodes");
  const tookMs = Math.max(...clients.map(({ seen }) => seen.snapshotAt)) - started;
  const bytes = Math.max(...clients.map(({ wireBytes }) => wireBytes()));
  context.report({
    what: `${CLIENTS} clients connecting at once`,
    measured:
      `${ms(tookMs)} to the last snapshot, and ${Math.round(bytes / 1000)} KB each; in the server, with its probes, ` +
      `${ms(cpuMs)} of CPU, a longest stall of ${ms(longestStallMs)} and ${rssBytes.map(mib).join(", then ")}`,
  });
  return clients;
}

/** Each delay runs from just before the write is sent, and the writes do not wait for one another. */
async function writeLatency(store: Store, clients: Client[], context: BenchContext) {
  const { quick, teardown, signal, report } = context;
  const writes = quick ? 160 : 600;
  const sentAt = new Map<string, number>();
  const delays = { bare: [] as number[], socket: [] as number[] };
  const arrived = (path: keyof typeof delays, key: string) => {
    const sent = sentAt.get(key);
    if (sent !== undefined) delays[path].push(performance.now() - sent);
  };
  for (const { socket } of clients) {
    socket.on("objects", (changes) => changes.forEach(({ key }) => arrived("socket", key)));
  }
  teardown.add(
    await store.bareWatch(PREFIX, await store.etcd.revision(), ({ events }) =>
      events.forEach(({ kv }) => arrived("bare", kv.key.toString())),
    ),
  );

  const puts: Promise<unknown>[] = [];
  for (let index = 0; index < writes; index++) {
    await sleep(WRITE_EVERY_MS, undefined, { signal });
    const key = `${PREFIX}routes/${index}`;
    sentAt.set(key, performance.now());
    // A write that fails shows below, as one that never arrives.
    puts.push(store.etcd.put(key, routeValue(index, 1, `service-${index}`)).catch(() => null));
  }
  await Promise.all(puts);
  await until(
    "every write to reach every client once",
    signal,
    () => delays.bare.length === writes && delays.socket.length === writes * CLIENTS,
  );

  const spread = (samples: number[]) =>
    `p50 ${ms(percentile(samples, 0.5))}, p99 ${ms(percentile(samples, 0.99))}`;
  report({ what: "etcd write to a bare watch", measured: spread(delays.bare) });
  report({
    what: `etcd write to a socket client (${writes} writes, ${CLIENTS} clients)`,
    measured: spread(delays.socket),
    target: { text: "p99 under 100 ms", isMet: percentile(delays.socket, 0.99) < 100 },
  });
}
