import { expect } from "@playwright/test";
import type { LabScenario } from "@/lib/protocol/lab";
import { expectAccessible } from "./expect-accessible";
import { coloured, goToView, link, open, region } from "./fixtures";
import {
  answers,
  button,
  lane,
  pick,
  runQuickly,
  runStatus,
  test,
  untilDone,
} from "./lab-fixtures";
import { seriousFindings } from "./serious-findings";
import { startWatchglass } from "./start-watchglass";

test.describe.configure({ timeout: 180_000 });

test("a gateway that drops its checkers serves 502s after a resync, one that reconciles serves none, and the run is saved with its narration", async ({
  page,
  demo,
}) => {
  await runQuickly(page, "The forgotten node");
  await untilDone(page);

  await expect(region(page, "Naive beside ours")).toContainText("a model of APISIX up to 3.6");
  await expect(answers(page, "got a 502")).toHaveText([
    /^[1-9]\d* of \d+ requests/,
    /^0 of \d+ requests$/,
  ]);
  await expect(answers(page, "forgot a dead node")).toHaveText(["Yes", "No"]);
  await expect(answers(page, "deleted upstream")).toHaveText([
    /^[1-9]\d* from the leaky gateway$/,
    "0 from the reconciling gateway, 0 from Watchglass",
  ]);
  await expect(page.getByRole("figure", { name: "Naive: Requests" })).toContainText(/502: [1-9]/);
  await expect(page.getByRole("figure", { name: "Ours: Requests" })).toContainText("502: 0");
  await expect(lane(page, "gateway")).toHaveAccessibleName(/resyncs: 1$/);
  await expect(lane(page, "Lab orders")).toBeInViewport();
  expect(await seriousFindings(page)).toEqual([]);
  await demo.isAsFound();

  const { steps } = await demo.call<LabScenario>("GET", "lab/scenarios/forgotten-node");
  await region(page, "Steps").getByRole("button", { name: "Cut the watch" }).click();
  await expect(region(page, "Steps")).toContainText("A gateway serves from its last config");
  await button(page, "Save as incident").click();
  await page.getByRole("link", { name: "Open incident" }).click();
  for (const { doing, why } of steps) {
    await expect(region(page, "Notes")).toContainText(doing);
    await expect(region(page, "Notes")).toContainText(why);
  }

  await goToView(page, "Lab");
  await expect(button(page, "Run again")).toBeDisabled();
  expect(await coloured(region(page, "Naive beside ours"))).toEqual([]);
  await page.getByRole("link", { name: "Go back to live" }).click();
  await expect(button(page, "Run again")).toBeEnabled();
  expect(await coloured(region(page, "Naive beside ours"))).not.toEqual([]);
});

test("a naive client polls, hangs, lags and hides a 403 where ours does not, in a run that is paused and resumed", async ({
  page,
  demo,
}) => {
  await demo.call("PUT", "lab/background", { on: true });
  await runQuickly(page, "The silent watch");
  await expect(runStatus(page)).toHaveText("Running");
  await button(page, "Pause").press("Enter");
  await expect(runStatus(page)).toHaveText("Paused");
  const pausedAt = await page.locator("[aria-current=step]").getByRole("button").innerText();

  await pick(page, "Faults by hand");
  await expect(page.getByRole("switch")).toContainText("Paused while a scenario runs");
  await button(page, "Compact").click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText(
    'The scenario "silent-watch" is running: let it end, or stop it.',
  );
  await page.getByRole("switch").click();
  await expect(page.getByRole("switch")).not.toBeChecked();

  await pick(page, "The silent watch");
  await page.getByRole("link", { name: "See it in Watches" }).click();
  const bar = region(page, "Lab run");
  await expect(bar).toContainText(`Paused${pausedAt.replace(/\s+/, " of 6: ")}`);
  await bar.getByRole("button", { name: "Resume" }).click();
  await bar.getByRole("link", { name: "Back to the lab" }).click();
  await untilDone(page);

  await expect(answers(page, "How many requests")).toHaveText([
    /^[\d,]{2,} GETs and 0 watches$/,
    /^[01] GETs? and 1 watch$/,
  ]);
  await expect(answers(page, "did the wait end")).toHaveText([/timed out$/, /as deleted$/]);
  const [naive, ours] = (await answers(page, "after a clean end").allInnerTexts()).map(
    (text) => parseFloat(text) * (text.endsWith("ms") ? 1 : 1000),
  );
  expect(naive).toBeGreaterThanOrEqual(1000);
  expect(ours).toBeLessThan(Number(naive));
  await expect(answers(page, "403s")).toHaveText([/^0 of [1-9]/, /^[1-9]\d* of/]);
  await expect(lane(page, "Waits")).toBeInViewport();
  await expect(lane(page, "prod-us-reader/.*").last()).toHaveAccessibleName(/Failed/);
  await demo.isAsFound();

  // The run's watch is gone by now, so the link has to lead to the step's moment.
  await region(page, "Steps").getByRole("button", { name: "Revoke their access" }).click();
  await page.getByRole("link", { name: "See it in Watches" }).click();
  await expect(page.getByRole("main")).toContainText(/HTTP 403.*forbidden/);
});

test("a checker that reads only the status goes offline in a rolling restart, and ours only in a real outage", async ({
  page,
  demo,
}) => {
  await runQuickly(page, "False offline");
  await untilDone(page);

  await expect(answers(page, "offline in the restart")).toHaveText([/^[1-9] times?, for/, "Never"]);
  await expect(answers(page, "succeeded while it said so")).toHaveText([
    /^[1-9]\d* of \d+ requests$/,
    "It never said so",
  ]);
  await expect(answers(page, "How many drains")).toHaveText(["0 of 2 drains", "2 of 2 drains"]);
  await expect(answers(page, "the real outage")).toHaveText([/^After/, /^After/]);
  await expect(answers(page, "failing checks")).toHaveText([/^None/, /etcd/]);
  await expect(page.getByRole("figure", { name: "Real requests" })).toContainText(/Failed: [1-9]/);
  await expect(lane(page, "prod-eu")).toBeInViewport();
  await demo.isAsFound();
});

test("/readyz passes over a full etcd, which Watchglass warns of and then names", async ({
  page,
  demo,
}) => {
  await runQuickly(page, "Full etcd");
  await untilDone(page);

  await expect(answers(page, "Was there a warning")).toHaveText(["No", /^Yes, /]);
  await expect(answers(page, "show an outage")).toHaveText([/^0 of \d\d/, /^\d\d+ of \d\d/]);
  await expect(answers(page, "as the cause")).toHaveText([/^Nothing/, /eu-etcd is out of space$/]);
  await demo.isAsFound();
});

test("a cluster's picture shows the member of its etcd that is down", async ({ page, demo }) => {
  await open(page, "/clusters?cluster=prod-eu");
  const members = region(page, "etcd").getByRole("listitem");
  await expect(members).toHaveText([/etcd-aUp/, /etcd-bUp/, /etcd-cUp/]);
  await expect(region(page, "API servers").getByRole("listitem")).toHaveText([/Ready/, /Ready/]);

  await demo.call("POST", "lab/faults", { target: "etcd-prod-eu-etcd-b", action: "drain" });
  await expect(members).toHaveText([/etcd-aUp/, /etcd-bDown/, /etcd-cUp/]);
  await expect(region(page, "Details")).toContainText("etcd member etcd-b of eu-etcd is down");
  await expectAccessible(page);
  await region(page, "etcd").getByRole("link", { name: "eu-etcd" }).click();
  await expect(region(page, "Details")).toContainText(
    "2 of 3 members are up, and no more can fail",
  );

  await demo.call("DELETE", "lab/faults");
  await demo.isAsFound();
});

test("the usual checks pass while a cut-off gateway fails every request, and Watchglass names what it lacks", async ({
  page,
  demo,
}) => {
  await runQuickly(page, "The stale gateway");
  await untilDone(page);

  await expect(answers(page, "notice the outage")).toHaveText([
    /^0 of [1-9]\d* rounds failed, while [1-9]\d* requests got a 502$/,
    /s after the change$/,
  ]);
  await expect(answers(page, "Which changes")).toHaveText([
    /^None/,
    /routes\/lab-checkout \(modified\)/,
  ]);
  await expect(answers(page, "blame the connected")).toHaveText(["No", "No"]);
  await expect(page.getByRole("figure", { name: "to the connected gateway" })).toContainText(
    "502: 0",
  );
  await demo.isAsFound();

  await region(page, "Steps").getByRole("button", { name: "What it lacks" }).click();
  await page.getByRole("link", { name: "See it in Upstreams" }).click();
  const gateways = page.getByRole("list", { name: "Gateways" });
  const rowOf = (hasText: string) => gateways.getByRole("listitem").filter({ hasText });
  await expect(rowOf("cut-off-gateway")).toContainText(/Stale config.*routes\/lab-checkout/);
  await expect(rowOf("connected-gateway")).toContainText("In sync");
  expect(await seriousFindings(page)).toEqual([]);
});

test("a node that is killed by hand is found by the ordinary probes, and nothing can be done over a dead link", async ({
  page,
  demo,
}) => {
  await page.setViewportSize({ width: 400, height: 800 });
  await open(page, "/lab?scenario=faults&theme=dark");
  const node = page.getByRole("listitem", { name: "checkout" }).first();
  await node.getByRole("button", { name: "Kill" }).press("Enter");

  await expect(page.getByRole("status", { name: "Broken now" })).toHaveText(
    /checkout .*\(killed\)/,
  );
  await expect(node.getByRole("button", { name: "Kill" })).toBeDisabled();
  await expect(lane(page, "Checkout")).toHaveAccessibleName(/Unhealthy$/);
  await expect(page.getByRole("navigation").getByRole("link", { name: "Lab" })).toBeInViewport({
    ratio: 1,
  });
  expect(await seriousFindings(page)).toEqual([]);

  await button(page, "Heal everything").click();
  await expect(node).toContainText("Running");
  await demo.isAsFound();

  await page.context().setOffline(true);
  await expect(link(page)).not.toHaveText("Live");
  await expect(page.locator("#view").getByRole("button", { disabled: false })).toHaveCount(0);
});

test("outside the demo the lab is not offered, and its address says why", async ({ page }) => {
  const plain = await startWatchglass({});
  try {
    await open(page, `${plain.url}/lab`);
    await expect(page.getByRole("main")).toContainText("The lab exists only under watchglass demo");
    await expect(page.getByRole("navigation").getByRole("link", { name: "Lab" })).toHaveCount(0);
  } finally {
    await plain.stop();
  }
});
