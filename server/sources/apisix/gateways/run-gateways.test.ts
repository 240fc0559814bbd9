import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { entry, oldEntry, reported } from "@/test/control-api";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { alive, dead, down, knows, one, says, startGateways as start } from "@/test/start-gateways";
import { fetchVersion } from "./fetch-report";

// Minutes pass here, so the answers are given without a socket. Those have their own tests.
vi.mock("./fetch-report", { spy: true });
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

describe("a verdict", () => {
  test("is an event only when it changes, and is gone while the gateway is unreachable", async () => {
    const { hear, gateway, verdict, reporter } = start();
    expect(gateway()).toMatchObject({ status: "unknown", verdicts: {} });
    const told = () => reporter.events.filter(({ type }) => type.startsWith("gateway")).length;
    await hear(1, knows);
    expect([told(), reporter.ofType("gateway.verdicts").length]).toEqual([5, 1]);
    await hear(20, knows);
    expect(told()).toBe(5);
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
    [[{ id: 1 }], "the answer is not what APISIX's Control API sends"],
    [undefined, "the answer is not what APISIX's Control API sends"],
    [[{ name: "/staging/upstreams/1", nodes: [] }], "it serves another prefix than /apisix/"],
  ])("is not taken from %j", async (answer, error) => {
    const { hear, gateway } = start();
    await hear(1, answer);
    expect(gateway()).toMatchObject({ status: "unreachable", error });
  });

  test.each([
    ["new", (path) => entry(path, reported(dead)), { ip: "127.0.0.1", status: "healthy" }],
    ["old", (path) => oldEntry(path, [dead], [dead]), { host: "127.0.0.1" }],
  ])("is lost only for the upstream whose %s entry cannot be read", async (_shape, good, odd) => {
    const { hear, verdict, gateway } = start();
    const bad = (path) => ({ ...good(path), nodes: [...good(path).nodes, odd] });
    await hear(1, [null, bad("upstreams/9"), { name: 5 }, good("upstreams/1")]);
    expect([gateway().status, verdict()]).toEqual(["reachable", "healthy"]);
    await hear(1, [bad("upstreams/1")]);
    expect([gateway().status, verdict()]).toEqual(["reachable", "unlisted"]);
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

describe("a gateway's version", () => {
  test("is the configured one from the start, and then it is not asked", async () => {
    const { hear, gateway } = start(forgotten, { version: "3.9" });
    expect(gateway().version).toBe("3.9");
    await hear(3, knows);
    expect([gateway().version, fetchVersion.mock.calls]).toEqual(["3.9", []]);
  });

  test("is asked for once, and again when it comes back", async () => {
    const { hear, gateway } = start();
    fetchVersion.mockResolvedValue("3.6.0");
    await hear(20, knows);
    await hear(2, down);
    expect([gateway().version, fetchVersion.mock.calls.length]).toEqual(["3.6.0", 1]);
    fetchVersion.mockResolvedValue("3.18.0");
    await hear(2, knows);
    expect(gateway().version).toBe("3.18.0");
  });

  test("is otherwise what the shape of its report tells", async () => {
    const { hear, gateway } = start();
    await hear(1, [oldEntry("upstreams/1", [alive], [alive])]);
    await hear(15, {});
    expect(gateway().version).toBe("3.2 or older");
    await hear(1, knows);
    expect(gateway().version).toBeUndefined();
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

  test("are not believed for what they said before a failed poll", async () => {
    const { hear, verdict } = start();
    for (const answer of [worker(alive), down, {}]) await hear(1, answer);
    expect([verdict(alive), verdict()]).toEqual(["not_checking", "not_checking"]);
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
