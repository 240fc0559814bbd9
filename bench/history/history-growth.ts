import { join } from "node:path";
import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import type { Snapshot } from "@/lib/core/state";
import { nodeKey } from "@/lib/kinds/node/node";
import { isoTime } from "@/lib/model/fields";
import type { SeriesPage } from "@/lib/protocol/answers";
import { formatNumber } from "@/lib/util/format";
import { floorTo } from "@/lib/util/interval";
import { pointsOf } from "@/server/queries/recording";
import { scratchDir } from "@/server/util/folders";
import type { BenchContext } from "../harness/benchmark";
import { startBackend, upstreamsOn } from "../harness/start-backend";
import { startServer } from "../harness/start-server";
import { until } from "../harness/until";
import { BEAT_MS, PROBE_MS, simulate } from "./simulation";

const NODES = 10_000;
const LIMIT_MB = 100;
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export async function historyGrowth(context: BenchContext): Promise<void> {
  const hours = context.quick ? 1 : 3;
  const full = await simulated(NODES, hours, context);
  context.report({
    what: `${formatNumber(NODES)} steady nodes, the recorder over ${hours} simulated h`,
    measured: `${full.toFixed(1)} MB a day`,
    target: { text: `under ${LIMIT_MB} MB a day`, isMet: full < LIMIT_MB },
  });
  const tenth = await simulated(NODES / 10, hours, context);
  context.report({
    what: "  a tenth of them",
    measured: `${tenth.toFixed(1)} MB a day; ten times the nodes write ${(full / tenth).toFixed(1)}×`,
    target: { text: "cost grows no faster than the work", isMet: full / tenth <= 10 },
  });
  const minutes = context.quick ? 1 : 2;
  context.report({
    what: `  cross-check: the real server over ${minutes} min, too short for a checkpoint`,
    measured: `${(await served(minutes, context)).toFixed(1)} MB a day`,
  });
}

/** The size that the file has once its log is written back to it. */
function sizeOf(dir: string): number {
  const db = new Database(join(dir, "history.db"), { readonly: true });
  const pragma = (name: string) => db.pragma(name, { simple: true }) as number;
  const bytes = pragma("page_count") * pragma("page_size");
  db.close();
  return bytes;
}

function megabytesADay(bytes: number, ms: number): number {
  return (bytes / 1e6) * ((24 * HOUR) / ms);
}

async function simulated(count: number, hours: number, { teardown, signal }: BenchContext) {
  const { path: dir, remove } = scratchDir("history");
  teardown.add(remove);
  const simulation = simulate(dir, floorTo(Date.now() - 24 * HOUR, HOUR), count);
  const { recorder, time, random } = simulation;
  teardown.add(() => recorder.close());
  // Nodes answer in 1 to 100 ms. Each answer varies by up to 2× either way, and 1 in 100 is a spike.
  const nodes = simulation.nodes.map(({ key }) => ({ key, usualMs: 100 ** random() }));
  const noise = () => 2 ** (2 * random() - 1) * (random() < 0.01 ? 5 + 20 * random() : 1);

  async function run(ms: number): Promise<void> {
    for (const end = time.now + ms; time.now < end;) {
      for (const { key, usualMs } of nodes) {
        recorder.sighted({ of: "node", key, latencyMs: usualMs * noise() });
      }
      time.now += PROBE_MS;
      if (time.now % BEAT_MS === 0) simulation.beat();
      await breathe(undefined, { signal });
    }
  }

  // What is written once, such as the nodes' first results, is not growth.
  await run(5 * MINUTE);
  const [from, before] = [time.now, sizeOf(dir)];
  await run(hours * HOUR);
  const grown = sizeOf(dir) - before;

  const range = { from, to: time.now - 1 };
  const saved = pointsOf(
    recorder.journal.history,
    `node-latency:${nodes.at(-1)?.key ?? ""}`,
    range,
  );
  if (saved.reduce((sum, point) => sum + point.count, 0) !== (hours * HOUR) / PROBE_MS) {
    throw new Error("the roll-ups do not hold every probe");
  }
  return megabytesADay(grown, hours * HOUR);
}

async function served(minutes: number, context: BenchContext): Promise<number> {
  const { addresses } = await startBackend(context);
  const upstreams = upstreamsOn(addresses, NODES, PROBE_MS / 1000);
  const server = await startServer({ upstreams }, context);
  const { nodes } = await server.get<Snapshot>("state");
  const last = nodes.at(-1);
  if (!last) throw new Error("the server has no nodes");
  const route = `series?id=${encodeURIComponent(`node-latency:${nodeKey(last)}`)}`;

  // From one minute's roll-ups to another's, so that the time holds whole minutes' worth.
  async function sizeAfter(savedMinutes: number): Promise<number> {
    const range = `from=${isoTime(Date.now() - HOUR)}&to=${isoTime(Date.now() + HOUR)}`;
    await until("a minute's roll-ups", context.signal, async () => {
      const { points } = await server.get<SeriesPage>(`${route}&${range}`);
      await sleep(1000, undefined, { signal: context.signal });
      return points.filter(({ ms }) => ms !== undefined).length >= savedMinutes;
    });
    return sizeOf(server.dataDir);
  }
  const before = await sizeAfter(1);
  let after = before;
  for (let minute = 1; minute <= minutes; minute++) after = await sizeAfter(1 + minute);
  return megabytesADay(after - before, minutes * MINUTE);
}
