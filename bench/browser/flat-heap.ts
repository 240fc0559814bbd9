import type { BenchContext } from "../harness/benchmark";
import { openTab, startBrowser } from "./open-tab";
import { live, screens } from "./screens";
import { FLAPPING_NODES, serveFleet } from "./serve-fleet";

/** By then the code has been compiled and the feeds are full. */
const WARM_UP_FLAPS = 3;
/** Each node's trail of 15 minutes is still filling, so the heap cannot be quite level. */
const MOST_GROWTH = 0.1;

const mib = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** Keeps both views open while some nodes go down and come back, over and over. */
export async function flatHeap(context: BenchContext): Promise<void> {
  const { quick, report } = context;
  const { url, flapping } = await serveFleet(context);
  const browser = await startBrowser(context);
  const views = await Promise.all(
    screens.map(async (screen) => ({ screen, tab: await openTab(browser, url, screen) })),
  );

  async function flap(times: number) {
    for (let turn = 0; turn < 2 * times; turn++) {
      const isKill = turn % 2 === 0;
      await (isKill ? flapping.kill() : flapping.start());
      for (const { screen, tab } of views) {
        await tab.see([live, ...screen.down(isKill ? FLAPPING_NODES : 0)]);
      }
    }
  }

  await flap(WARM_UP_FLAPS);
  const warm = await Promise.all(
    views.map(async (view) => ({ ...view, before: await view.tab.retained() })),
  );
  const flaps = quick ? 4 : 20;
  const start = performance.now();
  await flap(flaps);
  const seconds = Math.round((performance.now() - start) / 1000);

  for (const { screen, tab, before } of warm) {
    const after = await tab.retained();
    report({
      what: `${screen.name}, heap as ${FLAPPING_NODES} nodes flap ${flaps} times in ${seconds} s`,
      measured: `${mib(before.heapBytes)} to ${mib(after.heapBytes)}; DOM nodes ${before.domNodes} to ${after.domNodes}`,
      target: {
        text: "flat, within 10%",
        isMet: after.heapBytes <= before.heapBytes * (1 + MOST_GROWTH),
      },
    });
    await tab.close();
  }
}
