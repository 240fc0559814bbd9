import { expect, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import empty from "@/test/data/ingress-upstream.json";
import { serveForTest } from "@/test/serve-for-test";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";

async function start(values, { source = {}, fireAfter = "0s" } = {}) {
  const etcd = await stopAfterTest(startEtcd());
  const receiver = await stopAfterTest(startReceiver());
  const put = (path, value) => etcd.put(`/apisix/${path}`, JSON.stringify(value));
  for (const [path, value] of Object.entries(values)) await put(path, value);
  const server = await serveForTest({
    etcd: [{ name: "gw", endpoints: [etcd.url], ...source }],
    alerts: {
      fireAfter,
      resolveAfter: "0s",
      groupWait: "0s",
      receivers: [{ type: "webhook", name: "hook", url: receiver.url }],
    },
  });
  const problems = async () => (await server.get("health")).problems.map(({ id }) => id).sort();
  const findings = async () => (await server.state()).findings.map(({ id }) => id).sort();
  const paged = () =>
    receiver.bodies.flatMap(({ alerts, ...body }) => alerts.map((one) => ({ ...body, ...one })));
  return { server, put, problems, findings, paged };
}

const split = (...weighted_upstreams) => ({ "traffic-split": { rules: [{ weighted_upstreams }] } });

test("every way in which an enabled route can lead to no nodes is an outage, and no other", async () => {
  const { server, problems, findings, paged } = await start({
    "upstreams/by-id": empty,
    "routes/by-id": { uri: "/a", upstream_id: "by-id" },
    "routes/inline": { uri: "/b", upstream: { nodes: {} } },
    "services/s": { upstream: empty },
    "routes/of-service": { uri: "/c", service_id: "s" },
    "stream_routes/tcp": { upstream: empty },
    "upstreams/canary": empty,
    "upstreams/resting": empty,
    "routes/split": {
      uri: "/d",
      plugins: split(
        { upstream_id: "canary", weight: 1 },
        { upstream: { nodes: [] }, weight: 1 },
        { upstream_id: "resting", weight: 0 },
        { upstream: { nodes: [] }, weight: 0 },
      ),
    },
    "routes/off": { uri: "/e", status: 0, upstream: empty },
    "upstreams/unused": empty,
    "upstreams/broken": { nodes: 7 },
    "routes/broken": { uri: "/f", upstream_id: "broken" },
    "routes/discovered": { uri: "/g", upstream: { service_name: "pay", discovery_type: "dns" } },
  });
  const out = ["routes/inline", "routes/split/traffic-split/0.1", "services/s", "stream_routes/tcp"]
    .concat("upstreams/by-id", "upstreams/canary")
    .map((path) => `gw/${path}`);
  const invalid = "invalid_value:gw/upstreams/broken";
  await expect.poll(findings).toEqual([invalid, ...out.map((id) => `no_nodes:${id}`)]);
  expect(await problems()).toEqual([invalid, ...out.map((id) => `upstream_down:${id}`)]);
  await expect
    .poll(() =>
      paged()
        .map(({ kind, subject }) => `${kind} ${subject}`)
        .sort(),
    )
    .toEqual(out.map((id) => `upstream_down ${id}`));
  const { unchecked } = await server.get("health");
  expect(unchecked.toSorted((a, b) => a.what.localeCompare(b.what))).toMatchObject([
    { what: "The gateways of gw" },
    { what: "Upstream gw/routes/discovered", fix: expect.stringContaining("gateways") },
    { what: "Upstream gw/upstreams/broken", why: expect.stringContaining("invalid") },
  ]);
});

test("an alert goes on firing when the dead nodes are taken away, and ends when one is back", async () => {
  const backend = await stopAfterTest(startBackend({ status: 503 }));
  const filled = { ...empty, nodes: { [backend.address]: 1 } };
  const { server, put, findings, paged } = await start({
    "upstreams/1": filled,
    "routes/1": { uri: "/", upstream_id: 1 },
  });
  const outages = () => paged().filter(({ kind }) => kind === "upstream_down");
  await expect.poll(outages).toHaveLength(1);
  await put("upstreams/1", empty);
  await expect.poll(findings).toEqual(["no_nodes:gw/upstreams/1"]);
  expect(await server.get("health")).toMatchObject({
    tone: "bad",
    headline: "Upstream shop_web_80 has no nodes.",
  });

  backend.status = 200;
  await put("upstreams/1", filled);
  await expect.poll(outages).toMatchObject([{ status: "firing" }, { status: "resolved" }]);
  expect(JSON.stringify(outages())).toContain("recovered");
});

test("it needs no probe, and an upstream that gets its nodes a moment later pages nobody", async () => {
  const { server, put, problems, findings, paged } = await start(
    { "upstreams/1": empty, "routes/1": { uri: "/", upstream_id: 1 } },
    { source: { probe: false }, fireAfter: "1m" },
  );
  const alerts = async () => (await server.get("alerts")).alerts;
  await expect.poll(alerts).toMatchObject([{ kind: "upstream_down" }]);
  await put("upstreams/1", { ...empty, nodes: { "127.0.0.1:1": 1 } });
  await expect.poll(alerts).toEqual([]);
  await expect.poll(findings).toEqual([]);
  expect([await problems(), paged()]).toEqual([[], []]);
});
