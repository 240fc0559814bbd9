import { startFaultProxy } from "@/lab/fault-proxy";
import {
  allClear,
  coloured,
  expect,
  goToView,
  headline,
  link,
  open,
  paymentsDown,
  region,
  test,
} from "./fixtures";

test("when the server goes away the page says so and loses its colour, then catches up", async ({
  page,
  estate,
}) => {
  const since = await open(page, "/");
  await expect(headline(page)).toHaveText(allClear);
  expect(await coloured(page.locator("#view"))).not.toEqual([]);

  await expect
    .poll(() => page.evaluate(() => performance.getEntriesByName("views fetched").length))
    .toBeGreaterThan(0);

  await estate.watchglass.kill();
  await expect(link(page)).toHaveText(/^Reconnecting · [2-9] s old$/);
  await expect(page.getByText("This page is stale.")).toBeVisible();
  await expect(headline(page)).toHaveText("The present state is not known.");
  await expect(page).toHaveTitle(/^Stale/);

  for (const view of ["Upstreams", "Watches", "Clusters", "Overview"]) {
    await goToView(page, view);
    await expect(page).toHaveTitle(`Stale · ${view} · Watchglass`);
    await expect(headline(page)).toHaveText(view === "Overview" ? /not known/ : view);
    expect(await coloured(page.locator("#view"))).toEqual([]);
  }
  await page.goBack();
  await expect(page).toHaveTitle("Stale · Clusters · Watchglass");
  await page.goForward();
  await expect(region(page, "Recent changes")).toContainText("server cannot be reached");

  await estate.fragile.kill();
  await estate.watchglass.start();
  await expect(link(page)).toHaveText("Live");
  await expect(page.getByText("This page is stale.")).toBeHidden();
  await expect(headline(page)).toHaveText(paymentsDown);
  await expect(region(page, "Recent changes")).toContainText("Watchglass missed");
  expect(since.reloads).toBe(0);
});

test("a link that goes silent is noticed, and what happened meanwhile arrives", async ({
  page,
  estate,
}) => {
  const proxy = await startFaultProxy(estate.watchglass.port);
  try {
    const since = await open(page, `http://127.0.0.1:${proxy.port}/watches?watch=gw`);
    // Loading left six idle connections, and each one that goes dark takes a timeout to give up.
    proxy.cut();
    await expect(link(page)).toContainText("Reconnecting");
    proxy.heal();
    await expect(link(page)).toHaveText("Live");
    await expect(page.getByRole("link", { name: "/apisix/routes/1" })).toBeVisible();

    proxy.silence();
    await expect(link(page)).toContainText("Reconnecting");
    const strip = region(page, "Watches").getByRole("img").first();
    const unobservedUntilNow = strip.locator('[title^="Not observed"][style*="right: 0%"]');
    await expect(unobservedUntilNow).toBeAttached();

    await estate.etcd.put("/apisix/routes/silent", JSON.stringify({ uri: "/s", upstream_id: 1 }));
    proxy.heal();
    await expect(link(page)).toHaveText("Live");
    await expect(unobservedUntilNow).not.toBeAttached();
    await expect(page.getByRole("link", { name: "/apisix/routes/silent" })).toBeVisible();
    expect(since.reloads).toBe(0);
  } finally {
    await proxy.stop();
  }
});

test("ages come from the server's clock, however wrong the browser's is", async ({ page }) => {
  await page.clock.setSystemTime(Date.now() + 3 * 3600_000);
  await open(page, "/watches?watch=gw");
  await expect(region(page, "Details")).toContainText(/Last confirmed\d s ago/);
  await expect(region(page, "Details").locator("header")).toContainText("Live");
});

test("a page that cannot reach the stream says so, and starts when it can", async ({ page }) => {
  await page.routeWebSocket(/socket\.io/, (socket) => socket.close());
  await page.route(/socket\.io/, (route) => route.abort());
  await page.goto("/");
  await expect(page.getByText("The live stream cannot be reached")).toBeVisible();
  await expect(link(page)).toHaveText("Connecting");

  // Websockets stay blocked, so this is the fallback to polling.
  await page.unrouteAll();
  await expect(link(page)).toHaveText("Live");
});
