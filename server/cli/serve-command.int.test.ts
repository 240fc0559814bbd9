import { expect, test } from "vitest";
import { sharedApiServer } from "@/test/api-servers";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { runBin } from "@/test/run-bin";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";

async function serving(args, dir = undefined) {
  const { child, ended, url } = runBin(["serve", "--port", "0", ...args], dir);
  const base = await url();
  const get = async (path) => (await fetch(`${base}/api/v1/${path}`)).json();
  const eventsAfter = async (seq) => (await get(`events?after=${seq}&limit=1000`)).events;
  const reloads = async () =>
    (await eventsAfter(0)).filter(({ type }) => type === "config.reloaded");
  return { child, ended, eventsAfter, reloads, state: () => get("state") };
}

test("a reload leaves untouched sources alone, and a bad file leaves them all", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const server = await sharedApiServer();
  const backend = await stopAfterTest(startBackend());
  await backend.kill();
  const unhealthy = { interval: 0.1, tcp_failures: 2 };
  const checks = { active: { healthy: { interval: 0.1 }, unhealthy } };
  await etcd.put(
    "/apisix/upstreams/1",
    JSON.stringify({ nodes: { [backend.address]: 1 }, checks }),
  );

  const { dir, write } = kubeconfigDir();
  const gw = { name: "gw", endpoints: [etcd.url] };
  const raw = (name) => ({ ...gw, name, layout: "raw", prefix: `/${name}` });
  const clusters = [
    { name: "prod", kubeconfig: server.kubeconfig(), watch: [{ resource: "nodes" }] },
  ];
  write("w.yaml", { etcd: [gw, raw("old")], clusters });
  const { child, ended, eventsAfter, reloads, state } = await serving(["--config", "w.yaml"], dir);
  const watches = async () =>
    (await state()).watches.map(({ id, status }) => `${id} ${status}`).sort();
  await expect.poll(watches).toEqual(["gw live", "old live", "prod/nodes live"]);
  await expect
    .poll(state)
    .toMatchObject({ nodes: [{ status: "unhealthy" }], clusters: [{ ready: "True" }] });
  const before = await state();

  write("w.yaml", "etcd:\n  - name: gw\n    endpoints: a\n    pasword: hunter2\n");
  await expect
    .poll(async () => (await state()).run.configRejected?.problems)
    .toEqual([expect.stringMatching(/w\.yaml:4: etcd\[0\]\.pasword: .* Did you mean password\?$/)]);

  write("w.yaml", { etcd: [gw, raw("new")], clusters });
  await expect.poll(watches).toEqual(["gw live", "new live", "prod/nodes live"]);
  child.kill("SIGHUP");
  await expect.poll(reloads).toMatchObject([
    { added: ["etcd new"], changed: [], removed: ["etcd old"] },
    { added: [], changed: [], removed: [] },
  ]);

  const after = await state();
  expect(after.run.configRejected).toBeUndefined();
  expect(after.nodes).toMatchObject([{ status: "unhealthy", since: before.nodes[0].since }]);
  expect(after.clusters).toMatchObject([{ ready: "True", since: before.clusters[0].since }]);
  const events = await eventsAfter(before.seq);
  const restarts = events.filter(({ type }) =>
    /\.(added|listed|resynced|configured|removed)$/.test(type),
  );
  expect(restarts.map(({ type, watch, watches }) => `${type} ${watch ?? watches}`).sort()).toEqual([
    "etcd.configured gw,new",
    "watch.added new",
    "watch.listed new",
    "watch.removed old",
  ]);

  child.kill("SIGTERM");
  const { code, stdout } = await ended;
  expect(code).toBe(0);
  expect(JSON.stringify([events, stdout])).not.toContain("hunter2");
});

test("SIGHUP does not end a server that has no file", async () => {
  const { child, ended, reloads } = await serving([]);
  child.kill("SIGHUP");
  await expect.poll(reloads).toHaveLength(1);
  child.kill("SIGTERM");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});
