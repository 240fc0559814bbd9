import {
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { startBackend } from "@/lab/backend";
import { freePort } from "@/lab/free-port";
import { processControls } from "@/lab/process";
import { scratchDir } from "@/server/util/folders";
import { goToView, open, strictTest as test } from "./fixtures";
import { checkout, installTarball, OTHER_ENGINE_IO } from "./install-tarball";
import { watchTraffic } from "./watch-traffic";

let project: ReturnType<typeof scratchDir>;
let tarball: string;
let asInstalled: string[];
const packages = (...path: string[]) => join(project.path, "node_modules", ...path);

function filesUnder(dir: string) {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  return names.map((name) => ({ name, stats: lstatSync(join(dir, name)) }));
}

const changeTimes = () =>
  filesUnder(packages()).map(({ name, stats }) => `${name} ${stats.ctimeMs}`);

test.describe.configure({ mode: "serial" });
test.beforeAll(async () => {
  test.setTimeout(240_000);
  project = scratchDir("package");
  tarball = await installTarball(project.path);
  asInstalled = changeTimes();
});
test.afterAll(() => project.remove());

/** Runs the installed command during `use`. It must then leave nothing behind but its history. */
async function running(command: string[], basePath: string, use: (url: string) => Promise<void>) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}${basePath}`;
  const tmp = mkdtempSync(join(project.path, "tmp-"));
  const flags = ["--port", port, "--base-path", `${basePath}/`, "--data-dir", `${tmp}-data`];
  const { controls, terminate } = processControls(() => ({
    binary: "env",
    args: [`TMPDIR=${tmp}`, packages(".bin/watchglass"), ...command, ...flags],
    isReady: async () => (await fetch(`${url}/readyz`)).ok,
  }));
  await controls.start();
  try {
    await use(url);
  } finally {
    await terminate();
  }
  expect(readdirSync(tmp)).toEqual([]);
  expect(changeTimes()).toEqual(asInstalled);
}

test("the package is small, brings no development tools, and does not say where it was built", () => {
  expect(lstatSync(tarball).size).toBeLessThan(3 * 2 ** 20);
  const tools = ["typescript", "esbuild", "tailwindcss", "recharts", "vitest"];
  expect(tools.filter((name) => existsSync(packages(name)))).toEqual([]);

  const files = filesUnder(packages("watchglass")).filter(({ stats }) => stats.isFile());
  const telling = files.filter(({ name }) => {
    const text = readFileSync(packages("watchglass", name), "utf8");
    return text.includes(`"${checkout}"`) || text.includes(`"${checkout}/`);
  });
  expect(telling.map(({ name }) => name)).toEqual([]);
});

test("it gets the versions that were tested, even in a project that has others", () => {
  const read = (file: string) => JSON.parse(readFileSync(file, "utf8"));
  const tested = read(join(checkout, "package-lock.json")).packages;
  expect(read(packages("engine.io/package.json")).version).toBe(OTHER_ENGINE_IO);
  for (const name of Object.keys(tested[""].dependencies)) {
    const nearest = [packages("watchglass/node_modules", name), packages(name)].find(existsSync);
    const { version } = read(join(nearest, "package.json"));
    expect(version, name).toBe(tested[`node_modules/${name}`].version);
  }
});

test("the installed `serve` shows its pages and the lab's recordings", async ({ page }) => {
  await running(["serve"], "", async (url) => {
    const seen = watchTraffic(page);
    await open(page, url);
    await goToView(page, "Incidents");
    const { incidents } = await (await page.request.get(`${url}/api/v1/incidents`)).json();
    expect(incidents).toHaveLength(readdirSync(join(checkout, "recordings")).length);
    for (const { title } of incidents) await expect(page.getByRole("main")).toContainText(title);
    expect(seen.failures).toEqual([]);
    await page.close();
  });
});

test("the installed server probes in its thread, and the installed agent for its site", async ({
  request,
}) => {
  const backend = await startBackend();
  const token = "a-token-for-this-test-only";
  const upstream = { nodes: { [backend.address]: 1 }, checks: { active: { timeout: 10 } } };
  const upstreams = [
    { id: "near", ...upstream },
    { id: "far", site: "eu", ...upstream },
  ];
  const config = join(project.path, "sites.yaml");
  writeFileSync(config, JSON.stringify({ sites: [{ name: "eu", token }], upstreams }));

  await running(["serve", "--config", config], "", async (url) => {
    async function statuses() {
      const { nodes } = await (await request.get(`${url}/api/v1/state`)).json();
      return nodes.map(({ status, stale }) => (stale ? "stale" : status));
    }
    const args = ["agent", "--server", url, "--site", "eu"];
    const agent = processControls(() => ({
      binary: "env",
      args: [`WATCHGLASS_AGENT_TOKEN=${token}`, packages(".bin/watchglass"), ...args],
      isReady: async () => true,
    }));
    await agent.controls.start();
    await expect.poll(statuses).toEqual(["healthy", "healthy"]).finally(agent.terminate);
  }).finally(() => backend.stop());
});

test("the installed `demo` runs under a base path, and loads the Lab when asked", async ({
  page,
}) => {
  await running(["demo"], "/a/demo", async (url) => {
    const seen = watchTraffic(page);
    await open(page, url);
    const lazyChunk = page.waitForResponse(`${url}/_next/static/chunks/*.js`);
    await goToView(page, "Lab");
    await lazyChunk;
    await expect(page.getByRole("list", { name: "Scenarios" })).toBeVisible();
    expect(seen.failures).toEqual([]);
    await page.close();
  });
});
