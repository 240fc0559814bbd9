import { formatNumber } from "@/lib/util/format";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { percent } from "./punctuality";
import { requireNoFailure } from "./failures";
import { runNodes } from "./run-nodes";
import { startBackend } from "../harness/start-backend";

const NODES = 10_000;
const FIRST_RATE = 4000;

/** The highest rate that stays on time: it doubles until one does not, and then bisects. */
export async function topRate(context: BenchContext): Promise<void> {
  const { quick, signal, report } = context;
  const backend = await startBackend(context);
  let held = 0;
  let missed = Infinity;

  for (let step = 0; step < (quick ? 3 : 5); step++) {
    const rate = missed < Infinity ? (held + missed) / 2 : Math.max(2 * held, FIRST_RATE);
    const interval = NODES / rate;
    const { server, measure } = await runNodes({ nodes: NODES, interval }, backend, context);
    await pause(Math.ceil((quick ? 5 : 30) / interval) * interval * 1000, signal);
    const { share, rate: made, isOnTime } = await measure();
    await requireNoFailure(server).finally(server.stop);
    report({
      what: `${formatNumber(rate)} probes a second asked of ${formatNumber(NODES)} nodes`,
      measured: `${formatNumber(Math.round(made))} made, ${percent(share)} on time`,
    });
    if (isOnTime) held = rate;
    else missed = rate;
  }
  const told = (rate: number) =>
    rate > 0 && rate < Infinity ? `${formatNumber(rate)} a second` : "none of those tried";
  report({ what: "Highest rate that stays on time", measured: told(held) });
  report({ what: "Lowest that does not", measured: told(missed) });
}
