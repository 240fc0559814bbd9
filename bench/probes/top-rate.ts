import { formatNumber } from "@/lib/util/format";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { startBackend } from "../harness/start-backend";
import { startLastRelease, startServer } from "../harness/start-server";
import { requireNoFailure } from "./failures";
import { percent } from "./punctuality";
import { runNodes } from "./run-nodes";

const NODES = 10_000;
const FIRST_RATE = 6000;
const TARGET = 1.5;

/** The highest rate that stays on time: it grows by half until one does not, and then bisects. */
export async function topRate(context: BenchContext): Promise<void> {
  const { quick, signal, report } = context;
  const backend = await startBackend(context);

  async function search(name: string, start: typeof startServer, first: number) {
    let held = 0;
    let missed = Infinity;
    for (let step = 0, rate = first; step < (quick ? 3 : 5); step++) {
      const interval = NODES / rate;
      const { server, measure } = await runNodes(
        { nodes: NODES, interval, start },
        backend,
        context,
      );
      await pause(Math.ceil((quick ? 5 : 30) / interval) * interval * 1000, signal);
      const { share, rate: made, isOnTime } = await measure();
      await requireNoFailure(server).finally(server.stop);
      report({
        what: `${name}, asked for ${formatNumber(Math.round(rate))} probes a second`,
        measured: `${formatNumber(Math.round(made))} made, ${percent(share)} on time`,
      });
      if (isOnTime) held = rate;
      else missed = rate;
      rate = missed === Infinity ? rate * TARGET : held === 0 ? rate / TARGET : (held + missed) / 2;
    }
    const told = (rate: number) =>
      rate > 0 && rate < Infinity
        ? `${formatNumber(Math.round(rate))} a second`
        : "none of those tried";
    report({
      what: `${name}, highest on time and lowest that is not`,
      measured: `${told(held)} and ${told(missed)}`,
    });
    return held;
  }

  const released = await search("The last release", startLastRelease, FIRST_RATE);
  if (released === 0) throw new Error("the last release kept none of the rates");
  const ours = await search("Watchglass", startServer, released * TARGET);
  report({
    what: "Beside the last release",
    measured: `${(ours / released).toFixed(2)}×`,
    target: { text: `at least ${TARGET}×`, isMet: ours >= released * TARGET },
  });
}
