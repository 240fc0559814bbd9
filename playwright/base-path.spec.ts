import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { startBackend } from "@/lab/backend";
import { Teardown } from "@/lab/teardown";
import { allClear, goToView, headline, link, open, region, strictTest as test } from "./fixtures";
import { startNginx } from "./start-nginx";
import { startWatchglass } from "./start-watchglass";
import { watchTraffic } from "./watch-traffic";

const example = readFileSync(join(import.meta.dirname, "../deploy/nginx.conf"), "utf8");
const cases = [
  { basePath: "/tools/watch.glass", transport: "a websocket" },
  // It is the name of a view too, so a prefix that is taken off twice would show.
  { basePath: "/upstreams", transport: "polling" },
];
const checks = {
  active: { timeout: 5, healthy: { interval: 1 }, unhealthy: { interval: 1, tcp_failures: 2 } },
};

const teardown = new Teardown();
const sites = new Map<string, Awaited<ReturnType<typeof startSite>>>();

async function startSite({ basePath, transport }: (typeof cases)[number]) {
  const backend = await teardown.keep(startBackend());
  const upstreams = [{ id: "payments", nodes: { [backend.address]: 1 }, checks }];
  const { port } = await teardown.keep(startWatchglass({ server: { basePath }, upstreams }));
  const site = example.replaceAll("/tools/watchglass", basePath).replace(":4680", `:${port}`);
  const noUpgrades = site.replace(/proxy_set_header (Upgrade|Connection) .*/g, "");
  const nginx = await teardown.keep(startNginx(transport === "polling" ? noUpgrades : site));
  return { backend, home: nginx.url + basePath };
}

// Both run at once, from the one build.
test.beforeAll(async () => {
  for (const each of cases) sites.set(each.basePath, await startSite(each));
});
test.afterAll(() => teardown.run());

for (const { basePath, transport } of cases) {
  test(`behind nginx at ${basePath}, everything loads and stays live by ${transport}`, async ({
    page,
  }) => {
    const site = sites.get(basePath);
    if (!site) throw new Error("The site did not start");
    const { home, backend } = site;
    const seen = watchTraffic(page);
    const current = page.getByRole("navigation").locator("[aria-current]");

    await test.step("a deep link, and a reload", async () => {
      await open(page, `${home}/upstreams`);
      await page.reload();
      await expect(link(page)).toHaveText("Live");
      await expect(current).toContainText("Upstreams");
      await expect(page.getByRole("heading", { name: "payments" })).toBeVisible();
    });

    await test.step("a live change, moving between views, and a download", async () => {
      const since = await open(page, home);
      await expect(headline(page)).toHaveText(allClear);
      await backend.kill();
      await expect(headline(page)).toContainText("payments");
      await expect(region(page, "Recent changes")).toContainText("is unhealthy");

      await goToView(page, "Timeline");
      await expect(page).toHaveURL(`${home}/timeline`);
      const downloading = page.waitForEvent("download");
      await page.getByRole("button", { name: "Download CSV" }).click();
      expect(readFileSync(await (await downloading).path(), "utf8")).toContain(backend.address);
      await page.goBack();
      await expect(current).toContainText("Overview");
      expect(since.reloads).toBe(0);
    });

    await expect(page.locator("link[rel=icon]")).toHaveAttribute("href", `${basePath}/icon.svg`);
    expect((await page.request.get(`${home}/icon.svg`)).ok()).toBe(true);
    expect(seen.failures).toEqual([]);
    expect(seen.fetched.filter((url) => !url.startsWith(home))).toEqual([]);
    expect(seen.fetched).toContainEqual(expect.stringMatching(/\.woff2/));
    expect({
      polled: seen.fetched.some((url) => url.includes("transport=polling")),
      framed: seen.frames > 0,
    }).toEqual({ polled: transport === "polling", framed: transport !== "polling" });

    expect((await page.request.get(`${home}/nowhere`)).status()).toBe(404);
  });
}
