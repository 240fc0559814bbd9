import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type { LabState } from "@/lib/protocol/lab";
import type { Snapshot } from "@/lib/core/state";
import { freePort } from "@/lab/free-port";
import { processControls } from "@/lab/process";
import { headline, open, region, strictTest as base } from "./fixtures";

/** The built `watchglass demo`, with no background faults until a test asks for them. */
async function startDemo() {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const { controls, terminate } = processControls(() => ({
    binary: process.execPath,
    args: [join(import.meta.dirname, "../dist/watchglass.js"), "demo", "--port", String(port)],
    isReady: async () => (await fetch(`${url}/readyz`)).ok,
  }));

  async function call<Answer>(method: string, route: string, body?: object) {
    const headers = { "content-type": "application/json" };
    const init = { method, headers, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/v1/${route}`, init);
    if (!response.ok) throw new Error(`${method} ${route}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  /** All that Watchglass watches and how it finds it, and what the lab has broken. */
  async function standing() {
    const { watches, nodes, clusters } = await call<Snapshot>("GET", "state");
    const { targets } = await call<LabState>("GET", "lab");
    return [
      ...[...watches, ...nodes].map(({ id, status }) => `${id}: ${status}`),
      ...clusters.map(({ id, observed, ready }) => `${id}: ${observed}, ${ready}`),
      ...targets.filter(({ condition }) => condition.isBroken).map(({ id }) => `${id}: broken`),
    ].sort();
  }

  await controls.start();
  await call("PUT", "lab/background", { on: false });
  const isAmiss = (line: string) => !/: (live|healthy|unchecked|ready, True)$/.test(line);
  let found: string[] = [];
  await expect(async () => {
    found = await standing();
    expect(found).toContain("prod-eu/nodes: live");
    expect(found).toContainEqual(expect.stringMatching(/: healthy$/));
    expect(found.filter(isAmiss)).toEqual([]);
  }).toPass({ timeout: 60_000, intervals: [250] });

  return {
    url,
    call,
    isAsFound: () => expect.poll(standing, { intervals: [250], timeout: 60_000 }).toEqual(found),
    stop: terminate,
  };
}

export const test = base.extend<object, { demo: Awaited<ReturnType<typeof startDemo>> }>({
  demo: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to find dependencies.
    async ({}, use) => {
      const demo = await startDemo();
      await use(demo);
      await demo.stop();
    },
    { scope: "worker", timeout: 150_000 },
  ],
  baseURL: ({ demo }, use) => use(demo.url),
  page: async ({ page }, use) => {
    await use(page);
    expect(await page.pageErrors()).toEqual([]);
  },
});

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const runStatus = (page: Page) => page.getByRole("status", { name: "Run", exact: true });

/** The page follows its address a moment later, and until then its buttons are another scenario's. */
export async function pick(page: Page, title: string) {
  await page.getByRole("list", { name: "Scenarios" }).getByRole("link", { name: title }).click();
  await expect(headline(page)).toHaveText(title);
}

export async function runQuickly(page: Page, title: string) {
  await open(page, "/lab");
  await pick(page, title);
  const quick = page.getByRole("radio", { name: "Quick" });
  await quick.click();
  await expect(quick).toBeChecked();
  await button(page, "Run").click();
}

export async function untilDone(page: Page) {
  await expect(runStatus(page)).toHaveText(/Done|Failed|Stopped/, { timeout: 150_000 });
  expect(await page.getByRole("main").getByRole("alert").allTextContents()).toEqual([]);
  await expect(runStatus(page)).toHaveText("Done");
}

/** The naive side's answer to a question, and then ours. */
export function answers(page: Page, question: string) {
  return region(page, "Naive beside ours")
    .getByRole("group", { name: question })
    .getByRole("group");
}

export function lane(page: Page, name: string) {
  return region(page, "What Watchglass saw").getByRole("img", { name: new RegExp(`^${name}: `) });
}
