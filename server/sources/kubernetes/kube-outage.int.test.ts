import { expect, test } from "vitest";
import { startFaultProxy } from "@/lab/fault-proxy";
import { ownApiServer, sharedApiServer } from "@/test/api-servers";
import { briefPauses } from "@/test/run-watch";
import { stopAfterTest } from "@/test/stop-after-test";
import { configMapsIn, watchKube } from "@/test/watch-kube";

async function startCluster(options = {}) {
  const server = await stopAfterTest(ownApiServer(options));
  return { etcd: server.etcd, server, maps: await configMapsIn(server, "shop") };
}

test("a silent link stops being live within 30 s, while a quiet watch beside it stays live", async () => {
  const server = await sharedApiServer();
  const maps = await configMapsIn(server, "silent-link");
  const link = await stopAfterTest(startFaultProxy(server.port));
  const stalled = watchKube(
    server.kubeconfig({ server: `https://127.0.0.1:${link.port}` }),
    maps.selection,
  );
  const quiet = watchKube(server.kubeconfig(), { resource: "pods", namespace: "silent-link" });
  await Promise.all([stalled.until("live"), quiet.until("live")]);
  const listedAt = quiet.state().revision;
  const [silenced, requestsBefore] = [Date.now(), quiet.requests.length];

  link.silence();
  await maps.create("meanwhile");
  await stalled.until("retrying");
  link.heal();
  expect(stalled.liveAfter(silenced)).toBeLessThan(30_000);
  expect(stalled.errors()[0]).toMatch(/^no sign of life for \d+ s$/);

  expect(quiet.statuses().map(({ to }) => to)).toEqual(["live"]);
  expect(quiet.requests.length - requestsBefore).toBeLessThanOrEqual(
    (Date.now() - silenced) / 3000,
  );
  const renewal = new URLSearchParams(quiet.requests.at(-1).split("?")[1]);
  expect(renewal.get("resourceVersion")).toBe(quiet.reporter.sightings.at(-1).revision);
  expect(Number(renewal.get("resourceVersion"))).toBeGreaterThanOrEqual(Number(listedAt));
  expect(quiet.requests.filter((path) => path.includes("watch=")).length).toBeGreaterThan(1);

  await expect.poll(stalled.changes).toEqual(["added silent-link/meanwhile"]);
});

test("a restart empties the watch cache, so a watch that has missed something resyncs and says so", async () => {
  const { server, maps } = await startCluster();
  const link = await stopAfterTest(startFaultProxy(server.port));
  const watch = watchKube(
    server.kubeconfig({ server: `https://127.0.0.1:${link.port}` }),
    maps.selection,
    briefPauses,
  );
  await watch.until("live");

  link.cut();
  await maps.create("missed");
  await server.kill();
  await server.start();
  link.heal();

  await expect.poll(watch.changes).toEqual(["added shop/missed?"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "expired", added: 1 }]);
});

test("without a watch cache a restart loses nothing, and a restore beneath it is one `rewound` resync", async () => {
  const { etcd, server, maps } = await startCluster({ watchCache: false });
  await maps.create("kept");
  const snapshot = await etcd.snapshot();
  const watch = watchKube(server.kubeconfig(), maps.selection, briefPauses);
  await watch.until("live");

  await server.kill();
  await expect.poll(() => watch.state().error).toMatch(/ECONNREFUSED/);
  await server.start();
  await maps.create("undone");
  await expect.poll(watch.changes).toEqual(["added shop/undone"]);
  expect(watch.resyncs()).toEqual([]);

  // Far enough ahead that the server's own writes as it starts cannot pass the cursor again.
  for (let i = 0; i < 200; i++) await etcd.put("/padding", "");
  await maps.label("kept", { undone: "too" });
  await expect.poll(watch.changes).toHaveLength(2);
  await server.kill();
  await etcd.restore(snapshot);
  await server.start();

  await expect.poll(watch.resyncs).toHaveLength(1);
  await maps.create("after");
  await expect
    .poll(() => watch.changes().slice(2))
    .toEqual(["modified shop/kept?", "deleted shop/undone?", "added shop/after"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "rewound" }]);
});

test("a restore beneath a server that keeps running is found at a renewal", async () => {
  const { etcd, server, maps } = await startCluster({ watchCache: false });
  const snapshot = await etcd.snapshot();
  for (let i = 0; i < 200; i++) await etcd.put("/padding", "");
  await maps.create("undone");
  const timing = { streamSeconds: 2, versionHoldsMs: 500 };
  const watch = watchKube(server.kubeconfig(), maps.selection, { timing, ...briefPauses });
  await watch.until("live");

  await etcd.restore(snapshot);
  await expect.poll(watch.resyncs).toMatchObject([{ cause: "rewound", deleted: 1 }]);
});
