import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { rawBackend, startProber } from "@/test/probe-harness";
import { Dialer } from "./dialer";
import { Cancel } from "./limits";

const ok = "HTTP/1.1 200 OK\r\n\r\n";
/** A single failure of any kind would show. */
const touchy = {
  healthy: { interval: 0.1 },
  unhealthy: { tcp_failures: 1, timeouts: 1, http_failures: 1 },
};

test("a named node is dialled at its address, and asked for by its name", async () => {
  const requests = [];
  const { port } = await rawBackend((socket, request) => {
    requests.push(request);
    socket.end(ok);
  });
  const { configure, node } = startProber({ lookup: async () => ["127.0.0.1"] });
  configure({ id: "a", nodes: [{ host: "api.test", port, weight: 1 }], checks: { active: {} } });
  await expect.poll(node).toMatchObject({ address: `api.test:${port}`, status: "healthy" });
  expect(requests[0]).toBe("GET / HTTP/1.1\r\nConnection: close\r\nHost: api.test\r\n\r\n");
});

test.each([
  ["removing a node", ({ configure }) => configure()],
  ["stopping", ({ stop }) => stop()],
])("%s closes the socket of a probe in flight", async (_name, end) => {
  const backend = await rawBackend(() => undefined);
  const harness = startProber();
  const open = () => [
    harness.prober.liveCheckers,
    harness.runner.openSockets,
    backend.sockets.size,
  ];
  harness.configure({
    id: "a",
    nodes: { [backend.address]: 1 },
    checks: { active: { timeout: 600 } },
  });
  await expect.poll(open).toEqual([1, 1, 1]);
  end(harness);
  await expect.poll(open).toEqual([0, 0, 0]);
  expect(harness.reporter.sightings).toEqual([]);
});

test("a timeout across a blocked event loop is a gap, and the node stays up", async () => {
  let requests = 0;
  const backend = await rawBackend((socket) => {
    requests += 1;
    if (requests === 2) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    else socket.end(ok);
  });
  const { configure, reporter } = startProber();
  configure({ id: "a", nodes: { [backend.address]: 1 }, checks: { active: touchy } });

  await expect.poll(() => requests).toBeGreaterThan(3);
  expect(reporter.ofType("node.status")).toMatchObject([{ to: "healthy" }]);
  expect(reporter.ofType("observation.gap").map(({ cause }) => cause)).toContain("stall");
});

/** Prints its events. Each line on stdin takes every descriptor, or gives them back. */
const child = `
  import { closeSync, openSync } from "node:fs";
  import { createInterface } from "node:readline";
  import { Observer } from "./observer";
  import { Prober } from "./prober";
  import { Runner } from "./runner";
  import { staticUpstreams } from "./plan-upstream";

  const reporter = { emit: (event) => console.log(JSON.stringify(event)), sighted() {} };
  const { signal } = new AbortController();
  const observer = new Observer(reporter, signal);
  const prober = new Prober({ reporter, signal, observer, startRunner(pool) {
    const runner = new Runner({ observer, signal, send: (batch) => link.hear(batch) });
    const link = pool.join({ name: "here", send: (orders) => runner.take(orders) });
  } });
  const held = [];
  createInterface(process.stdin).on("line", (line) => {
    const { starve, upstream } = JSON.parse(line);
    for (const descriptor of held.splice(0)) closeSync(descriptor);
    prober.reconcile("static", staticUpstreams([upstream]));
    clearInterval(globalThis.hog);
    const take = () => { try { for (;;) held.push(openSync("/dev/null")); } catch {} };
    // A probe in flight gives its descriptor back, so it is taken again.
    if (starve) take(), (globalThis.hog = setInterval(take, 1));
  });
`;

test("with no descriptors left, nodes go stale and never down, whether named or not", async () => {
  const dir = await mkdtemp(join(tmpdir(), "watchglass-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  const outfile = join(dir, "child.mjs");
  const stdin = { contents: child, resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, platform: "node", format: "esm" });

  const limited = ["-c", 'ulimit -n 64 && exec "$@"', "sh", process.execPath, outfile];
  const starved = spawn("sh", limited, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(starved, "exit");
  onTestFinished(async () => {
    starved.kill();
    await exited;
  });
  const events = [];
  createInterface(starved.stdout).on("line", (line) => events.push(JSON.parse(line)));
  const ofType = (type) => events.filter((event) => event.type === type);

  const { port } = await rawBackend((socket) => socket.end(ok));
  function send(starve, ...hosts) {
    const nodes = hosts.map((host) => ({ host, port, weight: 1 }));
    const upstream = { id: "a", nodes, checks: { active: { ...touchy, timeout: 10 } } };
    starved.stdin.write(`${JSON.stringify({ starve, upstream })}\n`);
  }

  send(false, "127.0.0.1");
  await expect.poll(() => ofType("node.status")).toHaveLength(1);
  send(true, "127.0.0.1", "localhost");
  await expect.poll(() => ofType("node.stale")).toHaveLength(2);
  await expect
    .poll(() => ofType("observation.gap").map(({ cause }) => cause))
    .toContain("resources");
  send(false, "127.0.0.1", "localhost");

  await expect
    .poll(() => ofType("node.status"))
    .toMatchObject([{ to: "healthy" }, { to: "healthy" }]);
  await expect
    .poll(() => ofType("node.observed"))
    .toMatchObject([{ reason: "HTTP 200", counters: { tcp: 0 } }]);
});

test("time that was lost is added to a timeout", async () => {
  let lostMs = 0;
  const backend = await rawBackend(() => undefined);
  const target = {
    host: "127.0.0.1",
    port: backend.port,
    timeoutMs: 300,
    request: "GET /\r\n\r\n",
  };
  const startedAt = performance.now();
  const probing = new Dialer(undefined, () => lostMs).probe(target, "127.0.0.1", new Cancel());
  lostMs = 300;
  expect((await probing).kind).toBe("timeout");
  expect(performance.now() - startedAt).toBeGreaterThan(590);
});

test("a node that hangs goes down though a stall takes a whole timeout from every probe", async () => {
  const backend = await rawBackend(() => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
  });
  const { configure, node } = startProber();
  const active = { timeout: 0.1, healthy: { interval: 0.1 }, unhealthy: { timeouts: 2 } };
  configure({ id: "a", nodes: { [backend.address]: 1 }, checks: { active } });
  await expect.poll(node).toMatchObject({ status: "unhealthy", counters: { timeout: 2 } });
});
