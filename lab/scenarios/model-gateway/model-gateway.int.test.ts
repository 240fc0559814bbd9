import { describe, expect, test } from "vitest";
import { recordedReply, recording } from "@/test/apisix-recordings";
import { stopAfterTest } from "@/test/stop-after-test";
import { etcdBehindLink } from "@/test/watch-etcd";
import { fetchReport } from "@/server/sources/apisix/gateways/fetch-report";
import { readReport } from "@/server/sources/apisix/gateways/read-report";
import { startBackend } from "@/lab/backend";
import { startModelGateway } from "./model-gateway";
import { statusOf } from "./traffic";

/** A gateway with a dead node in `orders`, which it has found, and two live nodes in `coupons`. */
async function gatewayWithDeadNode(policy) {
  const { etcd, link } = await etcdBehindLink();
  const [live, dead, coupons, spare] = await Promise.all(
    [1, 2, 3, 4].map(() => stopAfterTest(startBackend())),
  );
  await dead.kill();
  async function put(id, backends, interval) {
    const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
    const checks = { active: { timeout: 10, healthy: { interval }, unhealthy: { interval } } };
    await etcd.put(`/apisix/upstreams/${id}`, JSON.stringify({ nodes, checks }));
    await etcd.put(`/apisix/routes/${id}`, JSON.stringify({ uri: `/${id}`, upstream_id: id }));
  }
  await put("orders", [live, dead], 0.02);
  await put("coupons", [coupons, spare], 0.02);

  const endpoint = `http://127.0.0.1:${link.port}`;
  const gateway = await stopAfterTest(startModelGateway({ policy, endpoint, prefix: "/apisix" }));
  await expect.poll(gateway.isWatching).toBe(true);
  await statusOf(gateway, "/orders");
  await statusOf(gateway, "/coupons");

  const checkers = async () =>
    readReport(await fetchReport(gateway.controlUrl, new AbortController().signal), "/apisix/")
      .targets;
  const deadNode = async () =>
    (await checkers()).get("upstreams/orders")?.find(({ port }) => port === dead.port);
  await expect.poll(deadNode).toMatchObject({ status: "unhealthy", counters: { tcp: 2 } });

  return {
    etcd,
    gateway,
    deadNode,
    checked: async () => [...(await checkers()).keys()],
    async fourOrders() {
      const statuses = [];
      while (statuses.length < 4) statuses.push(await statusOf(gateway, "/orders"));
      return statuses.sort();
    },
    /** The probes of `coupons` in the time of several of `orders`. */
    async couponProbes() {
      const probedAgain = async (target = live.requests + 5) =>
        expect.poll(() => live.requests).toBeGreaterThanOrEqual(target);
      await probedAgain();
      const before = coupons.requests;
      await probedAgain();
      return coupons.requests - before;
    },
    async compactPastWatch({ interval = 0.02 } = {}) {
      link.cut();
      await put("orders", [live, dead], interval);
      await etcd.delete("/apisix/upstreams/coupons");
      await etcd.compact();
      link.heal();
      await expect.poll(gateway.resyncs).toBe(1);
    },
  };
}

test("the model that drops its checkers sends half its requests to a dead node after a resync", async () => {
  const lab = await gatewayWithDeadNode("drops-checkers");
  expect(await lab.fourOrders()).toEqual([200, 200, 200, 200]);

  // The new checker must not find the node dead again before the test has looked.
  await lab.compactPastWatch({ interval: 600 });
  expect(await lab.checked()).toEqual([]);
  expect(await lab.fourOrders()).toEqual([200, 200, 502, 502]);
  expect(await lab.deadNode()).toMatchObject({
    status: "healthy",
    counters: { success: 0, http: 0, tcp: 0, timeout: 0 },
  });
});

test("the model that never releases keeps a dead node dead, and probes a deleted upstream", async () => {
  const lab = await gatewayWithDeadNode("never-releases");
  await lab.compactPastWatch();
  expect(await lab.fourOrders()).toEqual([200, 200, 200, 200]);
  // As in APISIX, the report goes by the config, so nothing there shows the leak.
  expect(await lab.checked()).toEqual(["upstreams/orders"]);
  expect(await lab.couponProbes()).toBeGreaterThan(0);
});

test("the model that reconciles keeps a dead node dead, and releases a deleted upstream", async () => {
  const lab = await gatewayWithDeadNode("reconciles");
  await lab.compactPastWatch();
  expect(await lab.checked()).toEqual(["upstreams/orders"]);
  expect(await lab.fourOrders()).toEqual([200, 200, 200, 200]);
  expect(await lab.couponProbes()).toBe(0);
});

test("a deletion that the watch delivers releases that checker alone, with no resync", async () => {
  const lab = await gatewayWithDeadNode("never-releases");
  await lab.etcd.delete("/apisix/upstreams/coupons");
  await expect.poll(lab.checked).toEqual(["upstreams/orders"]);
  expect(await lab.couponProbes()).toBe(0);
  expect(await statusOf(lab.gateway, "/coupons")).toBe(503);
  expect(await statusOf(lab.gateway, "/nowhere")).toBe(404);
  expect(lab.gateway.resyncs()).toBe(0);
});

describe("a model answers as the recorded APISIX 3.6.0 did", () => {
  const json = async (url) => (await fetch(url)).json();
  const byName = (entries) => entries.toSorted((a, b) => a.name.localeCompare(b.name));

  async function start(link) {
    const endpoint = `http://127.0.0.1:${link.port}`;
    const options = { policy: "drops-checkers", endpoint, prefix: "/apisix" };
    const gateway = await stopAfterTest(startModelGateway(options));
    await expect.poll(gateway.isWatching).toBe(true);
    return { ...gateway, report: () => json(`${gateway.controlUrl}/v1/healthcheck`) };
  }

  test("through the incident, reply for reply", async () => {
    const { etcd, link } = await etcdBehindLink();
    const [live, dead] = await Promise.all([1, 2].map(() => stopAfterTest(startBackend())));
    await dead.kill();
    const gateway = await start(link);
    expect(await gateway.report()).toEqual({});
    const withOurPorts = (text) =>
      text.replaceAll("27001", live.port).replaceAll("27009", dead.port);
    for (const { key, value } of recording("3.6.0/incident-etcd"))
      await etcd.put(key, withOurPorts(value));

    const inOrder = ([{ nodes, ...entry }]) => ({
      ...entry,
      nodes: Array.isArray(nodes) ? nodes.toSorted((a, b) => a.port - b.port) : nodes,
    });
    const [known, dropped, ...relearning] = recording("3.6.0/incident-natural")
      .filter(({ body }) => body)
      .map(({ body }) => inOrder(JSON.parse(withOurPorts(JSON.stringify(body)))));
    const answers = (reply) =>
      expect.poll(async () => inOrder(await gateway.report())).toEqual(reply);
    await expect.poll(() => statusOf(gateway, "/inc")).not.toBe(404);
    await answers(known);

    link.cut();
    for (const value of ["1", "2"]) await etcd.put("/elsewhere", value);
    await etcd.compact();
    link.heal();
    await answers(dropped);
    await statusOf(gateway, "/inc");
    expect(relearning).toHaveLength(3);
    for (const reply of relearning) await answers(reply);
  });

  test("for an upstream with one node, and for one that has had no request", async () => {
    const { etcd, link } = await etcdBehindLink();
    const { address } = await stopAfterTest(startBackend());
    const keys = ["/apisix/upstreams/idle", "/apisix/upstreams/singleok"];
    for (const { key, value } of recording("3.6.0/estate-etcd")) {
      if (keys.includes(key)) await etcd.put(key, value.replaceAll("127.0.0.1:27001", address));
    }
    await etcd.put("/apisix/routes/1", JSON.stringify({ uri: "/", upstream_id: "singleok" }));
    const gateway = await start(link);
    expect(await statusOf(gateway, "/")).toBe(200);
    const [{ body }] = recording("3.6.0/estate-healthcheck");
    expect(byName(await gateway.report())).toEqual(
      byName(body.filter(({ name }) => keys.includes(name))),
    );
  });

  test("in its metrics, before, while and after its link is cut", async () => {
    const { etcd, link } = await etcdBehindLink();
    /** From each recorded revision to the one that its key got here. */
    const revisions = new Map([["0", "0"]]);
    async function write(name) {
      const keys = recording(name).sort((a, b) => a.mod_revision - b.mod_revision);
      for (const { key, value, mod_revision } of keys) {
        if (revisions.has(String(mod_revision))) continue;
        await etcd.put(key, value);
        revisions.set(String(mod_revision), String(await etcd.revision()));
      }
    }
    const recorded = (phase, path) => recordedReply("3.6.0/stale-replies", phase, path);
    async function answers(phase) {
      const lines = recorded(phase, "/apisix/prometheus/metrics")
        // Watchglass reads none of these.
        .filter((line) => !/max_modify_index|prev_index|x_etcd_index/.test(line))
        .map((line) => line.replace('"vm"', '"model"'))
        .map((line) => line.replace(/(?<=indexes.* )\d+$/, (revision) => revisions.get(revision)));
      const scrape = async () =>
        (await (await fetch(gateway.metricsUrl)).text()).trim().split("\n");
      await expect.poll(scrape).toEqual(lines);
    }

    await write("3.6.0/stale-etcd-before");
    const gateway = await start(link);
    await answers("in sync");
    const { version } = recorded("in sync", "/v1/server_info");
    expect(await json(`${gateway.controlUrl}/v1/server_info`)).toMatchObject({ version });

    link.cut();
    await write("3.6.0/stale-etcd-after");
    for (const path of ["upstreams/blue", "routes/gone"]) await etcd.delete(`/apisix/${path}`);
    await answers("link cut");
    link.heal();
    await answers("caught up");
  });
});
