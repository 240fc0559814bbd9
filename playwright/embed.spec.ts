import { createServer } from "node:http";
import { test as base, expect, type Page } from "@playwright/test";
import { embedCode } from "@/components/views/embed/embed-code";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { listenOnFreePort } from "@/lab/free-port";
import { Teardown } from "@/lab/teardown";
import { cardViews, type CardView } from "@/lib/model/card";
import { coloured, open, upstream } from "./fixtures";
import { seriousFindings } from "./serious-findings";
import { startWatchglass } from "./start-watchglass";

const token = "a-token-that-nobody-would-guess";

/** A page on localhost, which to a browser is another site than Watchglass's 127.0.0.1. */
async function startPortal() {
  let html = "";
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(`<!doctype html>${html}`),
  );
  const origin = `http://localhost:${await listenOnFreePort(server)}`;
  return {
    origin,
    show(page: Page, codes: string[]) {
      html = codes.join("\n");
      return page.goto(origin);
    },
    stop: () => Promise.resolve(server.close().closeAllConnections()),
  };
}

async function startSite(teardown: Teardown) {
  const [portal, stranger] = [
    await teardown.keep(startPortal()),
    await teardown.keep(startPortal()),
  ];
  const etcd = await teardown.keep(startEtcd());
  const backend = await teardown.keep(startBackend());
  await etcd.put("/apisix/upstreams/1", upstream("shop", [backend.address]));
  await etcd.put("/apisix/upstreams/2", upstream("hidden", [backend.address]));
  await etcd.put("/apisix/routes/1", JSON.stringify({ uri: "/", upstream_id: 1 }));
  await etcd.put("/keys/consumers/web", JSON.stringify({ username: "web" }));
  const endpoints = [etcd.url];
  const { url } = await teardown.keep(
    startWatchglass({
      server: { basePath: "/tools/watchglass", frameAncestors: [portal.origin] },
      auth: { mode: "token", token },
      etcd: [
        { name: "hidden-gw", endpoints },
        { name: "shop-keys", endpoints, prefix: "/keys/" },
      ],
      clusters: ["shop-eu", "hidden"].map((name) => ({ name, kubeconfig: "absent.kubeconfig" })),
    }),
  );
  return { portal, stranger, etcd, backend, url };
}

const test = base.extend<object, { site: Awaited<ReturnType<typeof startSite>> }>({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to find dependencies.
    async ({}, use) => {
      const teardown = new Teardown();
      await startSite(teardown)
        .then(use)
        .finally(() => teardown.run());
    },
    { scope: "worker", timeout: 60_000 },
  ],
});

test.beforeEach(async ({ page, context, site }) => {
  const devtools = await context.newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.setCookieControls", { enableThirdPartyCookieRestriction: true });
  await expect(await page.request.post(`${site.url}/api/v1/session`, { data: { token } })).toBeOK();
});

const frameOf = (page: Page, title: string) => page.getByTitle(title, { exact: true });
const freshness = '[aria-label="Link to the server"]';

function complaintsOf(page: Page): string[] {
  const complaints: string[] = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy|postMessage/.test(message.text())) complaints.push(message.text());
  });
  return complaints;
}

test("the five cards are live, filtered and fitted in a narrow portal that gets no cookies", async ({
  page,
  site: { url, portal, etcd, backend },
}) => {
  const addresses = {} as Record<CardView, string>;
  for (const view of cardViews) {
    const data = { label: view, card: { view, q: "shop" }, lifetime: "1h" };
    const minted = await page.request.post(`${url}/api/v1/embed-tokens`, { data });
    addresses[view] =
      `${url}/embed/${view}?token=${((await minted.json()) as { token: string }).token}`;
  }
  // The sign-in's own cookie is SameSite=Lax. This one would reach a frame, were it not blocked.
  await page.goto(`${url}/livez`);
  await page.evaluate(() => (document.cookie = "probe=1; Path=/; SameSite=None; Secure"));
  expect(await page.evaluate(() => document.cookie)).toBe("probe=1");

  const complaints = complaintsOf(page);
  await page.setViewportSize({ width: 336, height: 2400 });
  await portal.show(
    page,
    cardViews.map((view) => embedCode(addresses[view], view)),
  );
  const cardOf = (view: CardView) => frameOf(page, view).contentFrame().getByRole("main");
  async function fittedHeight(view: CardView) {
    const heightOf = () =>
      cardOf(view).evaluate((main) => Math.ceil(main.getBoundingClientRect().height));
    await expect
      .poll(
        async () => Number(await frameOf(page, view).getAttribute("height")) - (await heightOf()),
      )
      .toBe(0);
    return heightOf();
  }

  const shown = {
    overview: "shop-eu",
    upstreams: backend.address,
    watches: "shop-keys",
    clusters: "shop-eu",
    timeline: "shop-keys",
  };
  for (const view of cardViews) {
    const card = cardOf(view);
    await expect(card.locator(freshness)).toHaveText("Live");
    await expect(card).toContainText(shown[view]);
    await expect(card).not.toContainText(/hidden|absent/);
    await fittedHeight(view);
    expect(
      await card.evaluate(() => [document.cookie, document.documentElement.scrollWidth]),
    ).toEqual(["", 320]);
    const out = card.getByRole("link", { name: "Open in Watchglass" });
    await expect(out).toHaveAttribute("href", /^\/tools\/watchglass\/\w*\?q=shop$/);
    await expect(out).toHaveAttribute("target", "_blank");
  }

  const short = await fittedHeight("upstreams");
  const nodes = Object.fromEntries(
    Array.from({ length: 2000 }, (_, index) => [`127.0.0.1:${index + 1}`, 1]),
  );
  await etcd.put("/apisix/upstreams/3", JSON.stringify({ name: "shop-unprobed", nodes }));
  backend.status = 503;
  await expect(cardOf("upstreams")).toContainText(/and 1,995 more/);
  await expect(cardOf("upstreams").getByRole("listitem").first()).toContainText(/HTTP 503/);
  await expect(cardOf("timeline").getByRole("img", { name: /^shop: .*healthy$/ })).toBeVisible();
  const tall = await fittedHeight("upstreams");
  expect(tall).toBeGreaterThan(short + 100);
  expect(tall).toBeLessThan(520);
  await etcd.delete("/apisix/upstreams/3");
  await expect(cardOf("upstreams").getByRole("listitem")).toHaveCount(1);
  expect(await fittedHeight("upstreams")).toBeLessThan(tall - 100);

  for (const [view, theme] of [
    ["overview", "light"],
    ["upstreams", "dark"],
    ["timeline", "light"],
  ] as const) {
    await open(page, `${addresses[view]}&theme=${theme}`);
    expect(await seriousFindings(page)).toEqual([]);
  }
  expect(complaints).toEqual([]);
});

test("code copied from a view shows its card, until its token is revoked", async ({
  page,
  context,
  site: { url, portal },
}) => {
  const complaints = complaintsOf(page);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, `${url}/watches?q=shop&theme=dark`);
  await page.getByRole("button", { name: "Copy embed code" }).click();
  const dialog = page.getByRole("dialog", { name: "Embed this view" });
  await dialog.getByLabel("Label", { exact: true }).fill("Team page");
  await dialog.getByLabel("Lifetime").selectOption("1 day");
  await dialog.getByRole("button", { name: "Mint token" }).click();
  await expect(dialog.getByRole("listitem").filter({ hasText: "Team page" })).toContainText(
    "Watches “shop”",
  );
  await dialog.getByLabel("Exact labels").fill("team");
  await expect(dialog.getByRole("region", { name: "Code" })).toContainText("cannot be read");
  await dialog.getByLabel("Exact labels").fill("team=pay");
  await expect(dialog).toContainText("labels=team%3Dpay");
  await expect(dialog).toContainText("has no token. The one that you minted is only for “shop”");
  await dialog.getByRole("button", { name: "Go back to that" }).click();
  await dialog.getByRole("button", { name: "Copy", exact: true }).click();
  const code = await page.evaluate(() => navigator.clipboard.readText());
  expect(code).toContain(
    `src="${url}/embed/watches?q=shop&amp;range=15m&amp;theme=dark&amp;token=`,
  );
  expect(await seriousFindings(page)).toEqual([]);

  const host = await context.newPage();
  await portal.show(host, [code]);
  const card = frameOf(host, "Watchglass: Watches").contentFrame();
  const state = card.getByRole("region", { name: "State" });
  await expect(state).toContainText("shop-keys");
  expect(await coloured(state)).not.toEqual([]);

  await dialog.getByRole("button", { name: "Revoke Team page" }).dblclick();
  expect(await (await page.request.get(`${url}/api/v1/embed-tokens`)).text()).toContain(
    "Team page",
  );
  await dialog.getByRole("button", { name: "Really revoke Team page" }).click();
  await expect(dialog).not.toContainText(/Team page|token=/);
  await expect(card.locator(freshness)).toContainText("Stale");
  await expect(card.getByRole("alert").first()).toContainText("revoked or has expired");
  await expect(state).toContainText("shop-keys");
  await expect.poll(() => coloured(state)).toEqual([]);
  expect(complaints).toEqual([]);
});

test("without a token a frame offers to sign in outside it, and an unlisted origin gets no frame", async ({
  page,
  site: { url, portal, stranger },
}) => {
  const address = `${url}/embed/upstreams?q=shop`;
  await open(page, address);
  await expect(page.getByRole("listitem")).toHaveCount(1);

  await portal.show(page, [embedCode(address, "card")]);
  const card = frameOf(page, "card").contentFrame();
  await expect(card.getByRole("link", { name: /Sign in/ })).toHaveAttribute("target", "_blank");

  const refusal = page.waitForEvent("console", (message) =>
    message.text().includes("frame-ancestors"),
  );
  await stranger.show(page, [embedCode(address, "card")]);
  await refusal;
  await expect(card.getByRole("link", { name: /Sign in/ })).toHaveCount(0);
});
