import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { startBackend } from "@/lab/backend";
import { reported, startControlApi } from "@/test/control-api";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";

test("a file gives nodes, verdicts, findings and changes, across a restart, and keeps no secret", async () => {
  const backend = await stopAfterTest(startBackend());
  const api = await stopAfterTest(
    startControlApi([{ name: "/upstreams/u1", type: "http", nodes: [reported(backend.address)] }]),
  );
  const dir = scratchForTest();
  const active = { req_headers: ["Key: canary"], healthy: {}, unhealthy: {} };
  const write = (nodes, ...more) => {
    const routes = [{ id: "r1", uri: "/a", upstream_id: "u1" }, ...more];
    const consumers = [{ username: "jack", plugins: { "key-auth": { key: "canary" } } }];
    const upstreams = [{ id: "u1", nodes, checks: { active } }];
    writeFileSync(join(dir, "apisix.yaml"), `${stringify({ routes, upstreams, consumers })}#END\n`);
  };
  write({ [backend.address]: 1 });
  const config = { apisixFiles: [{ name: "edge", file: "apisix.yaml", gateways: [api.url] }] };
  let server = await serveForTest(config, { dir });
  const findings = async () =>
    (await server.state()).findings.map(({ kind, key }) => `${kind} ${key}`).sort();
  const changes = async () =>
    (await server.events("object.changed")).map(({ change, key, inferred }) => [
      change,
      key,
      inferred,
    ]);
  await expect.poll(server.state).toMatchObject({
    watches: [{ id: "edge", kind: "file", status: "live", objects: 3 }],
    nodes: [{ upstream: "edge/upstreams/u1", status: "healthy", configStale: false }],
    gateways: [{ verdicts: { [`edge/upstreams/u1@${backend.address}`]: { status: "healthy" } } }],
  });

  const byVariable = { id: "r2", upstream: { nodes: { "${{HOST}}:80": 1 } } };
  write({}, byVariable);
  await expect.poll(findings).toEqual(["no_nodes /upstreams/u1"]);
  const { unchecked } = await server.get("health");
  expect(unchecked.find(({ why }) => why.includes("VARIABLES")).what).toBe(
    "Upstream edge/routes/r2",
  );

  await server.stop();
  server = await serveForTest(config, { dir });
  await expect.poll(findings).toEqual(["no_nodes /upstreams/u1"]);
  await expect.poll(server.state).toMatchObject({ watches: [{ status: "live", resyncs: 0 }] });

  await server.stop();
  write(7, byVariable);
  server = await serveForTest(config, { dir });
  await expect.poll(findings).toEqual(["invalid_value /upstreams/u1"]);
  expect(await changes()).toEqual([
    ["added", "/routes/r2", false],
    ["modified", "/upstreams/u1", false],
    ["modified", "/upstreams/u1", true],
  ]);
  expect(
    JSON.stringify([await server.state(), await server.events(), server.logged]),
  ).not.toContain("canary");

  await server.reload({});
  await expect
    .poll(server.state)
    .toMatchObject({ watches: [], upstreams: [], findings: [], gateways: [] });
});
