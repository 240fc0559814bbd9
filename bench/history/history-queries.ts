import type { Snapshot } from "@/lib/core/state";
import { nodeKey } from "@/lib/kinds/node/node";
import { isoTime } from "@/lib/model/fields";
import type { Timeline } from "@/lib/timeline/timeline";
import { formatNumber } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import type { BenchContext } from "../harness/benchmark";
import { percentile } from "../harness/percentile";
import { serveHistory } from "./serve-history";
import { NODES } from "./write-week";

const EVENTS = 1_000_000;
const LIMIT_MS = 300;
const MINUTE = 60_000;

/** The time of each request, from its start to its last byte, and the server's CPU for all. */
interface Timings {
  ms: number[];
  cpuMs: number;
}

export async function historyQueries(context: BenchContext): Promise<void> {
  const tenth = await measure(EVENTS / 10, context);
  const full = await measure(EVENTS, context);
  for (const [what, timings] of full) {
    const slowest = percentile(timings.ms, 1);
    context.report({
      what: `${what}, in ${formatNumber(EVENTS)} events`,
      measured: describe(timings),
      target: { text: `under ${LIMIT_MS} ms`, isMet: slowest < LIMIT_MS },
    });
    const small = tenth.get(what);
    if (!small) continue;
    const growth = timings.cpuMs / small.cpuMs;
    context.report({
      what: "  in a tenth of them",
      measured: `${describe(small)}; ten times the events cost ${growth.toFixed(1)}× the CPU`,
      target: { text: "cost grows no faster than the work", isMet: growth <= 10 },
    });
  }
}

function describe({ ms, cpuMs }: Timings): string {
  const [median, slowest] = [0.5, 1].map((share) => Math.round(percentile(ms, share)));
  const cpu = Math.round(cpuMs / ms.length);
  return `median ${median} ms, slowest of ${ms.length} ${slowest} ms, ${cpu} ms of CPU each`;
}

async function measure(events: number, context: BenchContext): Promise<Map<string, Timings>> {
  const { server, written } = await serveHistory(events, context);

  async function time(routes: string[], check: (answer: never, index: number) => boolean) {
    const before = await server.read();
    const ms: number[] = [];
    const answers: { route: string; status: number; body: Buffer }[] = [];
    for (const route of routes) {
      const startedAt = performance.now();
      const response = await fetch(`${server.url}/api/v1/${route}`, { signal: context.signal });
      const body = Buffer.from(await response.arrayBuffer());
      ms.push(performance.now() - startedAt);
      answers.push({ route, status: response.status, body });
    }
    const cpuMs = (await server.read()).cpuMs - before.cpuMs;
    // Only now, since collecting the parsed answers would take a core from the server.
    for (const [index, { route, status, body }] of answers.entries()) {
      if (status !== 200 || !check(JSON.parse(body.toString()) as never, index)) {
        throw new Error(`${route} does not tell what was recorded (HTTP ${status})`);
      }
    }
    return { ms, cpuMs };
  }

  // Moments at which a known node went down, spread evenly over the history.
  const samples = context.quick ? 8 : 20;
  const failures = Array.from({ length: samples }, (_, n) => (n + 0.5) / samples).flatMap(
    (share) => written.failures[Math.floor(share * written.failures.length)] ?? [],
  );
  const timeline = ({ from, to }: Interval) => `timeline?from=${isoTime(from)}&to=${isoTime(to)}`;
  const counted = ({ entries }: Timeline, kind: string) =>
    entries.reduce((sum, entry) => sum + (entry.kind === kind ? (entry.count ?? 1) : 0), 0);

  const state = await time(
    failures.map(({ at }) => `state?at=${isoTime(at)}`),
    ({ nodes }: Snapshot, n) =>
      nodes.find((node) => nodeKey(node) === failures[n]?.key)?.status === "unhealthy",
  );
  // Every node's first result comes at the very start.
  const turns = [...Array.from({ length: NODES }, () => written.from), ...written.nodes];
  const timelinesOf = (ranges: Interval[]) =>
    time(ranges.map(timeline), (answer: Timeline, n) => {
      const { from, to } = ranges[n] ?? written;
      const within = (times: number[]) => times.filter((at) => from <= at && at <= to).length;
      return (
        counted(answer, "changes") === within(written.changes) &&
        counted(answer, "nodes") === within(turns)
      );
    });
  // After the week comes this server's own start, which removes every upstream.
  const around = (ms: number) =>
    failures.map(({ at }) => ({ from: at - ms / 2, to: Math.min(at + ms / 2, written.to) }));
  const quarter = await timelinesOf(around(15 * MINUTE));
  const day = await timelinesOf(around(24 * 60 * MINUTE));
  const whole = await timelinesOf(Array.from({ length: samples / 2 }, () => written));
  await server.stop();
  return new Map([
    ["state?at=", state],
    ["A timeline of 15 minutes", quarter],
    ["A timeline of 24 hours", day],
    ["A timeline of the whole history", whole],
  ]);
}
