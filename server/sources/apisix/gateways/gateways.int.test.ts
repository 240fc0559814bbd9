import { expect, test } from "vitest";
import { entry, reported, startControlApi } from "@/test/control-api";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";

const active = {
  timeout: 5,
  healthy: { interval: 1 },
  unhealthy: { interval: 1, http_failures: 1 },
};
const checked = ({ address }) => ({ nodes: { [address]: 1 }, checks: { active } });

test("verdicts and findings are in the state, and come back after a reload and a restart", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const backend = await stopAfterTest(startBackend({ status: 503 }));
  const says = (...verdict) => [entry("upstreams/1", reported(backend.address, ...verdict))];
  const api = await stopAfterTest(startControlApi(says("unhealthy", { http_failure: 5 })));
  await etcd.put("/apisix/upstreams/1", JSON.stringify(checked(backend)));
  await etcd.put("/apisix/routes/1", JSON.stringify({ upstream_id: 2 }));
  const source = { name: "gw", endpoints: [`127.0.0.1:${etcd.port}`], gateways: [api.url] };

  let server = await serveForTest({ etcd: [source] });
  const findings = async () =>
    (await server.state()).findings.map(({ kind, key }) => `${kind} ${key}`).sort();
  const standing = ["all_nodes_down /apisix/upstreams/1", "dangling_reference /apisix/routes/1"];
  await expect.poll(server.state).toMatchObject({
    gateways: [
      {
        status: "reachable",
        verdicts: { [`gw/upstreams/1@${backend.address}`]: { counters: { http: 5 } } },
      },
    ],
  });
  api.reply = says();
  await expect.poll(findings).toEqual([...standing, "forgotten_state /apisix/upstreams/1"]);
  const changes = await server.events("node.status");

  const reloaded = { etcd: [{ ...source, gateways: [] }] };
  await server.reload(reloaded);
  await expect.poll(findings).toEqual(standing);
  expect((await server.state()).gateways).toEqual([]);

  await server.stop();
  server = await serveForTest(reloaded, { dir: server.dir });
  await expect.poll(findings).toEqual(standing);
  expect(await server.events("node.status")).toEqual(changes);
});

test("a gateway that lacks a write is stale until it has it, and is never asked for its config", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const put = async (uri) => {
    await etcd.put(
      "/apisix/routes/1",
      JSON.stringify({ uri, upstream: { nodes: { "127.0.0.1:1": 1 } } }),
    );
    return etcd.revision();
  };
  let index = await put("/old");
  const api = await stopAfterTest(
    startControlApi((response, url) =>
      response.end(
        url === "/metrics" ? `apisix_etcd_modify_indexes{key="routes"} ${index}\n` : "{}",
      ),
    ),
  );
  const gateways = [{ control: api.url, metrics: `${api.url}/metrics`, staleAfter: "1s" }];
  const server = await serveForTest({ etcd: [{ name: "gw", endpoints: [etcd.url], gateways }] });
  const problems = async () => (await server.get("health")).problems;
  await expect.poll(server.state).toMatchObject({ gateways: [{ config: { status: "current" } }] });

  const newest = await put("/new");
  await expect
    .poll(problems)
    .toMatchObject([{ kind: "gateway_stale_config", detail: expect.stringContaining("routes/1") }]);
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  const labels = `{source="gw",gateway="${api.address}"}`;
  expect(metrics).toContain(`watchglass_gateway_config_revision${labels} ${index}\n`);
  expect(metrics).toContain(`watchglass_gateway_config_etcd_revision${labels} ${newest}\n`);

  index = newest;
  await expect.poll(problems).toEqual([]);
  // Before APISIX 3.12, a GET of /v1/routes, /v1/upstreams or /v1/services breaks live traffic.
  expect([...new Set(api.requests.map(({ url }) => url))].sort()).toEqual([
    "/metrics",
    "/v1/healthcheck",
    "/v1/server_info",
  ]);
});

test("a last valid value outlasts a reload of its source, and goes with the source", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const api = await stopAfterTest(startControlApi());
  await etcd.put("/apisix/upstreams/1", JSON.stringify({ nodes: { "127.0.0.1:1": 1 } }));
  await etcd.put("/apisix/routes/1", JSON.stringify({ upstream_id: 1 }));
  const source = { name: "gw", endpoints: [`127.0.0.1:${etcd.port}`] };
  const server = await serveForTest({ etcd: [source] });
  const kept = {
    upstreams: [{ addresses: ["127.0.0.1:1"], routes: [{ id: "gw/routes/1" }] }],
    findings: [{ message: expect.stringContaining("still in use") }],
  };
  await expect.poll(server.state).toMatchObject({ upstreams: kept.upstreams });
  await etcd.put("/apisix/upstreams/1", "{oops");
  await expect.poll(server.state).toMatchObject(kept);

  await server.reload({ etcd: [{ ...source, gateways: [api.url] }] });
  await expect.poll(server.state).toMatchObject({ ...kept, gateways: [{ status: "reachable" }] });

  await server.reload({ etcd: [] });
  await expect.poll(server.state).toMatchObject({ upstreams: [], findings: [] });
  await server.reload({ etcd: [source] });
  await expect.poll(server.state).toMatchObject({
    upstreams: [{ addresses: [] }],
    findings: [{ message: expect.stringContaining("No valid value") }],
  });
});

test("a denied loopback address gets no connection until a reload allows it", async () => {
  const backend = await stopAfterTest(startBackend());
  const upstreams = [{ id: "a", ...checked(backend) }];
  const server = await serveForTest({ upstreams, probes: { deny: ["127.0.0.0/8"] } });
  await expect.poll(server.state).toMatchObject({ nodes: [{ status: "unchecked" }] });
  expect(backend.connections).toBe(0);

  await server.reload({ upstreams, probes: { maxRate: 0.5 } });
  await expect
    .poll(server.state)
    .toMatchObject({ nodes: [{ status: "healthy" }], findings: [{ kind: "probes_slowed" }] });
});
