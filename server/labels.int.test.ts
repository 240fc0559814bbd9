import { expect, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { ownApiServer } from "@/test/api-servers";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";

test("labels come from the config and, if they are listed, from upstreams and cluster objects", async () => {
  const api = await stopAfterTest(ownApiServer());
  const dead = await stopAfterTest(startBackend());
  await dead.kill();
  const labels = { team: "pay", unlisted: "swordfish" };
  await api.request("POST", "/api/v1/nodes", { metadata: { name: "n1", labels } });
  await api.request("PATCH", "/api/v1/nodes/n1/status", {
    status: { conditions: [{ type: "Ready", status: "False", reason: "Scripted" }] },
  });
  const checks = { active: { unhealthy: { interval: 1, tcp_failures: 1 } } };
  const upstream = { labels, nodes: { [dead.address]: 1 }, checks };
  await api.etcd.put("/apisix/routes/1", JSON.stringify({ uri: "/pay", upstream_id: 1 }));
  await api.etcd.put("/apisix/upstreams/1", JSON.stringify(upstream));

  const owned = (env) => ({ labels: { env }, labelsFrom: ["team"] });
  const server = await serveForTest({
    etcd: [{ name: "gw", endpoints: [api.etcd.url], ...owned("edge") }],
    clusters: [
      {
        name: "eu",
        kubeconfig: api.kubeconfig(),
        watch: [{ resource: "nodes" }],
        ...owned("prod"),
      },
    ],
    alerts: {},
  });
  const labelsOf = (route, list) => async () =>
    Object.fromEntries((await server.get(route))[list].map(({ kind, labels }) => [kind, labels]));
  const labelled = async () => {
    const { upstream_down, kube_node_not_ready } = await labelsOf("health", "problems")();
    return [upstream_down, kube_node_not_ready];
  };
  await expect.poll(labelled).toEqual([
    { env: "edge", team: "pay" },
    { env: "prod", team: "pay" },
  ]);
  await expect.poll(labelsOf("alerts", "alerts")).toMatchObject({
    upstream_down: { team: "pay", source: "gw", upstream: "gw/upstreams/1" },
    kube_node_not_ready: { team: "pay", cluster: "eu" },
  });
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  expect(metrics).toContain(
    'watchglass_cluster_label_info{cluster="eu",label="env",value="prod"} 1',
  );
  expect(metrics).not.toContain("swordfish");
});
