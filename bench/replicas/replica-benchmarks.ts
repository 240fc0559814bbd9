import { setTimeout as sleep } from "node:timers/promises";
import { io } from "socket.io-client";
import { startEtcd, type LabEtcd } from "@/lab/etcd";
import { ensurePostgres } from "@/lab/install/ensure-postgres";
import { createDatabase, sql, startPostgres } from "@/lab/postgres";
import type { Snapshot } from "@/lib/core/state";
import type { EventsPage } from "@/lib/protocol/answers";
import type { Batch } from "@/lib/protocol/socket";
import { formatNumber } from "@/lib/util/format";
import type { BenchContext, Benchmark } from "../harness/benchmark";
import { costOf, mib, ms } from "../harness/figures";
import { percentile } from "../harness/percentile";
import { startServer, type BenchServer } from "../harness/start-server";
import { until } from "../harness/until";

const KEYS = 10_000;
const PER_TRANSACTION = 100;
/** 20 keys every 20 ms. */
const STEADY = { keys: 20, everyMs: 20 };

export const replicaBenchmarks: Benchmark[] = [{ name: "replicas", limitMinutes: 5, run }];

async function run(context: BenchContext): Promise<void> {
  const { quick, teardown, signal, report } = context;
  await ensurePostgres({ signal, progress: (message) => console.error(message) });
  const postgres = await teardown.keep(startPostgres({ isDurable: true }));
  const database = await createDatabase(postgres.url);
  const etcd = await teardown.keep(startEtcd());
  const write = writerTo(etcd);
  for (let keys = 0; keys < KEYS; keys += PER_TRANSACTION) await write(PER_TRANSACTION);

  const source = { name: "store", endpoints: [etcd.url], prefix: "/bench/", layout: "raw" };
  const start = () => startServer({ etcd: [source], history: { postgres: database } }, context);
  const isLevel = (server: BenchServer, revision: string) =>
    until("the replica to be level", signal, async () => {
      const { watches, lastKnown } = await server.get<Snapshot>("state");
      return !lastKnown && watches[0]?.status === "live" && watches[0].revision === revision;
    });
  const within = (what: string, tookMs: number, limitMs: number) =>
    report({ what, measured: ms(tookMs), target: { text: ms(limitMs), isMet: tookMs <= limitMs } });

  let [leader, follower] = [await start(), await start()];
  await isLevel(follower, await write(1));
  const forMs = quick ? 3000 : 15_000;
  const { result: lags, cpuMs } = await costOf(follower, () =>
    lagsOf(leader, follower, { write, forMs }, context),
  );
  const rate = `${formatNumber((STEADY.keys * 1000) / STEADY.everyMs)} changes a second`;
  report({ what: `a follower's lag at ${rate}, p50`, measured: ms(percentile(lags, 0.5)) });
  within(`the same, p99 of ${lags.length} batches`, percentile(lags, 0.99), 250);
  report({ what: "its CPU", measured: `${Math.round((100 * cpuMs) / forMs)}% of a core` });

  const changes = quick ? 20_000 : 200_000;
  const burstAt = performance.now();
  for (let made = 0; made < changes; made += PER_TRANSACTION) await write(PER_TRANSACTION);
  await isLevel(follower, await write(1));
  const perSecond = Math.round((changes * 1000) / (performance.now() - burstAt));
  report({
    what: "a burst, as far as the follower",
    measured: `${formatNumber(perSecond)} a second`,
  });
  const { seq } = await follower.get<Snapshot>("state");
  const [size] = await sql<{ bytes: string }>(
    database,
    "SELECT pg_total_relation_size('watchglass_log') + pg_total_relation_size('watchglass_checkpoints') AS bytes",
  );
  report({ what: `${formatNumber(seq)} events in PostgreSQL`, measured: mib(Number(size?.bytes)) });

  for (const [how, limitMs] of [
    ["SIGKILL", 10_000],
    ["SIGTERM", 2000],
  ] as const) {
    const endedAt = Date.now();
    await leader.stop(how);
    await isLevel(follower, await write(1));
    const liveMs = Date.now() - endedAt;
    const { run: next } = await follower.get<Snapshot>("state");
    within(
      `from the leader's ${how} until another leads`,
      Date.parse(next.startedAt) - endedAt,
      limitMs,
    );
    report({ what: "and until its watch is live again", measured: ms(liveMs) });

    const revision = await write(1);
    const startedAt = performance.now();
    [leader, follower] = [follower, await start()];
    await isLevel(follower, revision);
    within(
      "a new replica with an empty disk, to the present",
      performance.now() - startedAt,
      10_000,
    );
    await until("the older history", signal, async () => {
      return (await follower.get<EventsPage>("events?after=0&limit=1")).events[0]?.seq === 1;
    });
    report({ what: "and to the whole history", measured: ms(performance.now() - startedAt) });
  }
}

/** Changes the next keys in one transaction, and gives its revision. */
function writerTo({ client }: LabEtcd) {
  let next = 0;
  return async (count: number): Promise<string> => {
    const success = Array.from({ length: count }, () => ({
      request_put: { key: Buffer.from(`/bench/${next++ % KEYS}`), value: Buffer.from(`${next}`) },
    }));
    return (await client.kv.txn({ success })).header.revision;
  };
}

/** For each batch that a client of the leader got, how much later a client of the follower had it. */
async function lagsOf(
  leader: BenchServer,
  follower: BenchServer,
  { write, forMs }: { write: (count: number) => Promise<string>; forMs: number },
  { teardown, signal }: BenchContext,
): Promise<number[]> {
  async function listen({ url }: BenchServer) {
    const heard: { seq: number; at: number }[] = [];
    const socket = io(url, { transports: ["websocket"], forceNew: true, reconnection: false });
    teardown.add(() => void socket.close());
    socket.on("batch", ({ events }: Batch) => {
      heard.push({ seq: events.at(-1)?.seq ?? 0, at: performance.now() });
    });
    await new Promise((resolve) => socket.once("heartbeat", resolve));
    return heard;
  }
  const [behind, ahead] = [await listen(follower), await listen(leader)];
  const began = performance.now();
  for (let due = began; due < began + forMs; due += STEADY.everyMs) {
    await sleep(Math.max(0, due - performance.now()), undefined, { signal });
    await write(STEADY.keys);
  }
  const sent = [...ahead];
  await until("the last batch", signal, () => (behind.at(-1)?.seq ?? 0) >= (sent.at(-1)?.seq ?? 0));
  return sent.map(({ seq, at }) => (behind.find((each) => each.seq >= seq)?.at ?? Infinity) - at);
}
