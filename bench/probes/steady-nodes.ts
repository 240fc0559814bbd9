import { formatDuration, formatNumber } from "@/lib/util/format";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { mib } from "../harness/figures";
import type { Reading } from "../harness/gauge-main";
import { percentile } from "../harness/percentile";
import { ON_TIME, percent, scrape } from "./punctuality";
import { readFailures } from "./failures";
import { runNodes } from "./run-nodes";
import { startBackend, type Backend } from "../harness/start-backend";

const NODES = 10_000;
const INTERVAL_S = 5;
/** Resident memory moves by a few percent with each collection. */
const FLAT = 1.1;
const SCRAPE_EVERY_S = 15;

/** 10,000 nodes at 5 s for ten minutes under Prometheus's scrapes, after a shorter run of a tenth as many. */
export async function steadyNodes(context: BenchContext): Promise<void> {
  const { quick, report } = context;
  const backend = await startBackend(context);
  const tenth = await hold(NODES / 10, quick ? 10 : 30, backend, context);
  const full = await hold(NODES, quick ? 30 : 600, backend, context);
  const growth = [full.cpuShare / tenth.cpuShare, full.peakBytes / tenth.peakBytes];
  report({
    what: "CPU and memory for ten times the nodes",
    measured: growth.map((ratio) => `${ratio.toFixed(1)}×`).join(" and "),
    target: { text: "grow no faster than the work", isMet: growth.every((ratio) => ratio <= 10) },
  });

  // The first fifth is left out, in which the heap is still finding its size.
  const fifth = Math.max(1, Math.floor(full.resident.length / 5));
  const early = percentile(full.resident.slice(fifth, 2 * fifth), 0.5);
  const late = percentile(full.resident.slice(-fifth), 0.5);
  report({
    what: "Resident memory in the second and the last fifth of the run",
    measured: `${mib(early)} and ${mib(late)}`,
    target: { text: "flat, within 10%", isMet: late <= early * FLAT },
  });
}

async function hold(nodes: number, seconds: number, nginx: Backend, context: BenchContext) {
  const { signal, report } = context;
  const load = { nodes, interval: INTERVAL_S };
  const { server, heapBefore, measure } = await runNodes(load, nginx, context);
  const startedAt = performance.now();
  const first = await server.read();
  const readings: Reading[] = [];
  // Whole intervals, so that each node is counted equally often.
  for (let second = 1; second <= seconds; second++) {
    await pause(startedAt + second * 1000 - performance.now(), signal);
    if (second % SCRAPE_EVERY_S === 0) await scrape(server);
    readings.push(await server.read());
  }
  const { probes, share, isOnTime } = await measure();
  const { heapBytes: heapAfter, peakRssBytes: peakBytes } = await server.read("collect");
  const { failures, stale } = await readFailures(server);
  await server.stop();

  const resident = readings.map(({ rssBytes }) => rssBytes);
  const cpuShare = ((readings.at(-1)?.cpuMs ?? NaN) - first.cpuMs) / (seconds * 1000);
  const stallMs = Math.max(...readings.map(({ longestStallMs }) => longestStallMs));
  const due = formatNumber((nodes * seconds) / INTERVAL_S);
  report({
    what: `${formatNumber(nodes)} nodes at ${INTERVAL_S} s, for ${seconds} s`,
    measured: `${percent(share)} on time; the backend saw ${formatNumber(probes)} of ${due}`,
    target: { text: ON_TIME, isMet: isOnTime },
  });
  report({
    what: "  False failures, and nodes gone stale",
    measured: `${failures.length} and ${stale}`,
    target: { text: "none", isMet: failures.length + stale === 0 },
  });
  report({
    what: "  Most resident memory since the start",
    measured: mib(peakBytes),
    target: { text: "under 500 MiB", isMet: peakBytes < 500 * 2 ** 20 },
  });
  report({
    what: "  Heap after a collection, before and after",
    measured: `${mib(heapBefore)} and ${mib(heapAfter)}`,
    target: { text: "flat, within 10%", isMet: heapAfter <= heapBefore * FLAT },
  });
  report({
    what: "  CPU, and the longest stall",
    measured: `${Math.round(cpuShare * 100)}% of a core, ${formatDuration(stallMs)}`,
  });
  return { resident, peakBytes, cpuShare };
}
