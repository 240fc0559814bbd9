import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { isoTime } from "@/lib/model/fields";
import type { Incident } from "@/lib/protocol/answers";
import { INCIDENT_FORMAT, INCIDENT_LIMITS, INCIDENT_VERSION } from "@/lib/protocol/incident";
import type { Timeline } from "@/lib/timeline/timeline";
import { formatNumber } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import type { BenchContext } from "../harness/benchmark";
import { mib, ms } from "../harness/figures";
import { startBackend, upstreamsOn } from "../harness/start-backend";
import { startServer, type BenchServer } from "../harness/start-server";
import { followStarts, ON_TIME, ON_TIME_SHARE, percent } from "../probes/punctuality";
import { serveHistory } from "./serve-history";
import { WEEK_EVENTS } from "./write-week";

const DAY = 86_400_000;
const EXPORTS = 5;
const MORE_MIB = 100;
const HEAP_MIB = 512;
const AT_ONCE_MS = 2000;
const PROBED = { nodes: 2000, interval: 2 };

/** Exports and imports, by servers whose heap is limited as it is in a small container. */
export async function historyFiles(context: BenchContext): Promise<void> {
  const { NODE_OPTIONS: options = "" } = process.env;
  process.env.NODE_OPTIONS = `${options} --max-old-space-size=${HEAP_MIB}`;
  context.teardown.add(() => void (process.env.NODE_OPTIONS = options));
  await imports(await exports(context), context);
}

interface Day {
  file: Buffer;
  changes: number;
}

async function exports(context: BenchContext): Promise<Day> {
  const { server, written } = await serveHistory(WEEK_EVENTS, context);
  const ask = ({ from, to }: Interval) =>
    timed(server, `export?from=${isoTime(from)}&to=${isoTime(to)}`, { signal: context.signal });
  const days = Array.from({ length: EXPORTS }, (_, n) => written.from + (n + 1) * DAY).map(
    (from) => ({ from, to: from + DAY }),
  );
  // What the start left behind must not pass for room.
  await server.get("notes");
  const before = await server.read("collect");
  const { result: answers, peak } = await watchingMemory(server, Promise.all(days.map(ask)));

  const checked = days.map(({ from, to }, n): Day => {
    const { status, body: file } = answers[n] ?? {};
    const changes = written.changes.filter((at) => from <= at && at <= to).length;
    if (status !== 200 || !file || countIn(gunzipSync(file), '"after":{') !== changes) {
      throw new Error(`an export does not hold what was recorded (HTTP ${status ?? 0})`);
    }
    return { file, changes };
  });
  const [first] = checked as [Day];
  const more = peak - before.rssBytes;
  const last = Math.max(...answers.map((answer) => answer.ms));
  context.report({
    what: `${EXPORTS} one-day exports at once, of ${mib(first.file.length)} each`,
    measured: `${mib(more)} more than ${mib(before.rssBytes)} at rest; the last took ${ms(last)}`,
    target: { text: `under ${MORE_MIB} MiB more`, isMet: more < MORE_MIB * 2 ** 20 },
  });
  const week = await ask(written);
  context.report({
    what: "  the whole week, which is too large",
    measured: `HTTP ${week.status} in ${ms(week.ms)}`,
    target: { text: "refused before the work", isMet: week.status === 413 && week.ms < AT_ONCE_MS },
  });
  await server.stop();
  return first;
}

async function imports(day: Day, context: BenchContext): Promise<void> {
  const { addresses } = await startBackend(context);
  const upstreams = upstreamsOn(addresses, PROBED.nodes, PROBED.interval);
  const server = await startServer({ upstreams }, context);
  const { signal } = context;
  const send = (body: Buffer) =>
    timed(server, "incidents", { method: "POST", body: new Uint8Array(body), signal });
  const hard = hardFiles();
  await sleep(PROBED.interval * 1000, undefined, { signal });

  const onTime = await followStarts(server, "node");
  await server.read();
  const real = await send(day.file);
  if (real.status !== 201) throw new Error(`the import was refused: ${real.body.toString()}`);
  const { id } = JSON.parse(real.body.toString()) as Incident;
  const { entries } = await server.get<Timeline>(`incidents/${id}/timeline?lanes=changes`);
  const changes = entries.filter(({ kind }) => kind === "changes");
  if (changes.reduce((sum, { count = 1 }) => sum + count, 0) !== day.changes) {
    throw new Error("the imported incident does not tell what was recorded");
  }
  context.report({ what: "Importing one of them", measured: `it opens in ${ms(real.ms)}` });

  for (const [what, file] of hard) {
    const { status, ms: taken } = await send(file);
    const isRefused = (status === 400 || status === 413) && taken < AT_ONCE_MS;
    context.report({
      what: `  ${what}`,
      measured: `HTTP ${status} in ${ms(taken)}`,
      target: { text: "it opens, or is refused at once", isMet: status === 201 || isRefused },
    });
  }
  const { longestStallMs, peakRssBytes } = await server.read();
  const share = await onTime();
  context.report({
    what: `  probes of ${formatNumber(PROBED.nodes)} nodes at ${PROBED.interval} s meanwhile`,
    measured: `${percent(share)} on time; longest stall ${ms(longestStallMs)}; peak ${mib(peakRssBytes)}`,
    target: { text: ON_TIME, isMet: share >= ON_TIME_SHARE },
  });
}

/** Files within the limits on bytes, each with one very long line. */
function hardFiles(): [what: string, file: Buffer][] {
  const at = "2026-01-01T00:00:00.000Z";
  const head = { format: INCIDENT_FORMAT, version: INCIDENT_VERSION, title: "t" };
  const state = { seq: 1, at, run: { id: "r", startedAt: at, demo: false }, gaps: [] };
  const withNodes = (nodes: string) => {
    const line = JSON.stringify(["checkpoints", { ...state, nodes: 0 }]);
    const lines = [
      JSON.stringify({ ...head, from: at, to: at, createdAt: at }),
      line.replace('"nodes":0', () => `"nodes":[${nodes}]`),
      '["end",1]\n',
    ];
    return gzipSync(lines.join("\n"), { level: 1 });
  };
  const empties = (count: number) => `${"{},".repeat(count)}{}`;
  const node = (n: number) =>
    JSON.stringify({
      ...{ upstream: `gw/upstreams/${Math.floor(n / 10)}`, address: `node-${n}.example:8080` },
      ...{ status: "healthy", counters: { success: 0, http: 0, tcp: 0, timeout: 0 }, since: at },
      ...{ reason: "HTTP 200", warning: false, observedAt: at, stale: false },
      trail: Array.from({ length: 5 }, () => ({ at, value: "healthy" })),
      ...{ weight: 1, configStale: false },
    });
  const nodes = Array.from({ length: Math.floor(60e6 / node(99_999).length) }, (_, n) => node(n));
  return [
    [`a line of 60 MB, with ${formatNumber(nodes.length)} nodes`, withNodes(nodes.join())],
    ["a line of 60 MB of empty objects", withNodes(empties(20e6))],
    ["as many of them as a line may hold", withNodes(empties(INCIDENT_LIMITS.lineValues / 2 - 50))],
  ];
}

/** From the request's start to the last byte of its answer. */
async function timed({ url }: BenchServer, route: string, init: RequestInit) {
  const startedAt = performance.now();
  const response = await fetch(`${url}/api/v1/${route}`, init);
  const body = Buffer.from(await response.arrayBuffer());
  return { status: response.status, body, ms: performance.now() - startedAt };
}

/** The kernel's own peak serves only once it has risen past that of the start. */
async function watchingMemory<Result>(server: BenchServer, work: Promise<Result>) {
  const { peakRssBytes: atStart } = await server.read();
  const isOver = Promise.allSettled([work]).then(() => true);
  let peak = 0;
  do {
    const { rssBytes, peakRssBytes } = await server.read();
    peak = Math.max(peak, peakRssBytes > atStart ? peakRssBytes : rssBytes);
  } while (!(await Promise.race([isOver, sleep(20, false)])));
  return { result: await work, peak };
}

function countIn(text: Buffer, words: string): number {
  let count = 0;
  for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + 1)) count++;
  return count;
}
