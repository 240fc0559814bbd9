import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { sharedApiServer } from "@/test/api-servers";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";

async function live(config, options = {}) {
  const server = await serveForTest(config, options);
  const isLive = async () =>
    (await server.state()).watches.every(({ status }) => status === "live");
  await expect.poll(isLive).toBe(true);
  const modified = async () =>
    (await server.events("object.changed")).filter(({ change }) => change === "modified");
  return { ...server, modified };
}

test("an edit in etcd is told field by field: as it happens, by a resync, and after a restart", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const link = await stopAfterTest(startFaultProxy(etcd.port));
  const limit = (count) =>
    etcd.put(
      "/apisix/routes/1",
      JSON.stringify({ uri: "/pay", plugins: { "limit-count": { count } } }),
    );
  const counted = (before, after) => [{ path: "plugins.limit-count.count", before, after }];
  await limit(5000);
  const config = { etcd: [{ name: "gw", endpoints: [`127.0.0.1:${link.port}`] }] };
  const first = await live(config);

  await limit(5);
  await expect.poll(first.modified).toMatchObject([{ fields: counted(5000, 5), inferred: false }]);
  link.cut();
  await limit(6);
  await etcd.put("/other", "1");
  await etcd.compact();
  link.heal();
  await expect.poll(first.modified).toMatchObject([{}, { fields: counted(5, 6), inferred: true }]);

  await first.stop();
  await limit(7);
  const second = await live(config, { dir: first.dir });
  await expect.poll(second.modified).toMatchObject([{}, {}, { fields: counted(6, 7) }]);
});

test("an edit in a cluster names the client that made it, and not the one that wrote last", async () => {
  const api = await sharedApiServer();
  const path = "/apis/apps/v1/namespaces/fields/deployments";
  const app = {
    name: "app",
    image: "web:1",
    resources: { limits: { memory: "1Gi" } },
    env: [{ name: "DB", value: "SECRET-a" }],
  };
  const labels = { app: "web" };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [app] } },
  };
  await api.request("POST", "/api/v1/namespaces", { metadata: { name: "fields" } });
  await api.request("POST", `${path}?fieldManager=helm`, { metadata: { name: "web" }, spec });
  const watch = [{ resource: "deployments", namespace: "fields" }];
  const server = await live({ clusters: [{ name: "prod", kubeconfig: api.kubeconfig(), watch }] });

  const edited = {
    ...app,
    resources: { limits: { memory: "64Mi" } },
    env: [{ name: "DB", value: "SECRET-b" }],
  };
  await api.request("PATCH", `${path}/web?fieldManager=kubectl-edit`, {
    spec: { template: { spec: { containers: [edited] } } },
  });
  await api.request("PATCH", `${path}/web/status?fieldManager=controller`, {
    status: { replicas: 1 },
  });

  const at = "spec.template.spec.containers[app]";
  await expect.poll(server.modified).toMatchObject([
    {
      by: "kubectl-edit",
      fields: [
        { path: `${at}.env[DB].value` },
        { path: `${at}.resources.limits.memory`, before: "1Gi", after: "64Mi" },
      ],
    },
    { by: "controller", fields: [{ path: "status.replicas", after: 1, change: "added" }] },
  ]);
  expect(JSON.stringify(await server.events())).not.toContain("SECRET-");
});

test("of a watched Secret only the metadata is fetched, and a change to its data is still told", async () => {
  const api = await sharedApiServer();
  const path = "/api/v1/namespaces/fields-secret/secrets";
  await api.request("POST", "/api/v1/namespaces", { metadata: { name: "fields-secret" } });
  // Random, so that it stays large when it is compressed.
  const data = () => ({ password: randomBytes(500_000).toString("base64") });
  await api.request("POST", path, { metadata: { name: "db" }, data: data() });
  const link = await stopAfterTest(startFaultProxy(api.port));
  const kubeconfig = api.kubeconfig({ server: `https://127.0.0.1:${link.port}` });
  const watch = [{ resource: "secrets", namespace: "fields-secret" }];
  const server = await live({
    clusters: [{ name: "prod", kubeconfig, watch, builtInWatches: false }],
  });

  await api.request("PATCH", `${path}/db?fieldManager=rotator`, { data: data() });
  await expect.poll(server.modified).toMatchObject([{ by: "rotator", fields: [{ path: "data" }] }]);
  expect(link.bytesDown).toBeGreaterThan(0);
  expect(link.bytesDown).toBeLessThan(400_000);
});
