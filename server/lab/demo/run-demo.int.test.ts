import { readdirSync } from "node:fs";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { processesWith } from "@/test/processes";
import { scratchForTest } from "@/test/scratch-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "../backend";
import { freePort } from "../free-port";
import { runDemo } from "./run-demo";
import { fakeSecret } from "./shop";

/** Every process of this demo names `tmp` in its command line. */
function launch(port) {
  const tmp = scratchForTest();
  vi.stubEnv("TMPDIR", tmp);
  const stop = new AbortController();
  const ended = runDemo({
    host: "127.0.0.1",
    port,
    dataDir: undefined,
    log: pino({ level: "silent" }),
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
});

test("a taken port is reported before anything is started", async () => {
  const { port } = await stopAfterTest(startBackend());
  const began = vi.spyOn(await import("./world"), "startWorld");
  onTestFinished(() => began.mockRestore());
  await expect(launch(port).ended).rejects.toThrow(`127.0.0.1:${port}: the port is in use`);
  expect(began).not.toHaveBeenCalled();
});
