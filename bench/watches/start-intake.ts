import { setTimeout as sleep } from "node:timers/promises";
import { formatNumber, plural } from "@/lib/util/format";
import type { Snapshot } from "@/lib/core/state";
import type { BenchContext } from "../harness/benchmark";
import { eachEvent } from "../harness/each-event";
import { costOf, ms } from "../harness/figures";
import { percentile } from "../harness/percentile";
import { startServer, type BenchServer } from "../harness/start-server";
import { until } from "../harness/until";
import { connectClient } from "./connect-client";
import { startCanaries } from "./start-canaries";
import { routeValue, type Pair, type Store } from "./start-store";
import { untilLive } from "./until-live";

const PREFIX = "/stream/";
const WATCH = "stream";
const KEYS = 10_000;
const ASK_EVERY_MS = 20;

/** The writes that follow a revision. */
export interface Writes {
  after: string;
  events: number;
  keysPerRevision: number;
}

/** Sets the events going, and resolves once no more will be written. */
type Feed = () => Promise<Writes>;

export function streamPair(index: number): Pair {
  return [`${PREFIX}${index % KEYS}`, routeValue(index % KEYS, index)];
}

/** The events a second that a raw stream takes in, when it only counts them. */
export async function bareRate(store: Store, after: string, feed: Feed, signal: AbortSignal) {
  const got = { events: 0, at: NaN };
  const started = performance.now();
  const cancel = await store.bareWatch(PREFIX, after, ({ events }) => {
    got.events += events.length;
    got.at = performance.now();
  });
  const { events } = await feed();
  await until("the bare stream", signal, () => got.events >= events);
  cancel();
  return (events * 1000) / (got.at - started);
}

/** Watchglass on the stream's prefix, with some nodes to probe and a client to hear of each commit. */
export async function startIntake(endpoint: string, context: BenchContext) {
  const { signal, report } = context;
  const canaries = await startCanaries(context);
  const etcd = [{ name: WATCH, endpoints: [endpoint], prefix: PREFIX, layout: "raw" }];
  const server = await startServer({ etcd, upstreams: canaries.upstreams }, context);
  await untilLive(server, WATCH, 0, signal);
  await until("the first probes", signal, canaries.areOnTheirBeat);
  const { socket } = await connectClient(server.url, {}, context);
  const got = { events: 0, at: NaN };
  socket.on("batch", ({ events }) => {
    for (const event of events) {
      if (event.type !== "objects.digest") continue;
      got.events += event.added + event.modified + event.deleted;
      got.at = performance.now();
    }
  });

  /** Times the events from now until the client hears of the last, and then stops the server. */
  return async function measure(title: string, bare: number, feed: Feed): Promise<void> {
    const [started, since] = [performance.now(), Date.now()];
    const answers: Promise<number>[] = [];
    // Asked on a clock, so that a stall counts as often as a caller would have met it.
    const asking = setInterval(() => answers.push(timeReadyz(server.url)), ASK_EVERY_MS);
    const cost = await costOf(server, async () => {
      const writes = await feed();
      while (got.events < writes.events) await sleep(ASK_EVERY_MS, undefined, { signal });
      return writes;
    }).finally(() => clearInterval(asking));
    const probes = percentile(await canaries.latenessSince(since), 0.99);
    const readyz = percentile(await Promise.all(answers), 0.99);
    const { events } = cost.result;
    const { count, misplaced } = await readBack(server, cost.result);
    const { gaps } = await server.get<Snapshot>("state");
    await server.stop();

    const rate = (events * 1000) / (got.at - started);
    report({
      what: title,
      measured:
        `${formatNumber(Math.round(rate))}/s journalled, or ${Math.round((100 * rate) / bare)}% ` +
        `of a bare stream's ${formatNumber(Math.round(bare))}/s; ` +
        `${Math.round((cost.cpuMs / events) * 1000)} µs of CPU each`,
      target: { text: "at least half of a bare stream", isMet: rate >= bare / 2 },
    });
    report({
      what: "  Read back",
      measured: `${formatNumber(count)} of ${formatNumber(events)}, ${misplaced} out of place; ${plural(gaps.length, "gap")}`,
      target: { text: "nothing lost", isMet: count === events && misplaced + gaps.length === 0 },
    });
    report({
      what: "  Meanwhile",
      measured: `p99 of /readyz ${ms(readyz)}, of probes' lateness ${ms(probes)}; longest stall ${ms(cost.longestStallMs)}`,
      target: { text: "both on time, 99% within 100 ms", isMet: readyz <= 100 && probes <= 100 },
    });
  };
}

async function timeReadyz(url: string): Promise<number> {
  const asked = performance.now();
  const response = await fetch(`${url}/readyz`).catch(() => undefined);
  await response?.text();
  return response?.ok ? performance.now() - asked : Infinity;
}

/** Nothing else writes to the store, so each event's revision and place in it are known. */
async function readBack(server: BenchServer, { after, keysPerRevision }: Writes) {
  let [count, misplaced] = [0, 0];
  for await (const event of eachEvent(server)) {
    if (event.type !== "object.changed" || event.inferred) continue;
    const revision = Number(after) + 1 + Math.floor(count / keysPerRevision);
    const place = Number(event.key.slice(PREFIX.length)) % keysPerRevision;
    if (Number(event.revision) !== revision || place !== count % keysPerRevision) misplaced++;
    count++;
  }
  return { count, misplaced };
}
