import { expect, test } from "vitest";
import reported from "@/test/data/forgotten-node-upstream.json";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { etcdBehindLink } from "@/test/watch-etcd";
import { startBackend } from "@/lab/backend";

test("forgotten node: a compaction resync keeps a dead node dead, and releases a deleted upstream", async () => {
  const { etcd, link } = await etcdBehindLink();
  const [live, dead, doomed] = await Promise.all(
    [1, 2, 3].map(() => stopAfterTest(startBackend())),
  );
  await dead.kill();
  const put = (id, ...backends) => {
    const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
    return etcd.put(`/apisix/upstreams/${id}`, JSON.stringify({ ...reported, nodes }));
  };
  await put(1, live, dead);
  await put(2, doomed);
  const source = {
    name: "gw",
    endpoints: [`127.0.0.1:${link.port}`],
    prefix: "/apisix",
    layout: "apisix",
  };
  const server = await serveForTest({ etcd: [source] });
  const node = async ({ address }) =>
    (await server.state()).nodes.find((it) => it.address === address);
  const probedAgain = async (backend, times) => {
    const target = backend.requests + times;
    await expect.poll(() => backend.requests).toBeGreaterThanOrEqual(target);
  };
  await expect.poll(() => node(dead)).toMatchObject({ status: "unhealthy", configStale: false });
  const before = await node(dead);
  const { seq } = await server.state();

  link.cut();
  await expect.poll(() => node(live)).toMatchObject({ status: "healthy", configStale: true });
  await etcd.delete("/apisix/upstreams/2");
  await put(1, live, dead);
  const compactedAt = await etcd.compact();
  // The watch is down, so the deletion is not known yet, and the probes go on.
  await probedAgain(doomed, 1);
  link.heal();

  await expect
    .poll(() => server.events("watch.resynced"))
    .toMatchObject([
      { watch: "gw", cause: "compacted", compactedAt, added: 0, modified: 1, deleted: 1 },
    ]);
  expect(await node(doomed)).toBeUndefined();
  await probedAgain(live, 1);
  const lastProbes = doomed.connections;
  await probedAgain(live, 3);
  expect(doomed.connections).toBe(lastProbes);

  const { since, counters } = before;
  expect(await node(dead)).toMatchObject({
    status: "unhealthy",
    since,
    counters,
    configStale: false,
  });
  const flips = (await server.events("node.status")).filter((event) => event.seq > seq);
  expect(flips.filter(({ address }) => address === dead.address)).toEqual([]);
});
