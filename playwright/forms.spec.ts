import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { startBackend } from "@/lab/backend";
import { Teardown } from "@/lab/teardown";
import { isoTime } from "@/lib/model/fields";
import type { Note } from "@/lib/model/note";
import { goToView, open, region, strictTest as test } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

const HOUR = 3_600_000;
const teardown = new Teardown();
let server: Awaited<ReturnType<typeof startWatchglass>>;
let steady: string;

test.beforeAll(async () => {
  steady = (await teardown.keep(startBackend())).address;
  const dead = await startBackend();
  await dead.kill();
  const checks = {
    active: { timeout: 5, healthy: { interval: 1 }, unhealthy: { interval: 1, tcp_failures: 1 } },
  };
  const upstreams = [{ id: "payments", nodes: { [steady]: 1, [dead.address]: 1 }, checks }];
  const hook = await teardown.keep(startBackend());
  const receivers = [{ name: "pager", type: "webhook", url: `http://${hook.address}` }];
  server = await teardown.keep(startWatchglass({ upstreams, alerts: { receivers } }));
});
test.afterAll(() => teardown.run());

async function api<Answer>(route: string, body?: object, method = body ? "POST" : "GET") {
  const answer = await fetch(`${server.url}/api/v1/${route}`, {
    method,
    body: JSON.stringify(body),
  });
  return (await answer.json()) as Answer;
}

const notesSaying = async (text: string) =>
  (await api<{ notes: Note[] }>("notes")).notes.filter((note) => note.text === text);
const visit = (page: Page, path: string) => open(page, server.url + path);
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });
const alert = (page: Page) => page.getByRole("dialog").getByRole("alert");
/** As it is typed with the zone set to UTC. */
const typed = (at: number) => isoTime(at).slice(0, 16);

/** The server does the next such write, and its reply never arrives. */
function loseReply(page: Page, route: string) {
  return page.route(
    `**/api/v1/${route}`,
    (request) => request.fetch().then(() => request.abort()),
    { times: 1 },
  );
}

async function beginNote(page: Page, text: string) {
  await button(page, "Add a note").click();
  await field(page, "Note").fill(text);
  await field(page, "Your name").fill("on call");
}

test("a note outlasts a lost reply and a change of view, and is saved once", async ({ page }) => {
  await visit(page, "/timeline");
  await beginNote(page, "Rolled back");
  await loseReply(page, "notes");
  await button(page, "Save note").click();
  await expect(alert(page)).toContainText("It is not known whether that was done.");

  await goToView(page, "Upstreams");
  await goToView(page, "Timeline");
  await expect(field(page, "Note")).toHaveValue("Rolled back");
  await button(page, "Save note").click();
  await expect(field(page, "Note")).toHaveCount(0);
  expect(await notesSaying("Rolled back")).toHaveLength(1);
});

test("a silence outlasts a stray click, Escape and a lost reply, and is made once", async ({
  page,
}) => {
  await visit(page, "/alerts");
  await button(page, "New silence").click();
  await page.getByLabel("Subject").fill("orders");
  await field(page, "Why").fill("Upgrade");
  await field(page, "Your name").fill("on call");
  await page.mouse.click(5, 500);
  await loseReply(page, "silences");
  await page.getByRole("dialog").getByRole("button", { name: "Silence" }).click();
  await expect(alert(page)).toContainText("It is not known");

  await page.keyboard.press("Escape");
  await button(page, "New silence").click();
  await expect(field(page, "Why")).toHaveValue("Upgrade");
  await field(page, "Why").press("Enter");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  expect(await api("silences")).toMatchObject({ silences: [{ reason: "Upgrade" }] });
});

test("an edit that another has overtaken is refused, and keeps both texts", async ({ page }) => {
  const first = { from: isoTime(Date.now()), text: "The cause is DNS", author: "network" };
  const { id } = await api<Note>("notes", first);
  await visit(page, "/timeline");
  const row = region(page, "Notes").getByRole("listitem").filter({ hasText: "The cause" });
  await row.getByRole("button", { name: "Edit the note" }).click();
  await field(page, "Note").fill("The cause is a deploy");
  await field(page, "Your name").fill("on call");
  await api(`notes/${id}`, { ...first, text: "The cause is not DNS" }, "PUT");

  await button(page, "Save note").click();
  await expect(alert(page)).toContainText("changed by network while you were editing it");
  await expect(alert(page)).toContainText("The cause is not DNS");
  await button(page, "Replace it with mine").click();
  await expect(row).toContainText("network (edited by on call) The cause is a deploy");
});

test("typed times are kept through a change of zone, or refused in words", async ({ page }) => {
  await visit(page, "/timeline");
  await beginNote(page, "Long ago");
  await page.getByLabel(/^At\b/).and(page.locator("input")).fill("2024-03-01T15:30");
  await page.getByRole("radio", { name: "UTC" }).click();
  const at = page.getByLabel("At (UTC)");
  await expect(at).toHaveValue(/^2024-03-01T10:00/);
  await at.fill(typed(Date.now() + HOUR));
  await button(page, "Save note").click();
  await expect(alert(page)).toContainText("is in the future");
  await at.fill("2024-03-01T10:00");
  await button(page, "Save note").click();
  await expect(region(page, "Notes").getByRole("listitem")).toContainText(["Long ago"]);
  expect(await notesSaying("Long ago")).toMatchObject([{ from: "2024-03-01T10:00:00.000Z" }]);

  const from = typed(Date.now() - HOUR);
  await page.getByTitle("Type a range").click();
  await page.getByLabel("From (UTC)").fill(from);
  await page.getByLabel("To (UTC)").fill(typed(Date.now() + HOUR));
  await expect(page.getByText("The end is in the future, so it will end now.")).toBeVisible();
  await button(page, "Show").click();
  await expect(page).toHaveURL((url) => url.searchParams.get("from") === `${from}:00.000Z`);
});

test("Back keeps the theme and the zone", async ({ page }) => {
  await visit(page, "/upstreams");
  await goToView(page, "Alerts");
  await page.getByRole("radio", { name: "UTC" }).click();
  await page.getByRole("radio", { name: /dark/i }).click();
  await page.goBack();
  await expect(page.getByRole("heading", { name: "payments" })).toBeVisible();
  await expect(page.getByRole("radio", { name: "UTC" })).toBeChecked();
  await expect(page).toHaveURL(`${server.url}/upstreams?theme=dark&tz=utc`);
});

test("a suggested incident is exported with its title, and saved once by a double click", async ({
  page,
}) => {
  await visit(page, "/timeline?tz=utc");
  const suggestion = region(page, "Suggested incidents");
  const downloading = page.waitForEvent("download");
  await suggestion.getByRole("button", { name: "Export" }).click();
  const file = gunzipSync(readFileSync(await (await downloading).path())).toString();
  await suggestion.getByRole("button", { name: "Save as incident" }).click();
  expect(file).toContain(`"title":${JSON.stringify(await field(page, "Title").inputValue())}`);

  await field(page, "Title").fill("Payments night");
  await page.mouse.click(5, 500);
  await suggestion.getByRole("button", { name: "Save as incident" }).click();
  await button(page, "Save").dblclick();
  await expect(page).toHaveURL(/incident=saved-/);
  const { incidents } = await api<{ incidents: { origin: string }[] }>("incidents");
  expect(incidents.filter(({ origin }) => origin === "saved")).toMatchObject([
    { title: "Payments night" },
  ]);

  await beginNote(page, "Before it");
  await page.getByLabel("At (UTC)").fill(typed(Date.now() - HOUR));
  await button(page, "Save note").click();
  await expect(alert(page)).toContainText("is outside this incident");
});

test("a long note leaves a slide's verdict on the screen", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  const { from, to } = await api<{ from: string; to: string }>("extent");
  await api("notes", { from: to, text: "A long story. ".repeat(280), author: "on call" });
  const { id } = await api<{ id: string }>("incidents/save", { title: "Long", from, to });
  await page.goto(`${server.url}/incidents?incident=${id}&present=99`);
  await expect(region(page, "Step")).toContainText("A long story.");
  const verdict = region(page, "At this moment").getByText(/is down in .*payments\.$/);
  await expect(verdict).toBeInViewport({ ratio: 1 });
});

test("an older recording's banner names an upstream that was deleted", async ({ page }) => {
  const route = "incidents/lab-forgotten-node/events?type=upstream.removed&limit=1";
  const { events } = await api<{ events: [{ at: string }] }>(route);
  await page.goto(`${server.url}/?incident=lab-forgotten-node&at=${events[0].at}`);
  await expect(page.getByText(/Lab coupons.*was removed/).first()).toBeVisible();
  await expect(page.getByText(/upstreams\/lab-coupons.*was removed/)).toHaveCount(0);
});

test("with the server gone, a steady node is not said to have gone unprobed", async ({ page }) => {
  await visit(page, "/upstreams");
  // The other node's details fetch the code, and leave this one's results unfollowed.
  await page.getByText("Unhealthy", { exact: true }).click();
  await expect(region(page, "Details")).toContainText("Last result");
  await server.kill();
  await page.getByText(steady).first().click();
  await expect(region(page, "Details")).toContainText(steady);
  await expect(region(page, "Details")).toContainText(/Last result\s*on time until/);
});
