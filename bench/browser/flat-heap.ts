import { MAX_ENTRIES } from "@/lib/model/trail";
import type { BenchContext } from "../harness/benchmark";
import { mib } from "../harness/figures";
import { openTab, startBrowser, type Tab } from "./open-tab";
import { live, screens } from "./screens";
import { FLAPPING_NODES, serveFleet } from "./serve-fleet";

/** By then the code has been compiled. */
const WARM_UP_FLAPS = 3;
/** A flap is four changes of status. The heap rightly grows until the nodes' trails are full. */
const FILLING_FLAPS = MAX_ENTRIES / 4;
const MOST_GROWTH = 0.1;

type Retained = Awaited<ReturnType<Tab["retained"]>>;

function describe(from: Retained, to: Retained): string {
  return `${mib(from.heapBytes)} to ${mib(to.heapBytes)}; DOM nodes ${from.domNodes} to ${to.domNodes}`;
}

/** Keeps both views open while some nodes go down and come back, over and over. */
export async function flatHeap(context: BenchContext): Promise<void> {
  const { quick, report } = context;
  const fleet = await serveFleet(context);
  const { flapping, nodes } = fleet;
  const browser = await startBrowser(context);
  const views = await Promise.all(
    screens.map(async (screen) => ({ screen, tab: await openTab(browser, fleet, screen) })),
  );

  async function flap(times: number) {
    for (let turn = 0; turn < 2 * times; turn++) {
      const isKill = turn % 2 === 0;
      await (isKill ? flapping.kill() : flapping.start());
      for (const { screen, tab } of views) {
        await tab.see([live, ...screen.down(isKill ? FLAPPING_NODES : 0, nodes)]);
      }
    }
  }

  await flap(WARM_UP_FLAPS);
  const young = await Promise.all(
    views.map(async (view) => ({ ...view, first: await view.tab.retained() })),
  );
  await flap(FILLING_FLAPS);
  const filled = await Promise.all(
    young.map(async (view) => ({ ...view, before: await view.tab.retained() })),
  );
  const flaps = quick ? 4 : 20;
  const start = performance.now();
  await flap(flaps);
  const seconds = Math.round((performance.now() - start) / 1000);

  for (const { screen, tab, first, before } of filled) {
    const after = await tab.retained();
    report({
      what: `${screen.name}, heap as ${FILLING_FLAPS} flaps fill the trails`,
      measured: describe(first, before),
    });
    report({
      what: `${screen.name}, heap as ${FLAPPING_NODES} nodes flap ${flaps} more times in ${seconds} s`,
      measured: describe(before, after),
      target: {
        text: "flat, within 10%",
        isMet: after.heapBytes <= before.heapBytes * (1 + MOST_GROWTH),
      },
    });
    await tab.close();
  }
}
