import { expect, test } from "vitest";
import { stopAfterTest } from "@/test/stop-after-test";
import { etcdBehindLink } from "@/test/watch-etcd";
import { fetchReport } from "@/server/sources/apisix/gateways/fetch-report";
import { readReport } from "@/server/sources/apisix/gateways/read-report";
import { startBackend } from "@/lab/backend";
import { startModelGateway } from "./model-gateway";
import { statusOf } from "./traffic";

/** A gateway with a dead node in `orders`, which it has found, and one live node in `coupons`. */
async function gatewayWithDeadNode(policy) {
  const { etcd, link } = await etcdBehindLink();
  const [live, dead, coupons] = await Promise.all(
    [1, 2, 3].map(() => stopAfterTest(startBackend())),
  );
  await dead.kill();
  async function put(id, backends, interval) {
    const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
    const checks = { active: { timeout: 10, healthy: { interval }, unhealthy: { interval } } };
    await etcd.put(`/apisix/upstreams/${id}`, JSON.stringify({ nodes, checks }));
    await etcd.put(`/apisix/routes/${id}`, JSON.stringify({ uri: `/${id}`, upstream_id: id }));
  }
  await put("orders", [live, dead], 0.02);
  await put("coupons", [coupons], 0.02);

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
  expect(await lab.checked()).toEqual(["upstreams/orders", "upstreams/coupons"]);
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
