import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { startProber } from "@/test/probe-harness";

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const ok = { kind: "status", status: 200 };
const after = (ms, result) => new Promise((resolve) => setTimeout(resolve, ms, result));

/** Its nodes have the ports from `from` on. */
function upstream(from, count, interval, active = {}) {
  const nodes = Array.from({ length: count }, (_, index) => [`127.0.0.1:${from + index}`, 1]);
  const checks = { active: { timeout: 0.1, healthy: { interval }, ...active } };
  return { id: `from-${from}`, nodes: Object.fromEntries(nodes), checks };
}

/** A machine whose event loop takes `turnMs` to come round. At 1000, it makes 100 probes a second. */
function start(turnMs, answer = () => ok) {
  const machine = { turnMs };
  const { setTimeout } = globalThis;
  vi.spyOn(globalThis, "setTimeout").mockImplementation((run, ms, ...rest) =>
    setTimeout(run, Math.max(ms, machine.turnMs), ...rest),
  );
  const counts = new Map();
  const probe = async ({ port }) => {
    counts.set(port, (counts.get(port) ?? 0) + 1);
    return answer(port);
  };
  const harness = startProber({ probe });
  const ofType = (type) => harness.reporter.ofType(type);
  return { ...harness, machine, counts, ofType, stretch: () => harness.state().run.stretch };
}

test("an overloaded machine shares its probes evenly, says so once, and makes no node stale or down", async () => {
  const { configure, counts, ofType, stretch } = start(1000);
  configure(upstream(1, 500, 0.1), upstream(501, 500, 0.5), upstream(2000, 1, 30));
  await pass(20_000);
  counts.clear();
  await pass(60_000);

  expect(stretch()).toMatchObject({ cause: "machine", asked: 6000, intervalMs: 10_000 });
  expect(stretch().made).toBeCloseTo(100, -1);
  expect(counts.get(2000)).toBe(2);
  counts.delete(2000);
  expect(counts.size).toBe(1000);
  expect([...counts.values()].filter((count) => count < 5 || count > 7)).toEqual([]);
  expect(ofType("probes.stretched")).toHaveLength(1);
  expect(ofType("node.stale")).toEqual([]);
  expect(new Set(ofType("node.status").map(({ to }) => to))).toEqual(new Set(["healthy"]));
});

test("a node that dies meanwhile still goes down, and one with no result still goes stale", async () => {
  const trouble = { 1: { kind: "tcp", reason: "connection refused" }, 2: new Promise(() => {}) };
  const { configure, node } = start(1000, (port) => trouble[port] ?? ok);
  configure(upstream(1, 500, 0.1, { concurrency: 500 }));
  await pass(20_000);
  expect([1, 2, 3].map((port) => node(`127.0.0.1:${port}`))).toMatchObject([
    { status: "unhealthy", stale: false },
    { status: "unknown", stale: true },
    { status: "healthy", stale: false },
  ]);
});

test("intervals return when the machine can keep up again", async () => {
  const { configure, machine, counts, stretch, ofType } = start(1000);
  configure(upstream(1, 300, 1));
  await pass(10_000);
  expect(stretch()).toMatchObject({ asked: 300, made: 100, intervalMs: 3000 });
  machine.turnMs = 1;
  await pass(6000);
  counts.clear();
  await pass(2000);
  expect([stretch(), new Set(counts.values())]).toEqual([undefined, new Set([2])]);
  expect(ofType("node.stale")).toEqual([]);
});

test("fewer TLS probes start in one turn of the event loop", async () => {
  const { configure, counts } = start(1000);
  configure(upstream(1, 100, 1, { type: "https" }));
  await pass(1000);
  expect(counts.size).toBe(10);
});

test("nodes that are slower than their interval are not taken for an overload", async () => {
  const { configure, ofType } = start(1, () => after(2000, ok));
  configure(upstream(1, 20, 0.1, { timeout: 5 }));
  await pass(20_000);
  expect(ofType("probes.stretched")).toEqual([]);
});

test("a short stall is not taken for an overload", async () => {
  const { configure, machine, ofType } = start(1);
  configure(upstream(1, 300, 1));
  await pass(2000);
  machine.turnMs = 1500;
  await pass(1500);
  machine.turnMs = 1;
  await pass(5000);
  expect(ofType("probes.stretched")).toEqual([]);
});

test("probes.maxRate is told of while it bites, unless the machine makes fewer still", async () => {
  const { configure, limit, machine, stretch } = start(1);
  limit({ maxRate: 200 });
  configure(upstream(1, 300, 1), upstream(1000, 200, 4));
  await pass(2000);
  expect(stretch()).toMatchObject({ cause: "maxRate", asked: 350, made: 200, intervalMs: 2000 });
  machine.turnMs = 1000;
  await pass(15_000);
  expect(stretch()).toMatchObject({ cause: "machine" });
  machine.turnMs = 1;
  limit({ maxRate: 350 });
  await pass(6000);
  expect(stretch()).toBeUndefined();
});
