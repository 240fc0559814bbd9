import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Browser, type Page } from "@playwright/test";
import playwrightConfig from "@/playwright.config";
import type { BenchContext } from "../harness/benchmark";
import type { BenchServer } from "../harness/start-server";
import { installGauge, type Sight } from "./page-gauge";
import { live, type Screen } from "./screens";
import type { Fleet } from "./serve-fleet";

const PATIENCE_MS = 60_000;
const REST_MS = 400;

/** The Chromium of the browser tests. Closing it ends whatever is waiting on a page. */
export async function startBrowser({ teardown, signal }: BenchContext): Promise<Browser> {
  const launchOptions = { ...playwrightConfig.use?.launchOptions, handleSIGINT: false };
  const browser = await chromium.launch(launchOptions);
  teardown.add(() => browser.close());
  signal.addEventListener("abort", () => void browser.close());
  return browser;
}

/** Opening a window costs Chromium more CPU than our page does, and goes on after it has opened. */
async function untilAtRest(browser: Browser): Promise<void> {
  const devtools = await browser.newBrowserCDPSession();
  const cpuMs = async () => {
    const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
    return 1000 * processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  };
  for (let used = Infinity; used > REST_MS / 10;) {
    const before = await cpuMs();
    await sleep(REST_MS);
    used = Math.abs((await cpuMs()) - before);
  }
  await devtools.detach();
}

/** Replays the Overview at 60×, from the oldest moment. */
export async function playFromStart(page: Page, server: BenchServer): Promise<void> {
  const { from } = await server.get<{ from: string }>("extent");
  await page.goto(`${server.url}/?at=${from}`);
  await page.locator("#view h2").first().waitFor();
  await page.getByRole("radio", { name: "60×" }).click();
  await page.getByRole("button", { name: "Play" }).click();
}

export type Tab = Awaited<ReturnType<typeof openTab>>;

/**
 * Loads a view with an empty cache, in a renderer of its own, until it is live and shows that
 * every node is healthy. BENCH_PROFILE names a folder for the page's CPU profile.
 */
export async function openTab(
  browser: Browser,
  { url, nodes }: Pick<Fleet, "url" | "nodes">,
  screen: Screen,
) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await untilAtRest(browser);
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const profiles = process.env.BENCH_PROFILE;
  if (profiles) {
    await devtools.send("Profiler.enable");
    await devtools.send("Profiler.start");
  }

  async function metric(name: string): Promise<number> {
    const { metrics } = await devtools.send("Performance.getMetrics");
    const found = metrics.find((each) => each.name === name);
    if (!found) throw new Error(`Chromium does not report ${name}`);
    return found.value;
  }

  async function painted(sights: Sight[]): Promise<number> {
    const at = await page.evaluate((ms) => {
      const givenUp = new Promise<undefined>((resolve) => setTimeout(resolve, ms));
      return Promise.race([window.gauge.painted, givenUp]);
    }, PATIENCE_MS);
    if (at !== undefined) return at;
    const wanted = sights.map(({ pattern }) => `/${pattern}/`).join(" and ");
    throw new Error(`${screen.name} never showed ${wanted}`);
  }

  const loaded = [live, screen.rows, ...screen.down(0, nodes)];
  await page.addInitScript(installGauge, loaded);
  await page.goto(url + screen.path, { waitUntil: "commit" });

  return {
    page,
    paintedAt: await painted(loaded),
    /** Does something, and gives the page's time at which its outcome had been painted. */
    async see(sights: Sight[], act?: () => Promise<void>): Promise<number> {
      await page.evaluate((wanted) => window.gauge.lookFor(wanted), sights);
      await act?.();
      return painted(sights);
    },
    now: () => page.evaluate(() => performance.now()),
    longTasks: () => page.evaluate(() => window.gauge.longTasks),
    /** The main thread's CPU time so far. */
    cpuMs: async () => 1000 * (await metric("TaskDuration")),
    /** What is left after a full collection. */
    async retained() {
      await devtools.send("HeapProfiler.collectGarbage");
      return { heapBytes: await metric("JSHeapUsedSize"), domNodes: await metric("Nodes") };
    },
    async close() {
      if (profiles) {
        const { profile } = await devtools.send("Profiler.stop");
        await mkdir(profiles, { recursive: true });
        const file = join(profiles, `${screen.name}.${Date.now()}.cpuprofile`);
        await writeFile(file, JSON.stringify(profile));
      }
      await page.close();
      if (errors[0]) throw new Error(`${screen.name} threw: ${errors[0].message}`);
    },
  };
}
