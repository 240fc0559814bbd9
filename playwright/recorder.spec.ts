import { mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Page } from "@playwright/test";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { expectAccessible } from "./expect-accessible";
import {
  allClear,
  expect,
  goToView,
  headline,
  link,
  open,
  paymentsDown,
  region,
  test as base,
} from "./fixtures";
import { startWatchglass } from "./start-watchglass";

const title = '<img src=x onerror="throw 1"> payments **down**';
const note = "<script>throw 2</script> Paged: one node refuses connections";

type Options = Parameters<typeof startWatchglass>[1];

/** `another` starts a Watchglass that watches nothing, and gives its address. */
const test = base.extend<{ another: (options?: Options) => Promise<string> }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to find dependencies.
  another: async ({}, use) => {
    const stops: (() => Promise<void>)[] = [];
    await use(async (options) => {
      const { url, stop } = await startWatchglass({}, options);
      stops.push(stop);
      return url;
    });
    for (const stop of stops) await stop();
  },
});

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** Drags a file in from outside the browser, as a file manager does. */
async function drop(page: Page, file: string) {
  const browser = await page.context().newCDPSession(page);
  const drag = { x: 700, y: 700, data: { items: [], files: [file], dragOperationsMask: 1 } };
  await browser.send("Input.dispatchDragEvent", { type: "dragEnter", ...drag });
  await browser.send("Input.dispatchDragEvent", { type: "dragOver", ...drag });
  await expect(page.getByText("Drop the file to import it")).toBeVisible();
  await browser.send("Input.dispatchDragEvent", { type: "drop", ...drag });
  await expect(page.getByText("Drop the file to import it")).toBeHidden();
}

async function addNote(page: Page, text: string) {
  await button(page, "Add a note").click();
  await page.getByRole("textbox", { name: "Note" }).fill(text);
  await page.getByRole("textbox", { name: "Your name" }).fill("on call");
  await button(page, "Save note").click();
  await expect(region(page, "Notes").getByRole("listitem").getByText(text)).toBeVisible();
}

test("a failure is found, annotated, taken to another server and presented", async ({
  page,
  estate,
  another,
}, info) => {
  test.slow();
  const file = info.outputPath("payments.watchglass");
  const standing = region(page, "At this moment");
  const failure = region(page, "What happened").getByRole("button", { name: /is unhealthy/ });
  const step = region(page, "Step");

  const failedAfterMs =
    await test.step("cause a failure, and find it on the timeline", async () => {
      await open(page, "/");
      await expect(headline(page)).toHaveText(allClear);
      const from = new Date().toISOString();
      await estate.fragile.kill();
      await expect(headline(page)).toHaveText(paymentsDown);
      await estate.fragile.revive();
      await expect(headline(page)).toHaveText(allClear);

      await open(page, `/timeline?from=${from}&to=${new Date().toISOString()}`);
      await failure.click();
      await expect(link(page)).toHaveText("Replay");
      await expect(region(page, "Replay")).toContainText(`${estate.fragile.address} is unhealthy`);
      return Date.parse(new URL(page.url()).searchParams.get("at") ?? "") - Date.parse(from);
    });

  await test.step("save the range, which can be presented with no notes", async () => {
    await region(page, "Lanes").getByRole("button", { name: "Save as incident" }).click();
    await page.getByRole("textbox", { name: "Title" }).fill(title);
    await button(page, "Save").click();
    await expect(region(page, "Details").getByRole("heading", { name: title })).toBeVisible();
    await button(page, "Present").click();
    await expect(step).toContainText("As it stood at the start");
    await expect(standing).toContainText("Everything checked is healthy");
    await page.keyboard.press("ArrowRight");
    await expect(step).toContainText(`payments ${estate.fragile.address} is`);
    await button(page, "Leave").click();
  });

  await test.step("add a note on the timeline", async () => {
    await goToView(page, "Timeline");
    await failure.click();
    await addNote(page, note);
    await expectAccessible(page);
    await goToView(page, "Incidents");
  });

  await test.step("play it to its end, scrub, and export it", async () => {
    await page.getByRole("radio", { name: "60×" }).click();
    await button(page, "Play from the start").click();
    const scrubber = page.getByRole("slider", { name: "Time" });
    await expect(scrubber).toHaveValue((await scrubber.getAttribute("max")) ?? "");
    await expect(button(page, "Play")).toBeVisible();

    await scrubber.fill(String(failedAfterMs));
    await expect(headline(page)).toHaveText(paymentsDown);
    await scrubber.press("Home");
    await expect(headline(page)).toHaveText(allClear);
    await goToView(page, "Incidents");
    await scrubber.press("End");
    await addNote(page, "It is back");
    await expectAccessible(page);
    const download = page.waitForEvent("download");
    await button(page, "Export").click();
    await (await download).saveAs(file);
  });

  await test.step("delete it, after being asked", async () => {
    await button(page, "Delete").click();
    await expect(page.getByRole("alertdialog")).toContainText(title);
    await page.getByRole("alertdialog").getByRole("button", { name: "Delete" }).click();
    await expect(page.getByText("No incidents yet")).toBeVisible();
    await expect(link(page)).toHaveText("Live");
  });

  await test.step("import it into a fresh server", async () => {
    await open(page, `${await another()}/incidents`);
    await drop(page, file);
    await expect(region(page, "Replay")).toContainText(title);
    await expect(region(page, "Notes")).toContainText(note);
    await expect(button(page, "Add a note")).toHaveCount(0);
  });

  await test.step("present it", async () => {
    const isFullScreen = () => page.evaluate(() => document.fullscreenElement !== null);
    await button(page, "Present").click();
    await expect.poll(isFullScreen).toBe(true);
    await expect(headline(page)).toHaveText(title);
    await expect(step).toContainText(`${note}on call`);
    await expect(standing).toContainText("is down in payments.");
    await expect(standing).toContainText("connection refused");
    await expectAccessible(page);
    await page.keyboard.press("PageDown");
    await expect(step).toContainText("It is back");
    await expect(standing).toContainText("Everything checked is healthy");
    await page.keyboard.press("Escape");
    await expect(region(page, "Details")).toBeVisible();
    await expect.poll(isFullScreen).toBe(false);
  });

  await test.step("present it from a link, with full screen refused and no socket", async () => {
    const offline = await page.context().newPage();
    await offline.routeWebSocket(/socket\.io/, (socket) => socket.close());
    await offline.route(/socket\.io/, (route) => route.abort());
    await offline.addInitScript(() => {
      Element.prototype.requestFullscreen = () => Promise.reject(new TypeError("refused"));
    });
    await offline.goto(`${page.url()}&present=2`);
    await expect(region(offline, "Step")).toContainText("It is back");
    await offline.keyboard.press("ArrowLeft");
    await expect(region(offline, "At this moment")).toContainText("is down in payments.");
    await offline.close();
  });

  await test.step("show it with `watchglass open`", async () => {
    await page.goto(await another({ open: file }));
    await expect(region(page, "Replay")).toContainText(title);
    await expect(headline(page)).toHaveText(allClear);
    await page.keyboard.press("l");
    await expect(link(page)).toHaveText("Replay");
    await goToView(page, "Watches");
    await expect(page.getByRole("link", { name: "/apisix/routes/1" })).toBeVisible();
    for (const view of ["Timeline", "Incidents"]) {
      await goToView(page, view);
      await expect(region(page, "Notes")).toContainText(note);
      const writes = /to live|Import|Delete|Save|Add a note|Edit/;
      await expect(page.getByRole("button", { name: writes })).toHaveCount(0);
    }
  });
});

test("a bad file is refused plainly, and changes nothing", async ({ page }, info) => {
  await open(page, "/incidents");
  await expect(page.getByText("No incidents yet")).toBeVisible();
  const listed = async (): Promise<unknown> => (await page.request.get("/api/v1/incidents")).json();
  const before = await listed();
  const range = { from: "2001-01-01T00:00:00Z", to: new Date().toISOString() };
  const whole = await (await page.request.get("/api/v1/export", { params: range })).body();
  const files = [
    ["notes.txt", "just some text", /not a Watchglass incident/],
    ["cut.watchglass", whole.subarray(0, whole.length / 2), /cut short|truncated/],
    ["huge.watchglass", "", /at most 64 MiB/],
  ] as const;

  for (const [name, content, why] of files) {
    const file = info.outputPath(name);
    writeFileSync(file, content);
    if (content === "") truncateSync(file, INCIDENT_LIMITS.compressedBytes + 1);
    const chooser = page.waitForEvent("filechooser");
    await button(page, "Import a file").click();
    await (await chooser).setFiles(file);
    const refusal = page.getByRole("alert").filter({ hasText: `${name} was not imported.` });
    await expect(refusal).toContainText(why);
    rmSync(file);
  }
  await expectAccessible(page);
  expect(await listed()).toEqual(before);
});

test("a data folder that cannot be written, and a corrupt database, each get a banner", async ({
  page,
  another,
}, info) => {
  // Permissions do not stop root, but a file where the folder should be does.
  const dataDir = info.outputPath("data");
  writeFileSync(dataDir, "");
  await open(page, await another({ dataDir }));
  const stopped = page.getByRole("alert").filter({ hasText: "Recording has stopped." });
  await expect(stopped).toContainText(dataDir);
  rmSync(dataDir);
  await expect(stopped).toBeHidden();

  const database = info.outputPath("corrupt", "history.db");
  mkdirSync(dirname(database), { recursive: true });
  writeFileSync(database, "not a database, but long enough to be taken for one");
  await open(page, await another({ dataDir: dirname(database) }));
  const moved = page.getByRole("alert").filter({ hasText: "was corrupt" }).locator("code");
  expect(readFileSync(await moved.innerText(), "utf8")).toContain("not a database");
});
