import { expect, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { ownApiServer } from "@/test/api-servers";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";

const PODS = "/api/v1/namespaces/default/pods";

test("a route's outage leads to its pods' cluster node, and shows the edit before it", async () => {
  const api = await stopAfterTest(ownApiServer());
  const backends = [await stopAfterTest(startBackend()), await stopAfterTest(startBackend())];
  const setReady = (status) =>
    api.request("PATCH", "/api/v1/nodes/n4/status", {
      status: { conditions: [{ type: "Ready", status, reason: "Scripted" }] },
    });
  await api.request("POST", "/api/v1/nodes", { metadata: { name: "n4" } });
  await setReady("True");
  for (const [index, { port }] of backends.entries()) {
    const name = `web-abc-${index}`;
    const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-abc", uid: "1" };
    await api.request("POST", PODS, {
      metadata: { name, labels: { "pod-template-hash": "abc" }, ownerReferences: [owner] },
      spec: {
        nodeName: "n4",
        hostNetwork: true,
        containers: [{ name: "app", image: "web", ports: [{ containerPort: port }] }],
      },
    });
    const status = {
      phase: "Running",
      podIP: "127.0.0.1",
      conditions: [{ type: "Ready", status: "True" }],
    };
    await api.request("PATCH", `${PODS}/${name}/status`, { status });
  }
  const checks = {
    active: { healthy: { interval: 1 }, unhealthy: { interval: 1, tcp_failures: 1 } },
  };
  const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
  const upstream = (retries) =>
    api.etcd.put(
      "/apisix/upstreams/1",
      JSON.stringify({ name: "checkout", nodes, checks, retries }),
    );
  await upstream(2);
  await api.etcd.put("/apisix/routes/1", JSON.stringify({ uri: "/checkout", upstream_id: 1 }));

  const server = await serveForTest({
    etcd: [{ name: "gw", endpoints: [api.etcd.url], fronts: "prod" }],
    clusters: [
      {
        name: "prod",
        kubeconfig: api.kubeconfig(),
        grace: "1s",
        watch: [{ resource: "nodes" }, { resource: "pods" }],
      },
    ],
  });
  const tied = async () => (await server.state()).nodes.flatMap(({ pod }) => pod?.key ?? []).sort();
  await expect.poll(tied).toEqual(["default/web-abc-0", "default/web-abc-1"]);
  await expect.poll(async () => (await server.get("health")).tone).toBe("ok");

  await upstream(0);
  await api.etcd.put(
    "/apisix/routes/2",
    JSON.stringify({ uri: "/other", upstream: { nodes: { "127.0.0.1:1": 1 } } }),
  );
  await setReady("False");
  await Promise.all(backends.map((backend) => backend.kill()));

  const outage = async () =>
    (await server.get("health")).problems.find(({ kind }) => kind === "upstream_down");
  await expect.poll(outage).toMatchObject({
    explainedBy: "kube_node_not_ready:prod/Node/n4",
    detail: expect.stringMatching(/^its 2 nodes are pods of default\/web on n4, which is NotReady/),
    affects: [{ routes: ["/checkout"] }],
  });
  const { objects, since: before } = await outage();
  const { changes } = await server.get(
    `changes?${new URLSearchParams({ objects: JSON.stringify(objects), before })}`,
  );
  expect(changes).toMatchObject([
    { key: "/apisix/upstreams/1", fields: [{ path: "retries", before: 2, after: 0 }] },
  ]);

  await api.request("DELETE", `${PODS}/web-abc-0?gracePeriodSeconds=0`);
  await expect.poll(tied).toEqual(["default/web-abc-1"]);
  expect((await server.get(`state?at=${before}`)).nodes.filter(({ pod }) => pod)).toHaveLength(2);
});
