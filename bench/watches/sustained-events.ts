import { setTimeout as sleep } from "node:timers/promises";
import { formatNumber, plural } from "@/lib/format";
import type { EventsPage } from "@/lib/protocol";
import type { Snapshot } from "@/lib/state";
import type { BenchContext } from "../harness/benchmark";
import { percentile } from "../harness/percentile";
import { startServer, type BenchServer } from "../harness/start-server";
import { until } from "../harness/until";
import { connectClient } from "./connect-client";
import { costOf, ms } from "./figures";
import { startCanaries } from "./start-canaries";
import { routeValue, startStore, type Pair, type Store } from "./start-store";
import { untilLive } from "./until-live";

const PREFIX = "/stream/";
const WATCH = "stream";
const KEYS = 10_000;
const ASK_EVERY_MS = 20;

/**
 * Watchglass and a bare stream take in the same backlog, one after the other. etcd sends a backlog
 * at up to 1,000 revisions every 100 ms, so a bare stream's rate depends on how full those are.
 */
export async function sustainedEvents(context: BenchContext): Promise<void> {
  const { quick } = context;
  await takeInBacklog({ events: quick ? 20_000 : 50_000, keysPerRevision: 1 }, context);
  await takeInBacklog({ events: quick ? 100_000 : 200_000, keysPerRevision: 10 }, context);
}

async function takeInBacklog(
  { events, keysPerRevision }: { events: number; keysPerRevision: number },
  context: BenchContext,
): Promise<void> {
  const { signal, report } = context;
  const store = await startStore(context);
  const canaries = await startCanaries(context);
  const etcd = [{ name: WATCH, endpoints: [store.linkUrl], prefix: PREFIX, layout: "raw" }];
  const server = await startServer({ etcd, upstreams: canaries.upstreams }, context);
  await untilLive(server, WATCH, 0, signal);
  await until("the first probes", signal, canaries.areAllProbed);

  store.link.cut();
  const from = await store.etcd.revision();
  const pair = (i: number): Pair => [`${PREFIX}${i % KEYS}`, routeValue(i % KEYS, i)];
  await store.write(
    Array.from({ length: events }, (_, i) => pair(i)),
    keysPerRevision,
  );
  const bare = await bareIntake(store, from, events, context);
  const intake = await watchglassIntake(server, store, events, canaries.takeLateness, context);
  const recorded = await readBack(server);
  const { gaps } = await server.get<Snapshot>("state");
  await server.stop();
  await store.etcd.stop();

  const rate = (tookMs: number) => `${formatNumber(Math.round((events / tookMs) * 1000))}/s`;
  const share = bare.tookMs / intake.tookMs;
  report({
    what: `${formatNumber(events)} events, ${plural(keysPerRevision, "key")} a revision`,
    measured:
      `${rate(intake.tookMs)} journalled, or ${Math.round(share * 100)}% of a bare stream's ` +
      `${rate(bare.tookMs)}; ${Math.round((intake.cpuMs / events) * 1000)} µs of CPU each`,
    target: { text: "at least half of a bare stream", isMet: share >= 0.5 },
  });
  for (const error of intake.failures) report({ what: "  The watch failed", measured: error });
  const isWhole = recorded.length === events && recorded.every((id, i) => id === bare.ids[i]);
  report({
    what: "  Read back, and compared in order with the bare stream",
    measured: formatNumber(recorded.length),
    target: { text: "nothing lost", isMet: isWhole },
  });
  const [readyz, probes] = [percentile(intake.readyz, 0.99), percentile(intake.lateness, 0.99)];
  report({
    what: "  Meanwhile",
    measured:
      `p99 of /readyz ${ms(readyz)}, of probes' lateness ${ms(probes)}; ` +
      `longest stall ${ms(intake.longestStallMs)}; ${plural(gaps.length, "gap")}`,
    target: {
      text: "both on time, 99% within 100 ms",
      isMet: readyz <= 100 && probes <= 100 && gaps.length === 0,
    },
  });
}

async function bareIntake(store: Store, from: string, events: number, { signal }: BenchContext) {
  const replies: { kv: { key: Buffer; mod_revision: string } }[][] = [];
  const got = { events: 0, at: NaN };
  const started = performance.now();
  const cancel = await store.bareWatch(PREFIX, from, (reply) => {
    replies.push(reply.events);
    got.events += reply.events.length;
    got.at = performance.now();
  });
  await until("the bare stream", signal, () => got.events >= events);
  cancel();
  const ids = replies.flat().map(({ kv }) => `${kv.key.toString()}@${kv.mod_revision}`);
  return { tookMs: got.at - started, ids };
}

/** From its connection to etcd until a client hears of the last event, which is after the commit. */
async function watchglassIntake(
  server: BenchServer,
  { link }: Store,
  events: number,
  takeLateness: () => number[],
  context: BenchContext,
) {
  const { signal } = context;
  const { socket } = await connectClient(server.url, {}, context);
  const got = { events: 0, at: NaN };
  const failures: string[] = [];
  socket.on("batch", (batch) => {
    for (const event of batch.events) {
      if (event.type === "watch.status" && event.error !== undefined) failures.push(event.error);
      if (event.type !== "objects.digest") continue;
      got.events += event.added + event.modified + event.deleted;
      got.at = performance.now();
    }
  });

  const { accepted } = link;
  link.heal();
  while (link.accepted === accepted) await sleep(1, undefined, { signal });
  const started = performance.now();
  takeLateness();
  failures.length = 0;
  const { result: readyz, ...cost } = await costOf(server, async () => {
    // Asked on a clock, so that a stall counts as often as a caller would have met it.
    const answers: Promise<number>[] = [];
    while (got.events < events) {
      answers.push(timeReadyz(server.url));
      await sleep(ASK_EVERY_MS, undefined, { signal });
    }
    return Promise.all(answers);
  });
  return { ...cost, failures, tookMs: got.at - started, readyz, lateness: takeLateness() };
}

async function timeReadyz(url: string): Promise<number> {
  const asked = performance.now();
  const response = await fetch(`${url}/readyz`).catch(() => undefined);
  await response?.text();
  return response?.ok ? performance.now() - asked : Infinity;
}

async function readBack(server: BenchServer): Promise<string[]> {
  const ids: string[] = [];
  for (let after = 0; ;) {
    const { events } = await server.get<EventsPage>(`events?after=${after}&limit=1000`);
    const last = events.at(-1);
    if (!last) return ids;
    after = last.seq;
    for (const event of events) {
      if (event.type === "object.changed" && !event.inferred) {
        ids.push(`${event.key}@${event.revision}`);
      }
    }
  }
}
