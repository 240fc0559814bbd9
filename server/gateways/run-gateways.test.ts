import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { entry, oldEntry, reported } from "@/test/control-api";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { startStore } from "@/test/start-store";
import { raiseHealthFindings } from "../findings/raise-health-findings";
import { fetchReport } from "./fetch-report";
import { runGateways } from "./run-gateways";

// Minutes pass here, so the answers are given without a socket. Those have their own tests.
vi.mock("./fetch-report", { spy: true });
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const [alive, dead] = ["127.0.0.1:1980", "127.0.0.1:1111"];
const down = Object.assign(new Error("SECRET"), { code: "ECONNREFUSED" });
const one = (...nodes) => [entry("upstreams/1", ...nodes)];
const says = (...verdict) => one(reported(alive), reported(dead, ...verdict));
const knows = says("unhealthy", { tcp_failure: 2 });

function start(upstream = forgotten, { hosts = ["a.test"], probe = true, lookup } = {}) {
  const store = startStore({ "upstreams/1": upstream }, { lookup });
  const { prober, reporter } = store;
  prober.configureOwner("etcd/gw", { probe, hasGateways: true });
  const gateways = hosts.map((host) => `http://${host}`);
  let answers = [];
  fetchReport.mockImplementation(async (url) => {
    await Promise.resolve();
    const answer = answers[gateways.indexOf(url)];
    if (answer instanceof Error) throw answer;
    return answer;
  });
  const running = runGateways({ name: "gw", prefix: "/apisix/", gateways }, store);
  const gateway = () => reporter.state().gateways.get("gw@http://a.test");
  return {
    ...store,
    running,
    gateway,
    /** Each gateway gives its answer for this many polls. */
    async hear(polls, ...next) {
      answers = next;
      await vi.advanceTimersByTimeAsync(polls * 1000 - 1);
      vi.advanceTimersByTime(1);
    },
    verdict: (address = dead) => gateway().verdicts[`gw/upstreams/1@${address}`]?.status,
    kinds: () => [...reporter.state().findings.values()].map(({ kind }) => kind),
  };
}

describe("a verdict", () => {
  test("is an event only when it changes, and is gone while the gateway is unreachable", async () => {
    const { hear, gateway, verdict, reporter } = start();
    expect(gateway()).toMatchObject({ status: "unknown", verdicts: {} });
    await hear(20, knows);
    expect(reporter.events.filter(({ type }) => type.startsWith("gateway"))).toHaveLength(3);
    expect([verdict(alive), verdict()]).toEqual(["healthy", "unhealthy"]);
    await hear(1, down);
    expect([gateway().status, gateway().error, gateway().verdicts]).toEqual([
      "unreachable",
      "connection refused",
      {},
    ]);
    await hear(1, knows);
    expect([gateway().error, verdict()]).toEqual([undefined, "unhealthy"]);
  });

  test.each([
    ["not_checking", "an empty table", {}],
    ["not_checking", "an empty list", []],
    ["not_checking", "empty nodes", one()],
    ["not_checking", "no nodes", [{ name: "/apisix/upstreams/1", type: "http" }]],
    [
      "not_checking",
      "a node that waits to be purged",
      one(reported(dead, "healthy", {}, { purge_time: 9 })),
    ],
    ["not_checking", "another upstream's node", [entry("upstreams/11", reported(dead))]],
    ["unlisted", "only other nodes", one(reported(alive), reported("127.0.0.9:1111"))],
    ["unlisted", "a node without a status", one(reported(alive), { ip: "127.0.0.1", port: 1111 })],
    ["mostly_unhealthy", "that status", says("mostly_unhealthy", { success: 1 })],
    ["healthy", "the old shape", [oldEntry("upstreams/1", [alive, dead], [dead])]],
    ["unhealthy", "the old shape with no healthy node", [oldEntry("upstreams/1", [dead], [])]],
  ])("is %s for %s", async (status, _name, answer) => {
    const { hear, verdict } = start();
    await hear(1, answer);
    expect(verdict()).toBe(status);
  });

  test.each([
    [{ error_msg: "SECRET" }, "the answer is not what APISIX's Control API sends"],
    [undefined, "the answer is not what APISIX's Control API sends"],
    [[{ name: "/staging/upstreams/1", nodes: [] }], "it serves another prefix than /apisix/"],
  ])("is not taken from %j", async (answer, error) => {
    const { hear, gateway } = start();
    await hear(1, answer);
    expect(gateway()).toMatchObject({ status: "unreachable", error });
  });

  test("is no_checks where only our default check probes, and goes with its node", async () => {
    const { hear, verdict, limit, node, put, gateway } = start({ nodes: { [alive]: 1 } });
    limit({ defaultCheck: {} });
    await hear(1, one(reported(alive)));
    expect([node().status, verdict(alive)]).toEqual(["healthy", "no_checks"]);
    put("upstreams/1", { nodes: {} });
    await hear(1, one(reported(alive)));
    expect(gateway().verdicts).toEqual({});
  });

  test("is not blamed on the gateway when we are out of descriptors", async () => {
    const { hear, gateway, verdict } = start();
    await hear(1, knows);
    await hear(1, Object.assign(new Error(), { code: "EMFILE" }));
    expect([gateway().status, verdict()]).toEqual(["unknown", undefined]);
  });
});

describe("a node is found in a report", () => {
  const lookup = async (name) => (name === "a.test" ? ["127.0.1.1", "127.0.1.2"] : ["127.0.2.1"]);
  const bad = (address, fields) => reported(address, "unhealthy", {}, fields);
  const other = reported("127.0.2.1:80");

  test.each([
    ["by the probe's port", ["127.0.0.1:80"], 9000, one(bad("127.0.0.1:9000"))],
    [
      "by its own port in the old shape",
      ["127.0.0.1:80"],
      9000,
      [oldEntry("upstreams/1", ["127.0.0.1:80"], [])],
    ],
    ["by another spelling of its IPv6 address", ["[0:0::1]:80"], undefined, one(bad("[::1]:80"))],
    ["by a bare IPv6 address", ["[::1]:80"], undefined, one(bad("::0:1:80"))],
    [
      "by any address of its name",
      ["a.test:80", "c.test:80"],
      undefined,
      one(bad("127.0.1.2:80"), other, reported("127.0.9.9:80")),
    ],
    [
      "by its Host header",
      ["a.test:80"],
      undefined,
      one(bad("127.0.9.1:80", { hostheader: "a.test" }), other),
    ],
    [
      "as the only one left",
      ["a.test:80", "b.test:80"],
      undefined,
      one(bad("127.0.9.1:80"), other),
    ],
  ])("%s", async (_how, addresses, port, answer) => {
    const nodes = Object.fromEntries(addresses.map((address) => [address, 1]));
    const { hear, verdict } = start(
      { nodes, checks: { active: { port } } },
      { lookup, probe: false },
    );
    await hear(2, answer);
    expect(verdict(addresses[0])).toBe("unhealthy");
  });

  test("never by a guess between two", async () => {
    const { hear, verdict } = start({ nodes: { "a.test": 1 }, checks: { active: {} } }, { lookup });
    await hear(2, one(reported("127.0.9.1:80"), other));
    expect(verdict("a.test:80")).toBe("unlisted");
  });
});

describe("the workers of an old gateway", () => {
  const worker = (...healthy) => [oldEntry("upstreams/1", [alive, dead], healthy)];

  test("make no events by having no checker, until none has had one for 10 s", async () => {
    const { hear, verdict, reporter } = start();
    for (let round = 0; round < 5; round += 1) {
      await hear(1, worker(alive));
      await hear(4, {});
    }
    expect([verdict(), reporter.ofType("gateway.verdicts").length]).toEqual(["unhealthy", 1]);
    await hear(7, {});
    expect(verdict()).toBe("not_checking");
  });

  test("are said to disagree when they do, and then some send traffic", async () => {
    const { hear, verdict, kinds, reporter } = start();
    for (let round = 0; round < 15; round += 1) {
      await hear(1, worker(alive));
      await hear(1, worker(alive, dead));
    }
    expect([verdict(), kinds()]).toEqual(["mixed", ["dead_node_in_use"]]);
    expect(reporter.ofType("gateway.verdicts")).toHaveLength(4);
  });
});

describe("traffic to a node that we see down", () => {
  test("is one finding for all gateways once their thresholds no longer explain it", async () => {
    const { hear, kinds, findings } = start(forgotten, { hosts: ["a.test", "b.test"] });
    await hear(11, says(), says());
    expect(kinds()).toEqual([]);
    await hear(2, says(), says());
    expect(findings()).toEqual([
      `/apisix/upstreams/1: Gateways a.test and b.test kept sending traffic to ${dead}, which is down from here, for longer than the 9 s that its check explains.`,
    ]);
    await hear(2, knows, knows);
    expect(kinds()).toEqual(["dead_node_in_use"]);
    await hear(8, knows, knows);
    expect(kinds()).toEqual([]);
  });

  test.each([
    ["has no weight", { weight: 0 }],
    ["is a backup", { weight: 1, priority: -1 }],
  ])("is not claimed when the node %s", async (_name, fields) => {
    const host = "127.0.0.1";
    const nodes = [
      { host, port: 1980, weight: 1 },
      { host, port: 1111, ...fields },
    ];
    const { hear, kinds, node } = start({ ...forgotten, nodes });
    await hear(30, says());
    expect([node(dead).status, kinds()]).toEqual(["unhealthy", []]);
  });

  test("is not claimed node by node when none can be reached from here", async () => {
    const addresses = [1, 2, 3, 4, 5].map((port) => `127.0.0.1:${port}`);
    const nodes = Object.fromEntries(addresses.map((address) => [address, 1]));
    const harness = start({ ...forgotten, nodes });
    raiseHealthFindings(harness);
    await harness.hear(30, one(...addresses.map((address) => reported(address))));
    expect(harness.reporter.ofType("finding.raised")).toMatchObject([
      { kind: "no_node_reachable" },
    ]);
  });

  test("is not claimed when the gateway only saw a recovery before our next probe", async () => {
    const active = { healthy: {}, unhealthy: { interval: 60 } };
    const { hear, reporter, probe } = start({ ...forgotten, checks: { active } });
    await hear(5, knows);
    probe.mockResolvedValue({ kind: "status", status: 200 });
    await hear(200, says("healthy", { success: 2 }));
    expect(reporter.ofType("finding.raised")).toEqual([]);
  });
});

describe("forgotten state", () => {
  test.each([
    ["from one poll to the next", []],
    ["across a moment without a checker", [one()]],
    ["across a restart", [down, down, {}]],
  ])("is found %s, and stays for five minutes", async (_name, between) => {
    const { hear, kinds } = start();
    for (const answer of [knows, ...between, says()]) await hear(1, answer);
    await hear(295, knows);
    expect(kinds()).toEqual(["forgotten_state"]);
    await hear(6, knows);
    expect(kinds()).toEqual([]);
  });

  test.each([
    [
      "a recovery",
      [knows, says("mostly_unhealthy", { success: 1 }), says("healthy", { success: 2 })],
    ],
    ["a restart after a recovery", [knows, says("healthy", { success: 2 }), down, says()]],
    ["a new checker", [{}, says()]],
    [
      "the old shape, which has no counters",
      [[], [dead]].map((up) => [oldEntry("upstreams/1", [dead], up)]),
    ],
  ])("is not found in %s", async (_name, answers) => {
    const { hear, kinds, verdict } = start();
    for (const answer of answers) await hear(1, answer);
    expect([verdict(), kinds()]).toEqual(["healthy", []]);
  });

  test.each([
    [true, ["forgotten_state"]],
    [false, []],
  ])("after a long silence needs our own probes to see the node down: %s", async (probe, found) => {
    const { hear, kinds } = start(forgotten, { probe });
    await hear(1, knows);
    await hear(100, down);
    await hear(1, says());
    expect(kinds()).toEqual(found);
  });
});

describe("nodes from service discovery", () => {
  const service = { service_name: "pay", discovery_type: "dns", checks: forgotten.checks };

  test("are those of all gateways, probed by us, and kept when no gateway reports any", async () => {
    const { hear, upstream, node, verdict } = start(service, { hosts: ["a.test", "b.test"] });
    const addresses = () => upstream("upstreams/1").addresses;
    await hear(3, one(reported(alive)), knows);
    expect([addresses(), node(dead).status, verdict()]).toEqual([
      [dead, alive],
      "unhealthy",
      "unlisted",
    ]);
    await hear(
      1,
      one(reported(alive)),
      one(reported(alive), reported(dead, "healthy", {}, { purge_time: 1 })),
    );
    expect(addresses()).toEqual([alive]);
    await hear(1, down, {});
    expect(upstream("upstreams/1")).toMatchObject({
      addresses: [alive],
      notes: [expect.stringContaining("last known")],
    });
  });

  test("are subject to probes.deny, and go when the service is another", async () => {
    const { hear, limit, node, probe, put } = start(service);
    limit({ deny: ["127.0.0.0/8"] });
    await hear(2, knows);
    expect([node(dead).status, probe.mock.calls]).toEqual(["unchecked", []]);
    put("upstreams/1", { ...service, service_name: "cart" });
    expect(node()).toBeUndefined();
  });
});

test("stopping ends the polls without another event", async () => {
  const { hear, stop, running, reporter } = start();
  await hear(2, knows);
  const seen = reporter.events.length;
  stop();
  await running;
  expect([reporter.events.length, vi.getTimerCount()]).toEqual([seen, 0]);
});
