import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { startApiServer } from "@/lab/api-server";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { Teardown } from "@/lab/teardown";
import { startWatchglass } from "./start-watchglass";

export { expect };

export const views = [
  "/",
  "/upstreams",
  "/watches",
  "/clusters",
  "/timeline",
  "/incidents",
  "/alerts",
  "/report",
];

export function upstream(name: string, addresses: string[]) {
  return JSON.stringify({
    name,
    nodes: Object.fromEntries(addresses.map((address) => [address, 1])),
    checks: {
      active: { timeout: 5, healthy: { interval: 1 }, unhealthy: { interval: 1, tcp_failures: 2 } },
    },
  });
}

/** A real etcd behind a fault proxy, a real API server, two backends, and Watchglass on them. */
async function startEstate(teardown: Teardown) {
  const etcd = await teardown.keep(startEtcd());
  const etcdLink = await teardown.keep(startFaultProxy(etcd.port));
  const steady = await teardown.keep(startBackend());
  const fragile = await teardown.keep(startBackend());
  // An etcd of its own, so that compacting the gateway's leaves it alone.
  const store = await teardown.keep(startEtcd());
  const apiServer = await teardown.keep(startApiServer({ etcd: store, shutdownDelaySeconds: 8 }));

  await etcd.put("/apisix/upstreams/1", upstream("payments", [steady.address, fragile.address]));
  await etcd.put("/apisix/routes/1", JSON.stringify({ uri: "/pay", upstream_id: 1 }));
  const watchglass = await teardown.keep(
    startWatchglass({
      etcd: [{ name: "gw", endpoints: [`127.0.0.1:${etcdLink.port}`] }],
      clusters: [
        {
          name: "prod",
          kubeconfig: apiServer.kubeconfig(),
          probe: { interval: "500ms", failureThreshold: "4s", successThreshold: "500ms" },
          watch: [{ resource: "nodes" }],
        },
      ],
    }),
  );
  const fragileNode = `gw/upstreams/1@${fragile.address}`;
  return { etcd, etcdLink, apiServer, steady, fragile, fragileNode, watchglass };
}

type Estate = Awaited<ReturnType<typeof startEstate>>;

const VIOLATION = "CSP violation:";

/** Fails on an uncaught error, and on a breach of the CSP in any tab or frame. */
export const strictTest = base.extend<{ violations: string[] }>({
  violations: async ({ context }, use) => {
    const violations: string[] = [];
    context.on("console", (message) => {
      if (message.text().startsWith(VIOLATION)) violations.push(message.text());
    });
    // The browser logs nothing itself for a refusal that a script catches.
    await context.addInitScript((lead) => {
      document.addEventListener("securitypolicyviolation", (event) => {
        const { effectiveDirective, blockedURI, sourceFile, lineNumber } = event;
        console.error(
          `${lead} ${effectiveDirective}, ${blockedURI} at ${sourceFile}:${lineNumber}`,
        );
      });
    }, VIOLATION);
    await use(violations);
  },

  page: async ({ page, violations }, use) => {
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await use(page);
    expect([...errors, ...violations]).toEqual([]);
  },
});

export const test = strictTest.extend<{ estate: Estate }, { sharedEstate: Estate }>({
  sharedEstate: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to find dependencies.
    async ({}, use) => {
      const teardown = new Teardown();
      try {
        await use(await startEstate(teardown));
      } finally {
        await teardown.run();
      }
    },
    { scope: "worker", timeout: 120_000 },
  ],

  /** Each test finds everything running, whatever the one before it broke. */
  estate: async ({ sharedEstate: estate }, use) => {
    estate.etcdLink.heal();
    await estate.fragile.revive();
    await estate.apiServer.start();
    await estate.watchglass.start();
    await use(estate);
  },

  baseURL: ({ estate }, use) => use(estate.watchglass.url),
});

export const allClear = /^Everything checked is healthy: /;
export const paymentsDown = /^127\.0\.0\.1:\d+ is down in payments\.$/;

export const link = (page: Page) => page.getByRole("status", { name: "Link to the server" });
export const headline = (page: Page) => page.getByRole("heading", { level: 1 });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export function goToView(page: Page, name: string) {
  return page.getByRole("navigation").getByRole("link", { name }).click();
}

/** Opens a page and waits until it is live. The result counts the loads that follow. */
export async function open(page: Page, path: string) {
  await page.goto(path);
  await expect(link(page)).toHaveText("Live");
  await expect(page.getByRole("status", { name: /^Loading/ })).toHaveCount(0);
  const since = { reloads: 0 };
  page.on("load", () => since.reloads++);
  return since;
}

/** The elements that are drawn in any colour but grey. */
export function coloured(within: Locator) {
  return within.evaluate((view) => {
    const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    if (!pixel) throw new Error("There is no canvas to resolve colours with");
    const isColour = (css: string) => {
      pixel.fillStyle = "#fff";
      pixel.fillRect(0, 0, 1, 1);
      pixel.fillStyle = css;
      pixel.fillRect(0, 0, 1, 1);
      const rgb = [...pixel.getImageData(0, 0, 1, 1).data].slice(0, 3);
      return Math.max(...rgb) - Math.min(...rgb) > 16;
    };
    return [...view.querySelectorAll("*")]
      .filter((element) => {
        const { color, backgroundColor, fill, stroke } = getComputedStyle(element);
        return [color, backgroundColor, fill, stroke].some(isColour);
      })
      .map((element) => element.outerHTML.slice(0, 120));
  });
}
