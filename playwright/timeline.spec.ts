import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { parse } from "csv-parse/sync";
import { expectAccessible } from "./expect-accessible";
import { expect, open, region, test } from "./fixtures";

const param = (page: Page, name: string) => new URL(page.url()).searchParams.get(name) ?? "";
const shownMs = (page: Page) => Date.parse(param(page, "to")) - Date.parse(param(page, "from"));
const list = (page: Page) => region(page, "What happened");
const since = (from: number) =>
  `from=${new Date(from).toISOString()}&to=${new Date(from + 300_000).toISOString()}`;

test("a failure appears as it happens, and leaves as Markdown and CSV", async ({
  page,
  estate,
}) => {
  // As over plain http.
  await page.addInitScript(() =>
    Object.defineProperty(navigator, "clipboard", { value: undefined }),
  );
  await open(page, "/timeline?last=1m");
  await page
    .getByRole("button", { name: /^payments/, expanded: false })
    .first()
    .click();
  const lane = page.getByRole("img", { name: estate.fragile.address });
  await expect(lane).toHaveAccessibleName(/Healthy$/);

  await estate.fragile.kill();
  await expect(lane).toHaveAccessibleName(/Unhealthy$/);
  await expect(list(page)).toContainText(`${estate.fragile.address} is unhealthy`);
  await expect(region(page, "Suggested incidents")).toContainText("not over");

  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download CSV" }).click();
  const rows = parse(readFileSync(await (await downloading).path()), { columns: true, bom: true });
  expect(rows).toContainEqual(expect.objectContaining({ kind: "nodes", happened: "is unhealthy" }));

  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  await page.getByRole("button", { name: "Add a note" }).click();
  await page.keyboard.press("Control+v");
  await expect(page.getByRole("textbox", { name: "Note" })).toHaveValue(
    /\| Nodes \| payments .* is unhealthy \|/,
  );

  await expectAccessible(page);
  await page.setViewportSize({ width: 400, height: 800 });
  await expect
    .poll(() => page.locator("#view").evaluate((view) => view.scrollWidth))
    .toBeLessThanOrEqual(400);
});

test("a change opens as its diff, and a resync with what it found", async ({ page, estate }) => {
  const key = "/apisix/routes/timeline";
  await open(page, `/timeline?${since(Date.now())}&q=timeline`);
  await estate.etcd.put(key, JSON.stringify({ uri: "/old", upstream_id: 1 }));
  await estate.etcd.put(key, JSON.stringify({ uri: "/new", upstream_id: 1 }));
  await list(page)
    .getByRole("button", { name: `${key} was modified` })
    .click();
  await expect(list(page).getByRole("deletion")).toHaveText('−uri: "/old"');
  await expect(list(page).getByRole("insertion")).toHaveText('+uri: "/new"');
  await expect(page).toHaveURL(/[?&]at=/);

  await page.getByRole("searchbox").fill("resynced");
  estate.etcdLink.cut();
  await estate.etcd.delete(key);
  await estate.etcd.put("/elsewhere", "1");
  await estate.etcd.compact();
  estate.etcdLink.heal();
  await list(page)
    .getByRole("button", { name: /gw resynced\s*Compacted/ })
    .click();
  await expect(list(page)).toContainText("From revision");
  await expect(list(page).getByRole("figure")).toContainText(`${key}Deleted`);
});

test("the pointer and the keys zoom, pan, brush and seek, all in the address", async ({ page }) => {
  await open(page, "/timeline?last=1m");
  await page.keyboard.press("-");
  await expect.poll(() => shownMs(page)).toBe(120_000);
  const to = Date.parse(param(page, "to"));
  await page.keyboard.press("[");
  await expect.poll(() => Date.parse(param(page, "to"))).toBe(to - 30_000);
  await page.keyboard.press("]");
  await expect.poll(() => Date.parse(param(page, "to"))).toBe(to);

  const { x, width } = await page.locator("[data-plot]").boundingBox();
  // A lane with nothing to press on it. The top one holds whatever notes other tests have left.
  const lane = await region(page, "Lanes")
    .getByRole("img", { name: /^prod:/ })
    .boundingBox();
  const y = lane.y + lane.height / 2;
  await page.mouse.move(x + width / 4, y);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y, { steps: 3 });
  await page.mouse.up();
  await page.getByRole("button", { name: "Zoom to the selection" }).click();
  await expect.poll(() => Math.round(shownMs(page) / 1000)).toBe(30);

  await page.mouse.move(x + width / 2, y);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -200);
  await page.keyboard.up("Control");
  await expect.poll(() => shownMs(page)).toBeLessThan(20_000);

  await page.getByRole("radio", { name: "1m", exact: true }).click();
  await expect(page.getByRole("button", { name: /to now$/ })).toBeVisible();
  await page.getByRole("slider", { name: "Cursor on the timeline" }).press("ArrowLeft");
  await expect(page.locator("[data-cursor]")).toBeVisible();
  await expect.poll(() => Date.parse(param(page, "to")) - Date.parse(param(page, "at"))).toBe(600);
  await page.keyboard.press("i");
  await expect.poll(() => param(page, "select")).toBe(`${param(page, "at")}/${param(page, "to")}`);
});

test("a note stays text, survives a failed save, and can be edited and deleted", async ({
  page,
}) => {
  const text = "<b>jk</b> [rolled] back / **now**";
  await open(page, "/timeline");
  const notes = region(page, "Notes");
  const field = notes.getByRole("textbox", { name: "Note" });
  await page.keyboard.press("n");
  await field.pressSequentially(text);
  await notes.getByRole("textbox", { name: "Your name" }).fill("on call");

  await page.route("**/api/v1/notes", (route) => route.abort(), { times: 1 });
  await notes.getByRole("button", { name: "Save note" }).click();
  await expect(notes.getByRole("alert")).toContainText("It is not known whether that was done.");
  await expect(field).toHaveValue(text);
  await notes.getByRole("button", { name: "Save note" }).click();
  const note = notes.getByRole("listitem").filter({ hasText: text });
  await expect(note).toContainText("on call");
  await expect(region(page, "Lanes").getByRole("button", { name: text })).toBeVisible();

  await note.getByRole("button", { name: "Edit the note" }).click();
  await field.fill(`${text} again`);
  await field.press("Control+Enter");
  await expect(note).toContainText("again");
  await note.getByRole("button", { name: "Delete the note" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(note).toHaveCount(0);

  await open(page, "/timeline");
  await page.keyboard.press("n");
  await expect(notes.getByRole("textbox", { name: "Your name" })).toHaveValue("on call");
});
