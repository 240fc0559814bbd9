import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { Teardown } from "@/lab/teardown";
import { LIMITS } from "@/server/api/access/limits";
import { expect, goToView, headline, link, open, region, strictTest as test } from "./fixtures";
import { seriousFindings } from "./serious-findings";
import { startIdentityProxy } from "./start-identity-proxy";
import { startWatchglass } from "./start-watchglass";

const token = "a-token-that-nobody-would-guess";
const upstreams = [{ id: "payments", nodes: { "127.0.0.1:1": 1 } }];

let teardown: Teardown;
test.beforeEach(() => void (teardown = new Teardown()));
test.afterEach(() => teardown.run());

const serve = (auth: object, server = {}) =>
  teardown.keep(startWatchglass({ auth, server, upstreams }));
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const alert = (page: Page) => page.getByRole("main").getByRole("alert");

async function signIn(page: Page, secret = token) {
  await expect(button(page, "Sign in")).toBeEnabled();
  await page.getByLabel("Token").fill(secret);
  await page.keyboard.press("Enter");
}

test("a deep link survives signing in, and the page outlasts its sign-in", async ({ page }) => {
  const { url } = await serve(
    { mode: "token", token, sessionLifetime: "12s" },
    { basePath: "/wg" },
  );
  const deepLink = `${url}/upstreams?q=pay&tz=utc#view`;
  expect((await page.goto(deepLink))?.status()).toBe(401);
  await signIn(page);
  await expect(link(page)).toHaveText("Live");
  await expect(page).toHaveURL(deepLink);

  await expect(alert(page)).toContainText("You are signed out. This page is stale");
  await expect(page.locator("[data-stale]")).toContainText("payments");
  await expect(link(page)).toHaveText(/^Signed out · \d+ s old$/);

  const opening = page.context().waitForEvent("page");
  await alert(page).getByRole("link", { name: "Sign in" }).click();
  const tab = await opening;
  await signIn(tab);
  await expect(link(page)).toHaveText("Live");
  await expect(alert(page)).toHaveCount(0);
  await expect(headline(tab)).toHaveText("You are signed in");
});

test("a page that is signed out before it is live offers the way in, in replay too", async ({
  page,
  context,
}) => {
  const { url } = await serve({ mode: "token", token });
  await page.goto(url);
  await signIn(page);
  await expect(link(page)).toHaveText("Live");
  // Back leads to a moment of the past.
  await page.evaluate(() => {
    history.replaceState(null, "", `?at=${new Date().toISOString()}`);
    history.pushState(null, "", "/");
  });

  // The page is served, and the cookie is gone by the time that its scripts run.
  await page.route(`${url}/`, async (route) => {
    const response = await route.fetch();
    await context.clearCookies();
    await route.fulfill({ response });
  });
  await page.reload();
  await expect(link(page)).toHaveText("Signed out");
  await expect(page.locator("#view").getByRole("link", { name: "Sign in" })).toBeVisible();
  await expect(page.getByText("cannot be reached")).toHaveCount(0);

  await page.goBack();
  await expect(link(page)).toContainText("Replay");
  await expect(alert(page).first()).toContainText("You are signed out.");
});

test("the sign-in page says what is wrong", async ({ page, request, violations }) => {
  const server = { frameAncestors: ["self"], publicUrl: "https://ops.example" };
  const { url, file } = await serve({ mode: "token", token }, server);

  await test.step("before its script has come, the token stays out of the URL", async () => {
    await page.route("**/_next/static/**/*.js", (route) => route.abort());
    await page.goto(url);
    await page.getByLabel("Token").fill(token);
    const loaded = page.waitForEvent("load");
    await page.locator("form").evaluate((form: HTMLFormElement) => form.submit());
    await loaded;
    await expect(page).toHaveURL(url);
    await page.unrouteAll();
  });

  await test.step("a client cannot put words on it", async () => {
    const headers = { "x-watchglass-refusal": '{"mode":"proxy","detail":"call this number"}' };
    const html = await (await request.get(`${url}/sign-in`, { headers })).text();
    expect(html).toContain('type="password"');
    expect(html).not.toContain("this number");
  });

  await test.step("a dead embed token gets no form", async () => {
    await page.goto(`${url}/embed/overview?token=wge_dead`);
    await expect(page.getByRole("main")).toContainText("unknown, revoked or expired");
    await expect(page.getByRole("link", { name: "Sign in" })).toHaveAttribute("href", "/sign-in");
  });

  await test.step("in a frame there is only a link that leads out of it", async () => {
    const body = '<iframe width="320" src="/embed/overview"></iframe>';
    await page.route("**/portal", (route) => route.fulfill({ contentType: "text/html", body }));
    await page.goto(`${url}/portal`);
    const frame = page.frameLocator("iframe");
    await expect(frame.getByRole("link", { name: "Sign in" })).toHaveAttribute("target", "_blank");
    await expect(frame.locator("input")).toHaveCount(0);
    // While anything is routed, the browser has no cache.
    await page.unrouteAll();
  });

  await test.step("a wrong token, the right one, and signing out", async () => {
    await page.goto(url);
    await signIn(page, "wrong");
    await expect(alert(page)).toContainText("The token is wrong.");
    expect(await seriousFindings(page)).toEqual([]);
    await signIn(page);
    await expect(link(page)).toHaveText("Live");
    await button(page, "Account").click();
    await button(page, "Sign out").click();
    await expect(headline(page)).toHaveText("Sign in to Watchglass");
  });

  await test.step("embed code has the public address, whichever was used", async () => {
    await signIn(page);
    await button(page, "Copy embed code").click();
    await expect(region(page, "Code")).toContainText('src="https://ops.example/embed/overview?');
    await page.keyboard.press("Escape");
  });

  await test.step("a sign-out that cannot be written says so", async () => {
    const signIns = join(file, "../data/sign-ins.json");
    rmSync(signIns);
    mkdirSync(signIns);
    await button(page, "Account").click();
    await button(page, "Sign out").click();
    await expect(alert(page)).toContainText("the server could not write that down");
    await page.goto(url);
  });

  await test.step("too many wrong tokens", async () => {
    for (let index = 0; index < LIMITS.attempts; index++) {
      await request.post(`${url}/api/v1/session`, { data: { token: "wrong" } });
    }
    await signIn(page);
    await expect(alert(page)).toContainText(/Too many wrong tokens.*try again in \d+ s/);
  });

  await test.step("the CSP is in force, and these tests would see a breach", async () => {
    expect(violations).toEqual([]);
    await page.evaluate(() => document.body.setAttribute("style", "color: red"));
    await expect.poll(() => violations).toEqual([expect.stringContaining("style-src-attr")]);
    violations.pop();
  });
});

test("behind a proxy, a user's groups decide what is offered", async ({ page }) => {
  const { port, url: direct } = await serve({
    mode: "proxy",
    trustedProxies: ["127.0.0.1"],
    editorGroups: ["sre"],
    viewerGroups: ["staff"],
    sessionLifetime: "1s",
  });
  const { url, signedIn } = await teardown.keep(startIdentityProxy(port));
  const writes = page.getByRole("button", { name: /Add a note|Edit|Delete|Save as|Import/ });

  await test.step("whoever is not let in is told why", async () => {
    await page.goto(direct);
    await expect(page.getByRole("main")).toContainText("The proxy named no user");
    signedIn.user = { name: "営業", groups: "sales" };
    expect((await page.goto(url))?.status()).toBe(403);
    await expect(page.getByRole("main")).toContainText("営業 is in none of the groups");
  });

  await test.step("an editor's note is signed for them, and no renewal shows", async () => {
    signedIn.user = { name: "on-call", groups: "sre" };
    await open(page, `${url}/timeline`);
    await button(page, "Add a note").click();
    const seen = await page.evaluateHandle(() => {
      const seen = { flicker: false };
      new MutationObserver(() => {
        const [stale, form] = ["[data-stale]", "textarea"].map((one) =>
          document.querySelector(one),
        );
        seen.flicker ||= stale !== null || form === null;
      }).observe(document.body, { subtree: true, childList: true, attributes: true });
      return seen;
    });
    await page.getByRole("textbox", { name: "Note" }).fill("Rolled back");
    await expect(page.getByLabel("Your name")).toHaveCount(0);
    await page.waitForEvent("websocket");
    await page.waitForEvent("websocket");
    expect(await seen.jsonValue()).toEqual({ flicker: false });
    await button(page, "Save note").click();
    await expect(region(page, "Notes").getByRole("listitem")).toContainText("on-call Rolled back");
  });

  await test.step("the proxy's redirect means signed out, and the controls stay", async () => {
    signedIn.user = undefined;
    await expect(alert(page).first()).toContainText("You are signed out.");
    await expect(button(page, "Add a note")).toBeVisible();
  });

  await test.step("a viewer reads, and is offered no way to write", async () => {
    signedIn.user = { name: "support", groups: "staff" };
    await button(page, "Account").click();
    await expect(page.getByRole("dialog", { name: "Account" })).toHaveText(/^supportViewer.*\.$/);
    await expect(region(page, "Notes")).toContainText("Rolled back");
    await expect(writes).toHaveCount(0);
    await goToView(page, "Incidents");
    await expect(page.getByText("An editor can save one")).toBeVisible();
    await expect(writes).toHaveCount(0);
  });
});
