import { once } from "node:events";
import type { Page } from "@playwright/test";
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

const banner = (page: Page) => region(page, "Replay");
const shownTime = (page: Page) => banner(page).locator("time").first();
const now = () => new Date().toISOString();

async function openReplay(page: Page, path: string) {
  await page.goto(path);
  await expect(link(page)).toHaveText("Replay");
}

test("every view is as of the cursor, and nothing later leaks in", async ({ page, estate }) => {
  const key = "/apisix/routes/replayed";
  const put = (uri: string) => estate.etcd.put(key, JSON.stringify({ uri, upstream_id: 1 }));
  await open(page, `/watches?watch=gw&object=${key}`);
  const details = region(page, "Details");
  await put("/before");
  await expect(details).toContainText("/before");
  await goToView(page, "Overview");
  await expect(headline(page)).toHaveText(allClear);
  const at = now();

  await openReplay(page, `/watches?watch=gw&object=${key}&at=${at}`);
  await expect(details).toContainText("/before");
  await put("/after");
  await estate.fragile.kill();
  const live = await page.context().newPage();
  await open(live, "/");
  await expect(headline(live)).toHaveText(paymentsDown);
  await live.close();

  await expect(details).toContainText("Last confirmedon time");
  await expect(details).not.toContainText("/after");
  await expect(details.getByRole("button", { name: /Added|Modified/ })).toHaveText([/Added/]);
  await goToView(page, "Overview");
  await expect(shownTime(page)).toHaveAttribute("datetime", at);
  await expect(headline(page)).toHaveText(allClear);
  const times = region(page, "Recent changes").locator("time");
  await expect(times.first()).toBeVisible();
  expect(Date.parse((await times.first().getAttribute("datetime")) ?? "")).toBeLessThanOrEqual(
    Date.parse(at),
  );

  await page.keyboard.press("ArrowRight");
  await expect(banner(page)).toContainText(`${key} was modified, 0 s ago`);
  await page.keyboard.press("/");
  await page.keyboard.type("l ");
  await page.keyboard.press("ArrowLeft");
  await expect(page.getByRole("searchbox")).toHaveValue("l ");
  await expect(banner(page)).toContainText(`${key} was modified, 0 s ago`);

  await page.getByRole("searchbox").blur();
  await page.keyboard.press("l");
  await expect(link(page)).toHaveText("Live");
  await expect(headline(page)).toHaveText(paymentsDown);
  await page.goBack();
  await expect(banner(page)).toContainText(`${key} was modified, 0 s ago`);
  await estate.etcd.delete(key);
});

test("scrubbing asks for one moment at a time, and playing catches up to live", async ({
  page,
}) => {
  await openReplay(page, `/?at=${now()}`);
  await expect(headline(page)).toBeVisible();
  const entries = await page.evaluate(() => history.length);
  const answering = new AbortController();
  // On a loaded machine a request can time out, and is then made again.
  const asked = new Set<string>();
  await page.route("**/api/v1/page?*", async (route) => {
    asked.add(route.request().url());
    if (!answering.signal.aborted) await once(answering.signal, "abort");
    await route.continue();
  });

  const scrubber = page.getByRole("slider", { name: "Time" });
  const { x = 0, y = 0, width = 0 } = (await scrubber.boundingBox()) ?? {};
  await page.mouse.move(x + width / 2, y + 10);
  await page.mouse.down();
  await page.mouse.move(x, y + 10, { steps: 8 });
  await page.mouse.up();
  expect(asked.size).toBe(1);
  answering.abort();
  const { from } = (await (await page.request.get("/api/v1/extent")).json()) as { from: string };
  await expect(shownTime(page)).toHaveAttribute("datetime", from);
  await expect(page).toHaveURL(({ searchParams }) => searchParams.get("at") === from);
  expect(asked.size).toBe(2);
  expect(await page.evaluate(() => history.length)).toBe(entries);

  await page.getByRole("radio", { name: "60×" }).click();
  await page.getByRole("button", { name: "Play" }).click();
  await expect(link(page)).toHaveText("Live");
  await expect(page).toHaveURL("/");
});

test("a moment in a gap says so, and has no colour", async ({ page, estate }) => {
  await open(page, "/");
  await expect(headline(page)).toHaveText(allClear);
  await estate.watchglass.kill();
  const at = new Date(Date.now() + 1).toISOString();
  await estate.watchglass.start();
  await openReplay(page, `/?at=${at}`);
  await expect(banner(page).getByRole("alert")).toContainText(/in a gap.*it was not running/);
  await expect(headline(page)).toHaveText("The state at this moment is not known.");
  await expect(page.getByText(/^Last known, at/)).toContainText("Everything checked is healthy");
  expect(await coloured(page.locator("#view"))).toEqual([]);
});

test("a moment that cannot be shown shows no other, and has a way out", async ({ page }) => {
  const view = page.locator("#view");
  for (const [query, says] of [
    ["incident=nope", 'There is no incident "nope"'],
    ["at=yesterday", "The address holds no time with a zone"],
    ["at=2001-01-01T00:00:00Z", "This moment is no longer kept"],
  ] as const) {
    await openReplay(page, `/?${query}`);
    await expect(view.getByRole("alert")).toContainText(says);
    await expect(region(page, "Needs attention")).toHaveCount(0);
  }
  await page.getByRole("button", { name: "Go to the oldest moment" }).click();
  await expect(banner(page)).toContainText("Watchglass started");

  await page.route("**/api/v1/page?*", (route) => route.abort());
  await page.getByRole("button", { name: "Next change" }).click();
  await expect(view.getByRole("alert")).toContainText("cannot be reached");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(region(page, "Needs attention")).toBeVisible();
});
