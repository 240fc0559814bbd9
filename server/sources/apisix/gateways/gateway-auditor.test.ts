import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { oldEntry, reported } from "@/test/control-api";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { alive, dead, down, knows, one, says, startGateways as start } from "@/test/start-gateways";
import { raiseHealthFindings } from "@/server/sources/raise-health-findings";

vi.mock("./fetch-report", { spy: true });
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const ok = { kind: "status", status: 200 };
const after = (ms, result) => () => new Promise((resolve) => setTimeout(resolve, ms, result));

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
    ["time out", after(5000, { kind: "timeout", reason: "no answer within 5 s" }), 26],
    ["hang in the handshake", after(5000, { kind: "tcp", reason: "no TLS handshake" }), 20],
    ["get a late 503", after(4000, { kind: "status", status: 503 }), 32],
    ["get a prompt 503", after(10, { kind: "status", status: 503 }), 12],
  ])("allows for the time taken by probes that %s", async (_name, answer, seconds) => {
    const active = { timeout: 5, healthy: {}, unhealthy: { timeouts: 4, tcp_failures: 3 } };
    const { hear, findings, probe } = start({ nodes: { [dead]: 1 }, checks: { active } });
    probe.mockImplementation(answer);
    await hear(40, {});
    await hear(seconds - 6, says());
    expect(findings()).toEqual([]);
    await hear(14, says());
    expect(findings()).toEqual([expect.stringContaining(`longer than the ${seconds} s`)]);
  });

  test("allows for timeouts when a node that refused has begun to hang", async () => {
    const { hear, findings, probe } = start({ ...forgotten, nodes: { [dead]: 1 } });
    await hear(5, {});
    probe.mockImplementation(after(5000, { kind: "timeout", reason: "no answer within 5 s" }));
    await hear(20, {});
    await hear(40, says());
    expect(findings()).toEqual([expect.stringContaining("longer than the 14 s")]);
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
      "one change in the old shape",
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

describe("forgotten state without blank counters", () => {
  const worker = (...healthy) => [oldEntry("upstreams/1", [alive, dead], [alive, ...healthy])];
  const failedOnce = says("mostly_healthy", { tcp_failure: 1 });
  const finding = `/apisix/upstreams/1: Gateway a.test forgot that ${dead} was down: it went back into use while every probe from here failed.`;

  test.each([
    [true, [finding]],
    [false, []],
  ])("after a first probe that failed needs our own probes: %s", async (probe, found) => {
    const { hear, findings } = start(forgotten, { probe });
    await hear(5, knows);
    await hear(1, failedOnce);
    expect(findings()).toEqual(found);
  });

  test("is not a short recovery that we saw too", async () => {
    const { hear, kinds, probe } = start();
    await hear(5, knows);
    probe.mockResolvedValue(ok);
    await hear(10, down);
    probe.mockResolvedValue({ kind: "tcp", reason: "connection refused" });
    await hear(10, down);
    await hear(1, failedOnce);
    expect(kinds()).toEqual([]);
  });

  test("is found in the old shape, once it is not workers that disagree", async () => {
    const { hear, findings } = start();
    await hear(5, worker());
    await hear(2, worker(dead));
    await hear(8, worker());
    expect(findings()).toEqual([]);
    await hear(3, worker());
    expect(findings()).toEqual([finding]);
  });

  test("is not a recovery that an old gateway saw before our next probe", async () => {
    const active = { healthy: {}, unhealthy: { interval: 60 } };
    const { hear, reporter, probe } = start({ ...forgotten, checks: { active } });
    await hear(5, worker());
    probe.mockResolvedValue(ok);
    await hear(200, worker(dead));
    expect(reporter.ofType("finding.raised")).toEqual([]);
  });

  test("is not claimed when no node can be reached from here", async () => {
    const all = [1, 2, 3, 4, 5].map((port) => `127.0.0.1:${port}`);
    const harness = start({ ...forgotten, nodes: Object.fromEntries(all.map((at) => [at, 1])) });
    raiseHealthFindings(harness);
    await harness.hear(5, [oldEntry("upstreams/1", all, [])]);
    await harness.hear(30, [oldEntry("upstreams/1", all, all)]);
    expect(harness.kinds()).toEqual(["no_node_reachable"]);
  });
});
