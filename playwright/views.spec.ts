import { views } from "@/components/data/address/paths";
import { expect, goToView, headline, link, open, strictTest as test } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

let watchglass: Awaited<ReturnType<typeof startWatchglass>>;
test.beforeAll(async () => {
  watchglass = await startWatchglass({ upstreams: [{ id: "pay", nodes: { "127.0.0.1:1": 1 } }] });
});
test.afterAll(() => watchglass.stop());

test("a deep link to any view answers 200, in replay too", async ({ request }) => {
  const at = `at=${new Date().toISOString()}`;
  for (const { path } of Object.values(views)) {
    for (const query of ["", at, "incident=any", `incident=any&${at}`, "incident=any&present=1"]) {
      const address = `${watchglass.url}${path}?${query}`;
      expect.soft((await request.get(address)).status(), address).toBe(200);
    }
  }
});

test("a view whose code never came says so, and the rest of the page goes on", async ({ page }) => {
  const first = await (await page.request.get(watchglass.url)).text();
  const isLater = ({ pathname }: URL) => pathname.endsWith(".js") && !first.includes(pathname);
  await page.route(isLater, (route) => route.abort());
  await open(page, watchglass.url);

  await goToView(page, "Watches");
  await expect(page.getByText("This view could not be loaded")).toBeVisible();
  await expect(link(page)).toHaveText("Live");
  await goToView(page, "Overview");
  await expect(headline(page)).toHaveText("Nothing is being checked.");
  await page.getByRole("button", { name: "What is not checked" }).click();
  await expect(page.getByRole("dialog", { name: "Not checked" })).toContainText(
    "Upstream static/pay",
  );
  await page.keyboard.press("Escape");

  await goToView(page, "Watches");
  await page.getByRole("button", { name: "reload the page" }).waitFor();
  await page.unrouteAll();
  await page.getByRole("button", { name: "reload the page" }).click();
  await expect(page.getByRole("heading", { name: "No watches" })).toBeVisible();
});
