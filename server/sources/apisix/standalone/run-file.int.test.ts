import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { startBackend } from "@/lab/backend";
import { createAuthority } from "@/lab/certificates";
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

test("a file's edits have fields and its certificates are watched, and no secret is stored or exported", async () => {
  const dir = scratchForTest();
  const notAfter = new Date(Date.now() + 2 * 86_400_000);
  const { cert } = await (await createAuthority()).issueServer({ notAfter });
  const write = (count, pin) => {
    const plugins = { "limit-count": { count, redis_password: pin } };
    const consumers = [{ username: "jack", plugins: { "limit-count": { count: pin } } }];
    const ssls = [{ id: "s1", cert, key: `canary${pin}` }];
    const routes = [{ id: "r1", uri: "/a", plugins }];
    writeFileSync(join(dir, "apisix.yaml"), `${stringify({ routes, consumers, ssls })}#END\n`);
  };
  write(5000, 975312468);
  const config = { apisixFiles: [{ name: "edge", file: "apisix.yaml" }] };
  const server = await serveForTest(config, { dir });
  await expect
    .poll(async () => (await server.get("health")).problems.map(({ title }) => title))
    .toContainEqual(expect.stringContaining("certificate in edge/ssls/s1 ends within 3 days"));

  write(5, 864201357);
  const edits = async () =>
    Object.fromEntries(
      (await server.events("object.changed")).map(({ key, fields }) => [key, fields]),
    );
  await expect.poll(edits).toEqual({
    "/routes/r1": [
      { path: "plugins.limit-count.count", before: 5000, after: 5 },
      { path: "plugins.limit-count.redis_password" },
    ],
    "/consumers/jack": [{ path: "plugins.limit-count.count" }],
    "/ssls/s1": [{ path: "key" }],
  });

  const range = new URLSearchParams(await server.get("extent"));
  const read = async (route) =>
    Buffer.from(await (await fetch(`${server.url}/api/v1/${route}?${range}`)).arrayBuffer());
  const told = [
    await read("timeline.md"),
    await read("timeline.csv"),
    gunzipSync(await read("export")),
  ];
  await server.stop();
  const stored = readdirSync(dir, { recursive: true })
    .filter((name) => name.includes("history.db"))
    .map((name) => readFileSync(join(dir, name)));
  for (const bytes of [...told, Buffer.concat(stored)]) {
    expect(bytes.includes("redis_password")).toBe(true);
    expect(bytes.toString()).not.toMatch(/975312468|864201357|canary/);
  }
});
