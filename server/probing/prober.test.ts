import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { nodeKey } from "@/lib/kinds/node/node";
import { startProber } from "@/test/probe-harness";
import { staticUpstreamSchema } from "../config/upstream-schema";
import { staticUpstreams } from "./plan-upstream";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const status = (code) => ({ kind: "status", status: code });
const refused = { kind: "tcp", reason: "connection refused", unreached: true };
const after = (ms, result) => new Promise((resolve) => setTimeout(resolve, ms, result));
const address = (port) => `127.0.0.1:${port}`;
const range = (length) => Array.from({ length }, (_, index) => index + 1);

function upstream(ports, active = {}, id = "a") {
  const nodes = Object.fromEntries(ports.map((port) => [address(port), 1]));
  return { id, nodes, ...(active && { checks: { active } }) };
}

/** No socket is opened: `answer` gives each result, and `calls` tells when each was asked for. */
function start(answer = () => status(200), options = {}) {
  const calls = [];
  const began = performance.now();
  const probe = async (target, ip, signal) => {
    calls.push({ ...target, signal, at: performance.now() - began });
    return answer(target);
  };
  const harness = startProber({ probe, ...options });
  return { ...harness, calls, types: () => harness.reporter.events.map(({ type }) => type) };
}

describe("results", () => {
  test("a node is unknown until its first result, and a steady one makes no more events", async () => {
    const { configure, node, reporter, types } = start(() => after(7, status(200)));
    configure(upstream([1]));
    expect(node()).toMatchObject({ upstream: "static/a", status: "unknown", observedAt: null });
    await pass(9500);
    expect(node()).toMatchObject({ status: "healthy", reason: "HTTP 200", warning: false });
    expect(types()).toEqual(["upstream.configured", "node.status"]);
    expect(reporter.sightings).toEqual(
      Array(10).fill({ of: "node", key: nodeKey(node()), latencyMs: 7 }),
    );
  });

  test("a dead node goes down by its threshold, and is then probed at the unhealthy interval", async () => {
    const { configure, reporter, calls } = start(() => refused);
    configure(upstream([1], { unhealthy: { interval: 10, tcp_failures: 3 } }));
    await pass(25_000);
    expect(reporter.events.slice(1)).toMatchObject([
      { type: "node.status", from: "unknown", to: "mostly_healthy", counters: { tcp: 1 } },
      { type: "node.observed", counters: { tcp: 2 } },
      {
        type: "node.status",
        from: "mostly_healthy",
        to: "unhealthy",
        reason: "connection refused",
      },
    ]);
    expect(calls.map(({ at }) => Math.floor(at / 1000))).toEqual([0, 1, 2, 12, 22]);
    expect(reporter.sightings.map(({ latencyMs }) => latencyMs)).toEqual(Array(5).fill(undefined));
  });

  test("a status in neither list is healthy with a warning, until a listed one comes", async () => {
    const codes = [204, 204, 200];
    const { configure, reporter } = start(() => status(codes.shift()));
    configure(upstream([1]));
    await pass(2500);
    expect(reporter.events.slice(1)).toMatchObject([
      { to: "healthy", warning: true, reason: "HTTP 204 (in neither status list)" },
      { type: "node.observed", warning: false, reason: "HTTP 200" },
    ]);
  });

  test("two upstreams that share a node probe it for themselves", async () => {
    const { configure, reporter } = start(({ request }) =>
      status(request.includes("/bad") ? 503 : 200),
    );
    configure(upstream([1]), upstream([1], { http_path: "/bad" }, "b"));
    await pass(5000);
    expect([...reporter.state().nodes.values()].map((node) => node.status)).toEqual([
      "healthy",
      "unhealthy",
    ]);
  });
});

describe("a reconcile", () => {
  test("leaves a surviving node's status, counters and schedule alone", async () => {
    const { configure, node, calls, reporter } = start(() => refused);
    const active = { unhealthy: { interval: 10 } };
    configure(upstream([1, 2], active));
    await pass(3000);
    const before = node(address(1));
    const events = reporter.events.length;

    configure(upstream([2, 1], active));
    expect(reporter.events).toHaveLength(events);
    configure(upstream([1, 3], active));
    await pass(9000);
    expect(node(address(1))).toEqual({ ...before, status: "unhealthy" });
    const seconds = (port) =>
      calls.filter((call) => call.port === port).map(({ at }) => Math.floor(at / 1000));
    expect([seconds(1), seconds(2), seconds(3)]).toEqual([
      [0, 1, 11],
      [0, 1],
      [3, 4],
    ]);
  });

  test("tries edited settings at once, on the health that the node had", async () => {
    const { configure, node } = start(({ request }) =>
      status(request.includes("/new") ? 200 : 503),
    );
    const unhealthy = { interval: 60, http_failures: 1 };
    configure(upstream([1], { unhealthy }));
    await pass(1000);
    configure(upstream([1], { unhealthy, http_path: "/new" }));
    await pass(10);
    expect(node()).toMatchObject({ status: "mostly_unhealthy", counters: { success: 1 } });
  });

  test.each([
    ["the upstream is removed", []],
    ["the node is removed", [upstream([])]],
    ["the check is removed", [upstream([1], null)]],
    ["the check is edited", [upstream([1], { port: 2 })]],
  ])("drops the result in flight when %s", async (_name, next) => {
    const { configure, calls, reporter } = start(({ port }) =>
      port === 1 ? after(500, refused) : status(200),
    );
    configure(upstream([1]));
    await pass(100);
    configure(...next);
    await pass(20_000);
    expect(calls.filter(({ port }) => port === 1).map(({ signal }) => signal.aborted)).toEqual([
      true,
    ]);
    expect(JSON.stringify(reporter.events)).not.toMatch(/refused|node\.stale/);
  });

  test("makes nodes unchecked when the check goes, and unknown when it returns", async () => {
    const { configure, node, reporter } = start(() => refused);
    configure(upstream([1]));
    await pass(1500);
    configure(upstream([1], null));
    configure(upstream([1]));
    expect(reporter.ofType("node.status").slice(2)).toMatchObject([
      { from: "unhealthy", to: "unchecked" },
      { from: "unchecked", to: "unknown" },
    ]);
    expect(node()).toMatchObject({ counters: { tcp: 0 }, observedAt: null });
  });

  test("leaves exactly the configured nodes live, in the prober and in the folded events", async () => {
    const definition = fc.record({
      id: fc.constantFrom("a", "b", "c"),
      ports: fc.subarray([1, 2, 3, 4]),
      active: fc.constantFrom(null, {}, { concurrency: 1 }, { timeout: 2 }),
    });
    const step = fc.record({
      owner: fc.constantFrom("x", "y"),
      definitions: fc.uniqueArray(definition, { selector: ({ id }) => id }),
      thenMs: fc.constantFrom(0, 5, 1100),
    });
    const property = fc.asyncProperty(fc.array(step), async (steps) => {
      const { prober, reporter, stop } = start(({ port }) =>
        after(20, port % 2 ? refused : status(200)),
      );
      const owned = {};
      let checked = [];
      for (const { owner, definitions, thenMs } of steps) {
        const config = definitions.map(({ id, ports, active }) =>
          upstream(ports, active, owner + id),
        );
        prober.reconcile(
          owner,
          staticUpstreams(config.map((one) => staticUpstreamSchema.parse(one))),
        );
        owned[owner] = definitions.flatMap(({ id, ports, active }) =>
          ports.map((port) => [`static/${owner}${id}@${address(port)}`, active !== null]),
        );
        const expected = Object.values(owned).flat().sort();
        checked = expected.filter(([, probed]) => probed).map(([key]) => key);
        const folded = [...reporter.state().nodes].map(([key, node]) => [
          key,
          node.status !== "unchecked",
        ]);
        expect([folded.sort(), prober.liveCheckers]).toEqual([expected, checked.length]);
        await pass(thenMs);
      }
      reporter.sightings.length = 0;
      await pass(1500);
      expect([...new Set(reporter.sightings.map(({ key }) => key))].sort()).toEqual(checked);

      stop();
      await pass(20);
      expect([prober.liveCheckers, vi.getTimerCount()]).toEqual([0, 0]);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("does nothing once the prober has stopped", () => {
    const { configure, stop, types } = start();
    stop();
    configure(upstream([1]));
    expect([types(), vi.getTimerCount()]).toEqual([[], 0]);
  });
});

describe("the schedule", () => {
  test.each([4000, 4500])("spreads the first probes of %i nodes over one interval", async (n) => {
    const { configure, calls } = start();
    configure(upstream(range(n)));
    await pass(1000);
    const inTenth = (tenth) => calls.filter(({ at }) => Math.ceil(at / 100) === tenth).length;
    expect(new Set(calls.map(({ port }) => port)).size).toBe(n);
    expect(Math.max(...range(10).map(inTenth))).toBeLessThan(0.105 * n);
  });

  test("keeps to the upstream's concurrency", async () => {
    const { configure, calls } = start(() => after(100, status(200)));
    configure(upstream(range(6), { concurrency: 2 }));
    await pass(900);
    expect(calls.map(({ at }) => Math.floor(at / 100))).toEqual([0, 0, 1, 1, 2, 2]);
  });

  test("lets no node wait more than half an interval behind nodes that hang", async () => {
    const hang = () => after(5000, { kind: "timeout", reason: "no answer within 5 s" });
    const { configure, calls, types } = start(({ port }) => (port === 9 ? status(200) : hang()));
    configure(upstream(range(9), { concurrency: 1, timeout: 5 }));
    await pass(20_000);
    expect(calls.filter(({ port }) => port === 9)).toHaveLength(20);
    expect(types()).not.toContain("node.stale");
  });
});

describe("DNS", () => {
  const named = (...hosts) => ({
    id: "a",
    nodes: Object.fromEntries(hosts.map((host) => [host, 1])),
    checks: { active: { concurrency: 1 } },
  });

  test.each([
    ["ENOTFOUND", "name not found in DNS"],
    ["EAI_AGAIN", "DNS not answering"],
  ])("%s is a TCP failure, and nothing is dialled", async (code, reason) => {
    const lookup = () => Promise.reject(Object.assign(new Error(code), { code }));
    const { configure, node, calls } = start(undefined, { lookup });
    configure(named("gone.test"));
    await pass(1500);
    expect([node(), calls]).toMatchObject([
      { status: "unhealthy", reason, counters: { tcp: 2 } },
      [],
    ]);
  });

  test("a look-up that hangs makes its own node stale, and holds up no other", async () => {
    const lookup = vi.fn((name) => after(name === "slow.test" ? 30_000 : 0, ["127.0.0.1"]));
    const { configure, node, calls } = start(undefined, { lookup });
    configure(named("slow.test", "well.test"));
    await pass(9500);
    expect(node("slow.test:80")).toMatchObject({ status: "unknown", stale: true });
    expect([calls.length, lookup.mock.calls.length]).toEqual([10, 2]);
    await pass(21_000);
    expect(node("slow.test:80")).toMatchObject({ status: "healthy", stale: false });
  });
});

test("sleep, and the seconds without a network after it, make a node stale and never down", async () => {
  let slept = 0;
  let answer = () => status(200);
  const clocks = { wall: () => Date.now() + slept, monotonic: () => performance.now() };
  const { configure, node, reporter } = start(() => answer(), { clocks });
  configure(upstream([1], { unhealthy: { timeouts: 1, tcp_failures: 1 } }));
  await pass(500);

  answer = () => after(1000, { kind: "timeout", reason: "no answer within 1 s" });
  await pass(1000);
  slept = 3_600_000;
  answer = () => ({ kind: "tcp", reason: "no route to host" });
  await pass(4000);
  expect(node()).toMatchObject({ status: "healthy", stale: true });
  expect(reporter.sightings).toHaveLength(1);

  answer = () => status(200);
  await pass(1500);
  expect(reporter.events.slice(2)).toMatchObject([
    { type: "observation.gap", cause: "sleep" },
    { type: "node.stale", observedAt: reporter.events[1].at },
    { type: "node.observed", counters: { tcp: 0, timeout: 0 } },
  ]);
});
