import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { parse } from "yaml";
import { findBinary } from "@/lab/binaries";
import { freePort } from "@/lab/free-port";
import { Teardown } from "@/lab/teardown";
import { CLIENT, startProvider } from "@/test/start-provider";
import { expect, headline, link, region, strictTest as test } from "./fixtures";
import { seriousFindings } from "./serious-findings";
import { startNginx } from "./start-nginx";
import { startOauth2Proxy } from "./start-oauth2-proxy";
import { startWatchglass } from "./start-watchglass";

const read = (path: string) => readFileSync(join(import.meta.dirname, "..", path), "utf8");
const upstreams = ["shop", "workshop"].map((team) => ({
  id: team,
  nodes: { "127.0.0.1:1": 1 },
  labels: { team },
}));

let teardown: Teardown;
test.beforeEach(() => void (teardown = new Teardown()));
test.afterEach(() => teardown.run());

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const follow = (page: Page, name: string) => page.getByRole("link", { name, exact: true }).click();
const alert = (page: Page) => page.getByRole("main").getByRole("alert");

async function logIn(page: Page, login: string) {
  await page.getByLabel("Login").fill(login);
  await button(page, "Continue").click();
}

async function writeNote(page: Page) {
  await button(page, "Add a note").click();
  await page.getByRole("textbox", { name: "Note" }).fill("Rolled back");
  await button(page, "Save note").click();
  return region(page, "Notes").getByRole("listitem");
}

function nginxBefore(port: number, basePath: string) {
  const site = read("deploy/nginx.conf").replace(
    "location /tools/watchglass",
    `location ${basePath}`,
  );
  return teardown.keep(startNginx(site.replace(":4680", `:${port}`)));
}

test("OpenID Connect signs in under a path prefix, and each failure is named", async ({
  page,
  context,
}) => {
  test.slow();
  const basePath = "/tools/watchglass";
  const provider = await teardown.keep(startProvider());
  const { port } = await teardown.keep(
    startWatchglass({
      server: { basePath, frameAncestors: ["self"] },
      auth: {
        ...{ mode: "oidc", issuer: provider.issuer, ...CLIENT },
        ...{ editorGroups: ["sre"], viewerGroups: ["staff"] },
      },
      upstreams,
    }),
  );
  const home = (await nginxBefore(port, basePath)).url + basePath;
  const callback = `${home}/sign-in/callback`;
  provider.register([callback]);
  const deepLink = `${home}/timeline?tz=utc#view`;

  await test.step("a provider that is down", async () => {
    await provider.stop();
    expect((await page.goto(deepLink))?.status()).toBe(401);
    // Only the page's script knows the fragment.
    await expect(page.getByRole("link", { name: "Sign in" })).toHaveAttribute("href", /%23view$/);
    await follow(page, "Sign in");
    await expect(alert(page)).toContainText(/The identity provider at .* cannot be reached/);
    expect(await seriousFindings(page)).toEqual([]);
    await provider.revive();
  });

  await test.step("a user in no group", async () => {
    await follow(page, "Try again");
    await logIn(page, "sales");
    await expect(alert(page)).toContainText("Sales is in none of the groups");
  });

  await test.step("another account reaches the page that was asked for, and signs its note", async () => {
    await follow(page, "Use another account");
    await page.getByLabel("Login").waitFor();
    const attempt = (await context.cookies()).filter(({ name }) => name.includes("attempt"));
    const returning = page.waitForRequest((request) => request.url().startsWith(callback));
    await logIn(page, "on-call");
    const returned = (await returning).url();
    await expect(link(page)).toHaveText("Live");
    await expect(page).toHaveURL(deepLink);
    await expect(await writeNote(page)).toContainText("On-call 当番 Rolled back");

    const tab = await context.newPage();
    await context.addCookies(attempt);
    await test.step("a wrong state", async () => {
      expect((await tab.goto(returned.replace("state=", "state=x")))?.status()).toBe(400);
      await expect(alert(tab)).toContainText("not begun in this browser");
    });
    await test.step("a reused code", async () => {
      expect((await tab.goto(returned))?.status()).toBe(400);
      await expect(alert(tab)).toContainText("refused the code");
    });
    await tab.close();
  });

  await test.step("a dialog that outlasts its sign-in keeps its words, and offers the way in", async () => {
    await button(page, "Save as incident").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Title").fill("The rollback");
    await expect(await page.request.delete(`${home}/api/v1/session`)).toBeOK();
    await expect(page.locator('[aria-label="Link to the server"]')).toContainText("Signed out");
    await dialog.getByRole("button", { name: /^Save/ }).click();
    const opening = context.waitForEvent("page");
    await dialog.getByRole("link", { name: "Sign in" }).click();
    const tab = await opening;
    await follow(tab, "Sign in");
    // A reused code has cost the user their grant at the provider.
    await logIn(tab, "on-call");
    await expect(headline(tab)).toHaveText("You are signed in");
    await tab.close();
    await expect(dialog.getByLabel("Title")).toHaveValue("The rollback");
    const saving = page.waitForResponse("**/incidents/save");
    await dialog.getByRole("button", { name: /^Save/ }).click();
    expect((await saving).ok()).toBe(true);
  });

  await test.step("signing out, and in again from a frame", async () => {
    await page.goto(home);
    await button(page, "Account").click();
    await button(page, "Sign out").click();
    await expect(headline(page)).toHaveText("Sign in to Watchglass");

    const body = `<iframe width="400" src="${home}/embed/upstreams?labels=team%3Dshop"></iframe>`;
    await page.route("**/portal", (route) => route.fulfill({ contentType: "text/html", body }));
    await page.goto(new URL("/portal", home).href);
    const frame = page.frameLocator("iframe");
    const opening = context.waitForEvent("page");
    await frame.getByRole("link", { name: "Sign in" }).click();
    await follow(await opening, "Sign in");
    await page.bringToFront();
    await expect(frame.getByRole("listitem")).toHaveText([/ static\/shop/]);
  });
});

test("the oauth2-proxy and nginx examples let no client name itself, and a card needs only its token", async ({
  page,
  request,
  browser,
}) => {
  const isInstalled = findBinary("oauth2-proxy", process.env) !== undefined;
  test.skip(!isInstalled && !process.env.CI, "oauth2-proxy can be had only from conda-forge");

  const [, section = ""] = read("docs/reference/embedding.md").split("## oauth2-proxy");
  const [, toml = "", , yaml = ""] = section.split(/```\w*\n/);
  const url = `http://127.0.0.1:${await freePort()}`;
  const example = parse(yaml.replace("https://watchglass.example.com", url)) as object;
  const { port } = await teardown.keep(startWatchglass({ ...example, upstreams }));
  const provider = await teardown.keep(startProvider());
  provider.register([`${url}/oauth2/callback`]);
  await teardown.keep(startOauth2Proxy(toml.replace(":4680", `:${port}`), url, provider.issuer));

  await test.step("a client's own identity headers get through neither", async () => {
    const headers = { "x-forwarded-email": "root@example.com", "x-forwarded-groups": "sre" };
    const statusAt = async (origin: string) =>
      (await request.get(`${origin}/api/v1/session`, { headers })).status();
    expect(await statusAt(`http://127.0.0.1:${port}`)).toBe(200);
    expect(await statusAt(url)).toBe(401);
    expect(await statusAt((await nginxBefore(port, "/")).url)).toBe(401);
  });

  await test.step("a user signs in, and is an editor by group", async () => {
    await page.goto(`${url}/timeline`);
    await logIn(page, "on-call");
    await expect(link(page)).toHaveText("Live");
    await expect(await writeNote(page)).toContainText("on-call@example.com Rolled back");
  });

  await test.step("a card is live for a browser with no cookie", async () => {
    const card = { view: "timeline", labels: { team: "shop" } };
    const data = { label: "Portal", card, lifetime: "1h" };
    const minted = await page.request.post(`${url}/api/v1/embed-tokens`, { data });
    const { token } = (await minted.json()) as { token: string };
    const stranger = await browser.newPage();
    await stranger.goto(`${url}/embed/timeline?token=${token}`);
    await expect(link(stranger)).toHaveText("Live");
    await expect(region(stranger, "State")).toContainText("shop");
    await expect(stranger.getByRole("main")).not.toContainText("workshop");
    await expect(stranger.getByRole("link", { name: "Open in Watchglass" })).toHaveAttribute(
      "href",
      "/timeline?labels=team%3Dshop",
    );
    await stranger.close();
  });
});
