import type { BenchContext, Result } from "../harness/benchmark";
import { openTab, startBrowser, type Tab } from "./open-tab";
import { FRAGILE_ENTRY, live, overview, screens } from "./screens";
import { FRAGILE_NODES, serveFleet } from "./serve-fleet";

const LONGEST_TASK_MS = 200;

/** Kills the backend of half the nodes under each view, and brings it back. */
export async function massFailure(context: BenchContext): Promise<void> {
  const { report } = context;
  const fleet = await serveFleet(context);
  const { fragile, nodes } = fleet;
  const browser = await startBrowser(context);

  for (const screen of screens) {
    const tab = await openTab(browser, fleet, screen);
    // A list does more work under the pointer, where it keeps its rows in place.
    await tab.page.locator(screen.rows.selector).first().hover();
    const [from, cpuBefore] = [await tab.now(), await tab.cpuMs()];

    await tab.see([live, ...screen.down(FRAGILE_NODES, nodes)], fragile.kill);
    if (screen === overview) report(await countEntries(tab));
    const to = await tab.see([live, ...screen.down(0, nodes)], fragile.start);

    const busy = ((await tab.cpuMs()) - cpuBefore) / (to - from);
    const tasks = (await tab.longTasks()).filter(({ start }) => start >= from);
    const longest = Math.max(0, ...tasks.map(({ start, end }) => end - start));
    const length = tasks.length > 0 ? `${Math.round(longest)} ms` : "under 50 ms";
    report({
      what: `${screen.name}, longest task as 5,000 nodes fail and recover`,
      measured: `${length}; main thread CPU ${Math.round(100 * busy)}%`,
      target: { text: "no task over 200 ms", isMet: longest <= LONGEST_TASK_MS },
    });
    await tab.close();
  }
}

async function countEntries({ page }: Tab): Promise<Result> {
  const entries = await page.locator('section[aria-label="Needs attention"] li').allTextContents();
  const grouped = entries.filter((text) => new RegExp(`^${FRAGILE_ENTRY}`).test(text));
  return {
    what: "Entries on the Overview with 5,000 nodes down",
    measured: String(entries.length),
    target: { text: "one grouped entry", isMet: entries.length === 1 && grouped.length === 1 },
  };
}
