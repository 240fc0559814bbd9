import type { Page } from "@playwright/test";
import { deploymentsIn } from "@/test/deployments";
import { expectAccessible } from "./expect-accessible";
import { expect, test as base, goToView, open, region } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

type Watchglass = Awaited<ReturnType<typeof startWatchglass>>;

/** A Watchglass of its own, which watches the shared API server's Deployments. */
const test = base.extend<{ watchglass: Watchglass }>({
  watchglass: async ({ estate }, use) => {
    const kubeconfig = estate.apiServer.kubeconfig();
    const watch = [{ resource: "deployments.apps" }];
    const watchglass = await startWatchglass({ clusters: [{ name: "prod", kubeconfig, watch }] });
    await use(watchglass);
    await watchglass.stop();
  },
  baseURL: ({ watchglass }, use) => use(watchglass.url),
});

const form = (page: Page) => page.getByRole("form", { name: "Start a wait" });
const waits = (page: Page) => page.getByRole("list", { name: "Waits" }).getByRole("listitem");

async function start(page: Page, goal: string) {
  await form(page).getByLabel("Wait for").fill(goal);
  await form(page).getByRole("button", { name: "Start" }).click();
}

test("a Deployment's wait follows its rollout to the end", async ({ page, context, estate }) => {
  const deployments = await deploymentsIn(estate.apiServer, "shop");
  await deployments.create("web");
  await deployments.setImage("web", "web:2");
  await open(page, "/watches");
  await page.getByRole("link", { name: "shop/web" }).click();

  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await form(page).getByRole("button", { name: "Copy" }).click();
  await expect(form(page).getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    "watchglass wait deployments.apps/web -n shop --for rollout --timeout 10m",
  );

  await form(page).getByRole("button", { name: "Start" }).click();
  await expect(waits(page)).toHaveText(/^Waiting.*generation 2 has not been observed.*in 9 min/);
  await deployments.report("web", 2, 1);
  await expect(waits(page)).toContainText("Last seen: 1 of 2 updated");
  await expectAccessible(page);
  await deployments.report("web", 2, 2);
  await expect(waits(page)).toHaveText(/^Met/);

  await goToView(page, "Overview");
  await region(page, "Recent changes")
    .getByRole("link", { name: /Wait on shop\/web was met/ })
    .click();
  await expect(waits(page)).toHaveText(/^Met.*shop\/web/);
});

test("a wait is refused, cancelled or lost in a crash, and says so", async ({
  page,
  estate,
  watchglass,
}) => {
  await (await deploymentsIn(estate.apiServer, "till")).create("web");
  await page.setViewportSize({ width: 400, height: 900 });
  await open(page, "/watches?watch=prod/deployments.apps&object=till/web");

  await start(page, "jsonpath={.metadata.annotations.note}=x");
  await expect(form(page).getByRole("alert")).toContainText("not a value on the allow-list");
  await start(page, "condition=<b>Ready</b>");
  await expect(waits(page)).toContainText("it has no condition <b>Ready</b>, only Available");
  await page.getByRole("button", { name: /^Cancel the wait/ }).click();
  await expect(waits(page)).toHaveText(/^Cancelled/);

  await start(page, "delete");
  await page.getByRole("tab", { name: "Waits 1" }).click();
  await expectAccessible(page);
  await watchglass.kill();
  await watchglass.start();
  await expect(waits(page)).toHaveText([/^Interrupted/, /^Cancelled/]);
});
