import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { processesWith } from "@/test/processes";
import { scratchForTest } from "@/test/scratch-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "../backend";
import { findOnPath, hasControllers, requireBinary } from "../binaries";
import { freePort, listenOnFreePort } from "../free-port";
import * as envtest from "../install/envtest";
import { runDemo } from "./run-demo";
import { fakeSecret } from "./shop";

/** Every process of this demo names `tmp` in its command line. */
function launch(port) {
  const tmp = scratchForTest();
  vi.stubEnv("TMPDIR", tmp);
  const stop = new AbortController();
  const logged = [];
  const ended = runDemo({
    host: "127.0.0.1",
    port,
    dataDir: undefined,
    log: pino({}, { write: (line) => logged.push(JSON.parse(line).msg) }),
    signal: stop.signal,
    pages: (_request, response) => response.end(),
  });
  onTestFinished(async () => {
    stop.abort();
    await Promise.allSettled([ended]);
    vi.unstubAllEnvs();
  });
  return {
    ended,
    logged,
    stop: () => (stop.abort(), ended),
    processes: () => processesWith(`${tmp}/`),
    leftovers: () => [...processesWith(`${tmp}/`), ...readdirSync(tmp)],
  };
}

function client(port) {
  const get = async (path) => (await fetch(`http://127.0.0.1:${port}/api/v1/${path}`)).json();
  const events = [];
  return {
    state: () => get("state"),
    async events() {
      const page = await get(`events?after=${events.at(-1)?.seq ?? 0}&limit=1000`);
      events.push(...page.events);
      return events;
    },
  };
}

const distinct = (values) => [...new Set(values)].sort();
const health = ({ watches, nodes, clusters }) => ({
  watches: distinct(watches.map((watch) => watch.status)),
  nodes: distinct(nodes.map((node) => node.status)),
  clusters: clusters.map((cluster) => `${cluster.observed} ${cluster.ready}`),
});
const allWell = {
  watches: ["live"],
  nodes: ["healthy", "unchecked"],
  clusters: ["ready True", "ready True"],
};

test("the demo shows a failing node, a resync and a drain in its first minute, heals, and leaves nothing", async () => {
  const port = await freePort();
  const demo = launch(port);
  const api = client(port);
  const patiently = { timeout: 90_000, interval: 250 };
  await expect.poll(async () => health(await api.state()), patiently).toEqual(allWell);
  expect(demo.processes().map(({ command }) => command)).toContainEqual(
    expect.stringContaining("kube-apiserver"),
  );

  const seen = (fields) =>
    expect.poll(api.events, patiently).toContainEqual(expect.objectContaining(fields));
  await seen({ type: "node.status", to: "unhealthy" });
  await seen({ type: "watch.resynced", cause: "compacted", added: 1, deleted: 1 });
  await seen({ type: "cluster.observed", observed: "draining", failedChecks: ["shutdown"] });
  await seen({ type: "cluster.observed", observed: "unreachable" });
  await expect.poll(async () => health(await api.state()), patiently).toEqual(allWell);

  const events = await api.events();
  const ofType = (type) => events.filter((event) => event.type === type);
  const drain = events.find((event) => event.observed === "draining");
  expect(events[0]).toMatchObject({ type: "run.started", demo: true });
  expect(Date.parse(drain.at) - Date.parse(events[0].at)).toBeLessThan(60_000);
  expect(distinct(ofType("cluster.observed").map((event) => event.ready))).toEqual(["True"]);
  expect(distinct(ofType("object.changed").map((event) => event.watch))).toEqual([
    "gateway",
    "prod-eu/deployments.apps",
    ...(hasControllers() ? ["prod-eu/pods"] : []),
    "prod-us/deployments.apps",
  ]);
  expect(JSON.stringify(events)).not.toContain(fakeSecret);

  await demo.stop();
  await expect.poll(demo.leftovers).toEqual([]);
}, 240_000);

test("stopping the demo while its API servers start leaves nothing", async () => {
  const demo = launch(0);
  await expect.poll(() => JSON.stringify(demo.processes())).toContain("kube-apiserver");
  await demo.stop();
  await expect.poll(demo.leftovers).toEqual([]);
  expect(demo.logged.join()).not.toContain("cannot run here");
});

test("a taken port is reported before anything is started", async () => {
  const { port } = await stopAfterTest(startBackend());
  const began = vi.spyOn(await import("./world"), "startWorld");
  onTestFinished(() => began.mockRestore());
  await expect(launch(port).ended).rejects.toThrow(`127.0.0.1:${port}: the port is in use`);
  expect(began).not.toHaveBeenCalled();
});

/** A machine with no binaries, whose one installer asks a local server that has nothing. */
async function withNothingToInstall() {
  const server = createServer((_request, response) => response.writeHead(404).end());
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${await listenOnFreePort(server)}/envtest.tar.gz`;
  const archive = vi.spyOn(envtest, "envtestArchive").mockReturnValue({ url, sha512: "" });
  onTestFinished(() => archive.mockRestore());
  const dir = scratchForTest();
  symlinkSync(findOnPath("ps", process.env), join(dir, "ps"));
  for (const name of ["PATH", "XDG_CACHE_HOME", "KUBEBUILDER_ASSETS"]) vi.stubEnv(name, dir);
}

function withBrokenApiServer() {
  const dir = scratchForTest();
  symlinkSync(requireBinary("etcd"), join(dir, "etcd"));
  const script = "#!/bin/sh\necho built for another processor; exit 1\n";
  writeFileSync(join(dir, "kube-apiserver"), script, { mode: 0o755 });
  vi.stubEnv("KUBEBUILDER_ASSETS", dir);
}

test.each([
  ["cannot be installed", withNothingToInstall, /could not be found or installed[^]*answered 404/],
  ["will not run", withBrokenApiServer, /kube-apiserver exited[^]*built for another processor/],
])("where the binaries %s, the demo says why and opens on the incidents", async (...row) => {
  const [, arrange, reason] = row;
  await arrange();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const demo = launch(port);
  await expect.poll(() => demo.logged).toContain(`Watchglass is at ${url}`);

  const { whyNoLab } = await (await fetch(`${url}/api/v1/incidents`)).json();
  expect(whyNoLab).toMatch(reason);
  expect(whyNoLab).toContain("KUBEBUILDER_ASSETS");
  expect(demo.logged.join("\n")).toContain(whyNoLab);
  expect((await fetch(url)).url).toBe(`${url}/incidents`);
  expect((await fetch(`${url}/?incident=lab-silent-watch`)).redirected).toBe(false);
  expect((await fetch(`${url}/api/v1/lab`)).status).toBe(404);
  expect(await client(port).state()).toMatchObject({
    run: { demo: false },
    watches: [],
    clusters: [],
  });
  expect(JSON.stringify(demo.processes())).not.toContain("--listen-client-urls");

  await demo.stop();
  await expect.poll(demo.leftovers).toEqual([]);
});
