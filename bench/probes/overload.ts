import { io } from "socket.io-client";
import { formatDuration, formatNumber } from "@/lib/util/format";
import type { Snapshot } from "@/lib/core/state";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { percentile } from "../harness/percentile";
import { until } from "../harness/until";
import { readFailures } from "./failures";
import { runNodes } from "./run-nodes";
import { startBackend } from "../harness/start-backend";

const NODES = 10_000;
const INTERVAL_S = 0.05;
const ASKED = NODES / INTERVAL_S;

/** Asks for far more probes than one process can make. */
export async function overload(context: BenchContext): Promise<void> {
  const { quick, signal, teardown, report } = context;
  const backend = await startBackend(context);
  const load = { nodes: NODES, interval: INTERVAL_S };
  const { server, measure } = await runNodes(load, backend, context);
  const state = () => server.get<Snapshot>("state");
  await until("the server to say that it is overloaded", signal, async () => {
    await pause(1000, signal);
    return (await state()).run.stretch !== undefined;
  });

  const beats: number[] = [];
  const socket = io(server.url, { transports: ["websocket"], reconnection: false });
  teardown.add(() => socket.close());
  socket.on("heartbeat", () => beats.push(performance.now()));
  const answersMs: number[] = [];
  const endsAt = performance.now() + (quick ? 12_000 : 30_000);
  while (performance.now() < endsAt) {
    const askedAt = performance.now();
    if (!(await fetch(`${server.url}/readyz`, { signal })).ok) throw new Error("/readyz failed");
    answersMs.push(performance.now() - askedAt);
    await pause(100, signal);
  }
  const silences = beats.map((at, index) => (beats[index + 1] ?? performance.now()) - at);
  const { rate } = await measure();
  const { at, run, nodes } = await state();
  const { failures, stale } = await readFailures(server);

  const made = `${formatNumber(Math.round(rate))} a second`;
  report({ what: `Probes at the backend, of ${formatNumber(ASKED)} asked for`, measured: made });
  const told = run.stretch;
  report({
    what: "The dashboard is told",
    measured: told
      ? `${formatNumber(told.made)} of ${formatNumber(told.asked)} a second, intervals of ${formatDuration(told.intervalMs)}`
      : "nothing",
    target: {
      text: "what was asked, and what was made within 25%",
      isMet: told?.asked === ASKED && Math.abs(told.made / rate - 1) < 0.25,
    },
  });
  const agesMs = nodes.map(({ observedAt }) => Date.parse(at) - Date.parse(observedAt ?? ""));
  const oldestMs = Math.max(...agesMs);
  const roundMs = (NODES / rate) * 1000;
  report({
    what: "Oldest result of any node",
    measured: `${formatDuration(oldestMs)}, where equal shares give ${formatDuration(roundMs)}`,
    target: { text: "fair: under 1.5× that", isMet: oldestMs < 1.5 * roundMs },
  });
  report({
    what: "Failures counted, and nodes gone stale",
    measured: `${failures.length} and ${stale}`,
    target: { text: "none", isMet: failures.length + stale === 0 },
  });
  const [median, slowest] = [percentile(answersMs, 0.5), percentile(answersMs, 1)];
  const silenceMs = percentile(silences, 1);
  report({
    what: "/readyz, median and slowest; longest wait for a heartbeat",
    measured: `${formatDuration(median)} and ${formatDuration(slowest)}; ${formatDuration(silenceMs)}`,
    target: { text: "within 1 s and 2 s", isMet: slowest < 1000 && silenceMs < 2000 },
  });
}
