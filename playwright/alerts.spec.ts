import { startBackend } from "@/lab/backend";
import { Teardown } from "@/lab/teardown";
import { expect, headline, open, region, strictTest as test } from "./fixtures";
import { seriousFindings } from "./serious-findings";
import { startWatchglass } from "./start-watchglass";

const teardown = new Teardown();
test.afterEach(() => teardown.run());

test("an alert fires, is silenced from its row, and links to its moment", async ({ page }) => {
  test.slow();
  const [up, down, hook] = [
    await teardown.keep(startBackend()),
    await teardown.keep(startBackend()),
    await teardown.keep(startBackend({ status: 503 })),
  ];
  const active = { timeout: 10, healthy: { interval: 0.2 }, unhealthy: { interval: 0.2 } };
  const receivers = [{ name: "pager", type: "webhook", url: `http://${hook.address}` }];
  const { url } = await teardown.keep(
    startWatchglass({
      upstreams: [{ id: "pay", nodes: { [up.address]: 1, [down.address]: 1 }, checks: { active } }],
      alerts: { fireAfter: 0, groupWait: 0, receivers },
    }),
  );
  await open(page, `${url}/alerts`);
  await expect(headline(page)).toHaveText("No alert is firing");

  await down.kill();
  await expect(region(page, "Firing")).toContainText(`Node down${down.address} in static/pay`);
  await expect(region(page, "Receivers")).toContainText("It answered HTTP 503");
  expect(await seriousFindings(page)).toEqual([]);

  await page.getByRole("button", { name: "Send a test to pager" }).click();
  await expect(region(page, "Receivers")).toContainText("The test failed: it answered HTTP 503");

  await page.getByRole("button", { name: "New silence" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel(/^Subject/).fill("static/pa");
  await expect(dialog).toContainText("This matches nothing");
  await dialog.getByLabel(/^Subject/).fill(up.address);
  await expect(dialog).toContainText(`It matches ${up.address} in static/pay.`);
  await dialog.getByLabel("From").selectOption("A later time");
  await dialog
    .getByLabel("Maintenance starts")
    .fill(new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 16));
  await dialog.getByLabel("Why").fill("kernel");
  await dialog.getByLabel("Your name").fill("on call");
  await page.keyboard.press("Enter");
  await expect(region(page, "Silences")).toContainText("Planned from");
  await page.getByRole("button", { name: "End", exact: true }).click();
  await page.getByRole("button", { name: "End the silence" }).click();
  await expect(region(page, "Silences")).toContainText("None is in force");

  await page.getByRole("button", { name: /^Silence Node down/ }).click();
  await page.getByLabel("Why").fill("<b>rebuild</b>");
  await page.getByLabel("Your name").fill("on call");
  expect(await seriousFindings(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await expect(headline(page)).toHaveText("No alert is firing, 1 silenced");
  await expect(region(page, "Silences")).toContainText("on call: <b>rebuild</b>");
  await expect(region(page, "Receivers")).toContainText("Nothing is waiting to be sent");
  await expect(page.getByText("being retried")).toBeHidden();

  await page.getByRole("button", { name: "End", exact: true }).click();
  await page.getByRole("button", { name: "End the silence" }).click();
  await expect(region(page, "Silences")).toContainText("None is in force");
  await expect(region(page, "Silences").getByText("Ended by on call")).toHaveCount(2);

  await region(page, "Firing")
    .getByRole("link", { name: /^Since/ })
    .click();
  await expect(page).toHaveURL(/\/timeline\?at=/);
  await page.getByRole("navigation").getByRole("link", { name: "Alerts" }).click();
  await expect(page.getByText("This view shows the present")).toBeVisible();
  await expect(headline(page)).toHaveText("1 alert is firing");
});

test("alerts that follow from another are shown as held back", async ({ page }) => {
  const hook = await teardown.keep(startBackend());
  const backends = await Promise.all([1, 2].map(() => teardown.keep(startBackend())));
  const active = { timeout: 10, healthy: { interval: 0.2 }, unhealthy: { interval: 0.2 } };
  const receiver = { type: "webhook", url: `http://${hook.address}` };
  const { url } = await teardown.keep(
    startWatchglass({
      upstreams: backends.map(({ address }, index) => ({
        id: `shop-${index}`,
        nodes: { [address]: 1 },
        checks: { active },
      })),
      alerts: {
        fireAfter: "3s",
        groupWait: "1s",
        receivers: [
          { name: "chat", ...receiver },
          { name: "pager", ...receiver, kinds: ["upstream_down"] },
        ],
      },
    }),
  );
  await open(page, `${url}/alerts`);
  await Promise.all(backends.map((backend) => backend.kill()));

  await expect(headline(page)).toHaveText("3 alerts are firing, 2 held back");
  const why = "Held back from chat: “No node reachable” for All nodes is sent instead.";
  await expect(region(page, "Held back")).toContainText(`in static/shop-0`);
  await expect(region(page, "Held back")).toContainText(why);
  await expect(region(page, "Firing")).toContainText(`No healthy nodestatic/shop-0`);
  await expect(region(page, "Firing")).toContainText(why);
  await expect(region(page, "Firing")).toContainText("It explains:");
  expect(await seriousFindings(page)).toEqual([]);
});
