import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "@playwright/test";
import type { BenchContext } from "../harness/benchmark";
import { ms } from "../harness/figures";
import { timeLoads } from "./cold-load";
import { openTab, playFromStart, startBrowser } from "./open-tab";
import { live, overview } from "./screens";
import { FRAGILE_NODES, serveFleet, type Fleet } from "./serve-fleet";

const NODES = 50_000;
const LONGEST_STALL_MS = 100;
const WATCH_MS = 5000;

/** A server of 50,000 nodes, each probed every 10 s, and a way to see what work costs its main thread. */
async function serveEstate(context: BenchContext) {
  const fleet = await serveFleet(context, { nodes: NODES, interval: 10 });
  const browser = await startBrowser(context);

  async function timeStalls(what: string, work: () => Promise<unknown>): Promise<void> {
    await fleet.server.read();
    await work();
    const { longestStallMs } = await fleet.server.read();
    context.report({
      what: `Longest stall of the server ${what}`,
      measured: ms(longestStallMs),
      target: { text: "at most 100 ms", isMet: longestStallMs <= LONGEST_STALL_MS },
    });
  }

  await fleet.server.read("collect");
  const { signal } = context;
  await timeStalls("with no page open", () => sleep(WATCH_MS, undefined, { signal }));
  return { fleet, browser, timeStalls };
}

export async function estateLoads(context: BenchContext): Promise<void> {
  const { fleet, browser, timeStalls } = await serveEstate(context);
  await timeStalls("as pages load and search", () => timeLoads(context, fleet, browser));
  const measured = await sizes(fleet);
  context.report({ what: "What a page is first sent, before compression", measured });
}

export async function estateStalls(context: BenchContext): Promise<void> {
  const { fleet, browser, timeStalls } = await serveEstate(context);
  await timeStalls("as a page replays at 60×", () => replay(browser, fleet));
  const tab = await openTab(browser, fleet, overview);
  await timeStalls("as 5,000 nodes fail under an open page", () =>
    tab.see([live, ...overview.down(FRAGILE_NODES, NODES)], fleet.fragile.kill),
  );
  await tab.close();
}

async function sizes({ server }: Fleet): Promise<string> {
  const kB = async (route: string) =>
    Math.round(JSON.stringify(await server.get(route)).length / 1000);
  return `${await kB("page")} kB, where the snapshot is ${await kB("state")} kB`;
}

/** Plays from the start of history until it has caught up with the present, twice. */
async function replay(browser: Browser, { server }: Fleet): Promise<void> {
  const page = await browser.newPage();
  for (let played = 0; played < 2; played++) {
    await playFromStart(page, server);
    await page.locator(live.selector).getByText("Live").waitFor();
  }
  await page.close();
}
