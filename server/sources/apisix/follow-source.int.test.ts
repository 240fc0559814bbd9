import { expect, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";

test("after a restart without etcd, nodes are probed where the record is enough, and a dead one stays in view", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const [up, dead, guarded] = await Promise.all(
    [200, 503, 503].map((status) => stopAfterTest(startBackend({ status }))),
  );
  const put = (id, backends, more = {}) => {
    const active = { healthy: {}, unhealthy: { http_failures: 1 }, ...more };
    const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
    return etcd.put(
      `/apisix/routes/${id}`,
      JSON.stringify({ upstream: { nodes, checks: { active } } }),
    );
  };
  await put("plain", [up, dead], { http_path: "/up", host: "shop.test" });
  await put("guarded", [guarded], { req_headers: ["Authorization: canary"] });
  const config = { etcd: [{ name: "gw", endpoints: [etcd.url] }] };
  let server = await serveForTest(config);
  const nodes = async () =>
    Object.fromEntries(
      (await server.state()).nodes.map(({ address, status, stale, configStale }) => [
        address,
        [status, stale && "stale", configStale && "by old config"].filter(Boolean).join(" "),
      ]),
    );
  const fresh = {
    [up.address]: "healthy",
    [dead.address]: "unhealthy",
    [guarded.address]: "unhealthy",
  };
  await expect.poll(nodes).toEqual(fresh);
  const { upstreams } = await server.state();

  await server.stop();
  await etcd.kill();
  const asked = guarded.connections;
  server = await serveForTest(config, { dir: server.dir });
  await expect.poll(nodes).toEqual({
    [up.address]: "healthy by old config",
    [dead.address]: "unhealthy by old config",
    [guarded.address]: "unhealthy stale by old config",
  });
  expect((await server.state()).upstreams).toEqual(upstreams);
  expect(guarded.connections).toBe(asked);
  expect((await server.get("health")).problems.map(({ title }) => title)).toEqual(
    expect.arrayContaining([
      `${dead.address} is down`,
      `${guarded.address} was down when last seen`,
    ]),
  );

  await etcd.start();
  await expect.poll(nodes).toEqual(fresh);
});
