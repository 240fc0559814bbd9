import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { failure } from "./dialer";
import { isUnreached } from "@/lib/kinds/node/node";
import { startProber } from "@/test/probe-harness";
import { probesSchema } from "../config/probes-schema";
import { failureReason } from "../util/errors";
import { denyList } from "./deny-list";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const ok = { kind: "status", status: 200 };
const refused = { kind: "tcp", reason: "connection refused", unreached: true };
const ports = (count, from = 1) => Array.from({ length: count }, (_, index) => from + index);

function upstream(id, nodes, active?) {
  const addresses = nodes.map((node) => (typeof node === "number" ? `127.0.0.1:${node}` : node));
  return {
    id,
    nodes: Object.fromEntries(addresses.map((address) => [address, 1])),
    ...(active && { checks: { active } }),
  };
}

/** No socket is opened. */
function start(result = ok, options = {}) {
  const calls = [];
  const probe = async (target, ip) => {
    calls.push({ ...target, ip });
    return result;
  };
  return { ...startProber({ probe, ...options }), calls };
}

describe("defaultCheck", () => {
  test("probes only upstreams without checks, and follows a reload without losing health", async () => {
    const { configure, limit, node, calls, reporter } = start(refused);
    configure(upstream("bare", [1]), upstream("own", [2], { http_path: "/own" }));
    limit({ defaultCheck: { http_path: "/one" } });
    await pass(1500);
    limit({ defaultCheck: { http_path: "/two" } });
    await pass(10);
    expect(node()).toMatchObject({ status: "unhealthy", counters: { tcp: 2 } });
    expect(new Set(calls.map(({ port, request }) => `${port} ${request.split(" ")[1]}`))).toEqual(
      new Set(["1 /one", "1 /two", "2 /own"]),
    );
    const flags = [...reporter.state().upstreams.values()].map((each) => each.defaultCheck);
    expect(flags).toEqual([true, undefined]);
    limit({});
    expect(node().status).toBe("unchecked");
  });

  test("gives way to a source's own", async () => {
    const { configure, limit, prober, calls } = start();
    limit({ defaultCheck: { port: 8 } });
    const defaultCheck = { active: { port: 9 } };
    prober.configureOwner("static", { probe: true, hasGateways: false, defaultCheck });
    configure(upstream("bare", [1]));
    await pass(10);
    expect(calls).toMatchObject([{ port: 9 }]);
  });
});

test("a method other than GET or HEAD is not sent until it is allowed, and the node says why", async () => {
  const { configure, limit, node, calls } = start();
  configure(upstream("a", [1], { http_method: "POST" }));
  await pass(5000);
  const reason = "not probed: the check's method, POST, is not in probes.methods";
  expect([node(), calls]).toMatchObject([{ status: "unchecked", reason }, []]);
  limit({ methods: ["post"] });
  await pass(10);
  expect(node().status).toBe("healthy");
  limit({});
  expect(node()).toMatchObject({ status: "unchecked", reason });
});

describe("probes.deny", () => {
  test("is link-local by default", () => {
    const isDenied = denyList(probesSchema.parse({}).deny);
    const denied = [
      "169.254.7.7",
      "::ffff:169.254.7.7",
      "::ffff:a9fe:707",
      "fe80::7%eth0",
      "FEBF::7",
    ];
    const allowed = ["169.255.0.1", "127.0.0.1", "0.0.0.0", "::1", "fec0::1"];
    expect([...denied, ...allowed].filter(isDenied)).toEqual(denied);
  });

  test.each(["127.0.0.2:1", "[::ffff:127.0.0.2]:1", "[::1]:1", "0.0.0.0:1", "inside.test:1"])(
    "leaves %s unchecked and undialled, in one event",
    async (address) => {
      const { configure, limit, node, calls, reporter } = start(ok, {
        lookup: async () => ["127.0.0.2"],
      });
      limit({ deny: ["127.0.0.0/8", "::1"] });
      configure(upstream("a", [address], {}));
      await pass(30_000);
      expect([node(), calls, reporter.events.length]).toMatchObject([
        { status: "unchecked", stale: false, reason: expect.stringContaining("in probes.deny") },
        [],
        2,
      ]);
    },
  );

  test("takes effect at once on a reload, both ways, and leaves other nodes' health", async () => {
    const { configure, limit, reporter } = start(refused);
    const statuses = () => [...reporter.state().nodes.values()].map(({ status }) => status);
    configure(upstream("a", ["127.0.0.1:1", "127.0.0.2:1"], { unhealthy: { interval: 600 } }));
    await pass(2000);
    limit({ deny: ["127.0.0.2"] });
    await pass(10);
    expect(statuses()).toEqual(["unhealthy", "unchecked"]);
    limit({ deny: [] });
    await pass(10);
    expect(statuses()).toEqual(["unhealthy", "mostly_healthy"]);
  });
});

describe("probes.maxRate", () => {
  const countsOf = (calls, some) =>
    some.map((port) => calls.filter((call) => call.port === port).length);

  test("shares the cap evenly, and makes no node stale or down", async () => {
    const { configure, limit, calls, reporter } = start();
    limit({ maxRate: 2 });
    configure(
      upstream("a", ports(30), {}),
      upstream("b", ports(10, 31), { healthy: { interval: 0.1 } }),
    );
    await pass(99_700);
    expect(countsOf(calls, ports(40))).toEqual(Array(40).fill(5));
    expect(reporter.ofType("probes.stretched")).toMatchObject([{ stretch: { asked: 130 } }]);
    expect(reporter.events.filter(({ address }) => address)).toMatchObject(
      Array(40).fill({ to: "healthy" }),
    );
  });

  test("holds at a rate above that of the timers", async () => {
    const { configure, limit, calls } = start();
    limit({ maxRate: 2000 });
    configure(upstream("a", ports(500), { healthy: { interval: 0.1 } }));
    await pass(2000);
    expect(calls.length).toBeGreaterThan(3900);
    expect(calls.length).toBeLessThanOrEqual(4001);
  });

  test("can be lowered and lifted while nodes wait, and leaves no timer on stop", async () => {
    const { configure, limit, calls, reporter, stop } = start();
    limit({ maxRate: 5 });
    configure(upstream("a", ports(20), {}));
    await pass(10_000);
    limit({ maxRate: 0.2 });
    await pass(150_000);
    limit({});
    calls.length = 0;
    await pass(2500);
    expect([countsOf(calls, ports(20)), reporter.ofType("node.stale")]).toEqual([
      Array(20).fill(3),
      [],
    ]);
    limit({ maxRate: 1 });
    await pass(100);
    stop();
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe("after a restart", () => {
  async function restart(result) {
    const first = start(refused);
    first.configure(upstream("a", [1], {}), upstream("gone", [2], {}), upstream("bare", [3]));
    await pass(1500);
    first.stop();
    first.reporter.emit({ type: "run.started", run: "2", demo: false });
    const { reporter } = first;
    const seen = reporter.events.length;
    const second = start(result, { reporter, remembered: reporter.state() });
    const since = () =>
      reporter.events.slice(seen).filter(({ type }) => type !== "upstream.configured");
    return { configure: second.configure, node: first.node, since };
  }

  test("a dead node is stale until its first result, and is still down then", async () => {
    const { configure, node, since } = await restart(refused);
    configure(upstream("a", [1], {}), upstream("bare", [3]));
    expect(node()).toMatchObject({ status: "unhealthy", stale: true });
    await pass(5000);
    expect(node()).toMatchObject({ status: "unhealthy", stale: false });
    expect(since()).toMatchObject([
      { type: "upstream.removed", upstream: "static/gone" },
      { type: "node.observed", counters: { tcp: 2 } },
    ]);
  });

  test("each change is from the status that the node had", async () => {
    const { configure, since } = await restart(ok);
    configure(upstream("a", [1], {}), upstream("gone", [2]), upstream("bare", [3], {}));
    await pass(10);
    expect(since().map(({ upstream, from, to }) => `${upstream} ${from} ${to}`)).toEqual([
      "static/gone unhealthy unchecked",
      "static/bare unchecked unknown",
      "static/a unhealthy mostly_unhealthy",
      "static/bare unknown healthy",
    ]);
  });
});

test("the findings know which of the prober's reasons mean that no connection was made", () => {
  const unreached = ["ECONNREFUSED", "ETIMEDOUT", "EHOSTUNREACH", "ENOTFOUND", "EAI_AGAIN"];
  const reasonOf = (code) => ({ reason: failureReason(Object.assign(new Error(), { code })) });
  const codes = [...unreached, "ECONNRESET", "CERT_HAS_EXPIRED"];
  expect(codes.filter((code) => isUnreached(reasonOf(code)))).toEqual(unreached);
  const marked = (code) => failure(Object.assign(new Error(), { code })).unreached;
  expect(codes.filter(marked)).toEqual(unreached);
  expect(isUnreached({ reason: "connection refused", unreached: false })).toBe(false);
});
