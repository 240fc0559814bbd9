import { afterAll, beforeAll, expect, test } from "vitest";
import { startApiServer } from "@/lab/api-server";
import { startBalancer } from "@/lab/balancer";
import { hasControllers } from "@/lab/binaries";
import { startControllerManager, startScheduler } from "@/lab/controllers";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { Teardown } from "@/lab/teardown";
import { watchControlPlane } from "@/test/control-plane";
import { stopAfterTest } from "@/test/stop-after-test";

const teardown = new Teardown();
let one, two, etcdLink, url, keys, names;

beforeAll(async () => {
  const etcd = await teardown.keep(startEtcd());
  etcdLink = await teardown.keep(startFaultProxy(Number(new URL(etcd.url).port)));
  const options = { shutdownDelaySeconds: 2, flags: ["--etcd-readycheck-timeout=1s"] };
  one = await teardown.keep(startApiServer({ etcd, ...options }));
  const linked = { url: `http://127.0.0.1:${etcdLink.port}` };
  two = await teardown.keep(startApiServer({ etcd: linked, keys: one.keys, ...options }));
  url = `https://127.0.0.1:${(await teardown.keep(startBalancer([one, two]))).port}`;
  keys = { kubeconfig: one.kubeconfig({ server: url }), apiServers: [one.url, two.url] };
  names = [one, two].map(({ port }) => `127.0.0.1:${port}`);
});
afterAll(() => teardown.run());

const both = (status) => ({ [names[0]]: status, [names[1]]: status });

test("a replica is trusted by the cluster's name, and not by its own address", async () => {
  // The certificate is for localhost and 127.0.0.1, and this address is neither.
  const alias = `[::ffff:7f00:1]:${one.port}`;
  const trusting = await watchControlPlane({ ...keys, apiServers: [alias] });
  await expect.poll(trusting.statuses("apiServers")).toEqual({ [alias]: "ready" });

  const kubeconfig = one.kubeconfig({ server: `https://${alias}` });
  const doubting = await watchControlPlane({ kubeconfig, apiServers: [one.url] });
  await expect
    .poll(async () => (await doubting.state()).apiServers)
    .toMatchObject([{ status: "unknown", reason: expect.stringContaining("is not trusted") }]);
});

test("without apiServers, identity Leases stand in, and the rest is said to be unchecked", async () => {
  const { state, health, change, statuses } = await watchControlPlane({ ...keys, apiServers: [] });
  const unchecked = async () => (await health()).unchecked.map(({ what }) => what);
  // Two on one host share a Lease.
  await expect
    .poll(async () => (await state()).apiServers)
    .toMatchObject([{ by: "lease", status: "ready" }]);
  expect(await unchecked()).toContain("Each API server of prod");

  await change({ apiServers: keys.apiServers });
  await expect.poll(statuses("apiServers")).toEqual(both("ready"));
  expect(await unchecked()).not.toContain("Each API server of prod");
});

test("one of two that is cut from etcd is named with its checks and pages, while the cluster is Ready", async () => {
  const probe = { failureThreshold: "5s", timeout: "10s" };
  const { health, statuses, paged, cluster, metrics } = await watchControlPlane({ ...keys, probe });
  await expect.poll(statuses("apiServers")).toEqual(both("ready"));
  etcdLink.cut();

  const id = `api_server_down:prod/${names[1]}`;
  await expect
    .poll(async () => (await health()).problems.find((problem) => problem.id === id))
    .toMatchObject({
      title: `API server ${names[1]} of prod is down (1 of 2)`,
      detail: expect.stringMatching(/^failing checks: etcd.*; 1 of 2 API servers is down$/),
    });
  await expect.poll(paged).toEqual([id]);
  expect(await cluster()()).toMatchObject({ ready: "True" });
  expect(await metrics()).toContain(
    `watchglass_api_server_up{cluster="prod",server="${names[1]}"} 0`,
  );

  etcdLink.heal();
  await expect.poll(statuses("apiServers")).toEqual(both("ready"));
});

test.skipIf(!hasControllers())(
  "a rolling restart of API servers and controllers pages nobody",
  async () => {
    const options = { server: one, url, leaseSeconds: 10 };
    const start = () =>
      Promise.all(
        [startControllerManager, startScheduler].map((each) => stopAfterTest(each(options))),
      );
    const leaders = await start();
    const { statuses, paged, problems, events } = await watchControlPlane(keys, {
      fireAfter: "2s",
    });
    const running = { "kube-controller-manager": "renewing", "kube-scheduler": "renewing" };
    await expect.poll(statuses("controllers")).toEqual(running);

    for (const server of [one, two]) {
      await server.drain();
      await server.start();
      await expect.poll(statuses("apiServers")).toEqual(both("ready"));
    }
    await start();
    await Promise.all(leaders.map((leader) => leader.terminate()));
    const handOvers = async () =>
      (await events("controller.observed")).filter(({ holderWas }) => holderWas);
    await expect.poll(handOvers).toHaveLength(2);
    await expect.poll(problems).toEqual({});

    const seen = (await events("apiserver.observed", "controller.observed")).map(
      ({ status }) => status,
    );
    expect(seen).toEqual(expect.arrayContaining(["draining", "restarting"]));
    expect(seen).not.toContain("lapsed");
    expect(paged()).toEqual([]);
  },
  240_000,
);

// Last, since the API servers do not come back from it.
test("a dead cluster explains its API servers, and is the only page", async () => {
  const { statuses, problems, paged } = await watchControlPlane({
    ...keys,
    probe: { failureThreshold: "1s" },
  });
  await expect.poll(statuses("apiServers")).toEqual(both("ready"));
  await Promise.all([one.kill(), two.kill()]);

  const dead = "cluster_not_ready:prod";
  await expect.poll(paged).toContain(dead);
  const { [dead]: cause, ...effects } = await problems();
  expect(Object.keys(effects)).toEqual(
    expect.arrayContaining(names.map((name) => `api_server_down:prod/${name}`)),
  );
  expect([cause, ...new Set(Object.values(effects))]).toEqual([null, dead]);
  expect(paged()).toEqual([dead]);
});
