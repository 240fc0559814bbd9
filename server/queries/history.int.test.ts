import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startApiServer } from "@/lab/api-server";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { butStalls } from "@/test/but-stalls";
import { readIncident } from "@/test/incident-files";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { configMapsIn } from "@/test/watch-kube";
import { labRecordings } from "./incidents/incidents";

const quick = { healthy: { interval: 0.1 }, unhealthy: { interval: 0.1 } };
const upstream = ({ address }, active = {}) =>
  JSON.stringify({ nodes: { [address]: 1 }, checks: { active: { ...quick, ...active } } });
const told = (events) =>
  events.map(({ change, key, inferred }) => `${change} ${key}${inferred ? "?" : ""}`);
const allLive = (server) =>
  expect
    .poll(async () => (await server.state()).watches.every(({ status }) => status === "live"))
    .toBe(true);
const send = (server, method, path, body, headers = {}) =>
  fetch(`${server.url}/api/v1/${path}`, {
    method,
    headers,
    body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
  });

test("what changed during a restart is replayed from the saved cursor, or found by a resync", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const api = await stopAfterTest(startApiServer({ etcd, watchCache: false }));
  const maps = await configMapsIn(api, "shop");
  const dead = await stopAfterTest(startBackend({ status: 503 }));
  await etcd.put("/apisix/upstreams/1", upstream(dead));
  await etcd.put("/apisix/upstreams/2", upstream(dead));
  await maps.create("a");
  const config = {
    etcd: [{ name: "gw", endpoints: [etcd.url] }],
    clusters: [{ name: "prod", kubeconfig: api.kubeconfig(), watch: [maps.selection] }],
  };
  const statuses = async (server) =>
    (await server.state()).nodes.map(({ status, stale }) => (stale ? "stale" : status));

  const first = await serveForTest(config);
  await allLive(first);
  await expect.poll(() => statuses(first)).toEqual(["unhealthy", "unhealthy"]);
  const { seq } = await first.state();
  await first.stop();
  await etcd.put("/apisix/routes/1", "{}");
  await etcd.delete("/apisix/routes/1");
  await maps.label("a", { edited: "once" });
  await maps.create("b");

  const second = await serveForTest(config, first);
  const changes = async (server) => told(await server.events("object.changed")).sort();
  const replayed = [
    "added /apisix/routes/1",
    "added shop/b",
    "deleted /apisix/routes/1",
    "modified shop/a",
  ];
  await expect.poll(() => changes(second)).toEqual(replayed);
  await expect.poll(() => statuses(second)).toEqual(["unhealthy", "unhealthy"]);
  expect(await second.events("watch.resynced")).toEqual([]);
  await second.stop();
  await etcd.delete("/apisix/upstreams/2");
  await maps.remove("a");
  await etcd.compact();

  const third = await serveForTest(config, first);
  await expect
    .poll(() => changes(third))
    .toEqual([...replayed, "deleted /apisix/upstreams/2?", "deleted shop/a?"].sort());
  const resync = { cause: "restart", added: 0, modified: 0, deleted: 1 };
  expect(await third.events("watch.resynced")).toMatchObject([resync, resync]);
  await expect.poll(() => statuses(third)).toEqual(["unhealthy"]);
  expect((await third.events("node.status")).filter((event) => event.seq > seq)).toEqual([]);
  expect((await third.state()).watches.map(({ objects }) => objects)).toEqual([1, 1]);

  // With its sources gone, the state is only what was last known, and says so.
  await third.stop();
  await Promise.all([api.kill(), etcd.kill()]);
  const fourth = await serveForTest({ etcd: config.etcd }, first);
  await expect.poll(fourth.state).toMatchObject({
    watches: [{ id: "gw", status: "retrying", objects: 1 }],
    nodes: [{ status: "unhealthy", stale: true, configStale: true }],
    clusters: [],
  });
  expect(await fourth.get("objects?watch=gw")).toMatchObject({
    objects: [{ key: "/apisix/upstreams/1" }],
  });
});

test("a reload leaves untouched sources alone, and a changed one loses neither events nor health", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const dead = await stopAfterTest(startBackend({ status: 503 }));
  await etcd.put("/apisix/upstreams/1", upstream(dead));
  const source = (name, more = {}) => ({ name, endpoints: [etcd.url], ...more });
  const server = await serveForTest({
    etcd: [source("kept"), source("edited"), source("dropped")],
  });
  await expect
    .poll(async () => (await server.state()).nodes.map(({ status }) => status))
    .toEqual(Array(3).fill("unhealthy"));
  const { seq } = await server.state();

  const writing = etcd.put("/apisix/routes/1", "{}");
  await server.reload({
    etcd: [source("kept"), source("edited", { audit: "1h" }), source("new", { layout: "raw" })],
  });
  await writing;
  await allLive(server);

  const since = async () => (await server.events()).filter((event) => event.seq > seq);
  const about = async (watch) =>
    (await since())
      .filter((event) => event.watch === watch && event.type !== "upstream.configured")
      .map(({ type }) => type);
  await expect.poll(() => about("kept")).toEqual(["object.changed"]);
  await expect
    .poll(async () => (await about("edited")).sort())
    .toEqual(["object.changed", "watch.added", "watch.status"]);
  expect((await since()).filter(({ type }) => type === "node.status")).toEqual([]);
  expect(await server.events("config.reloaded")).toMatchObject([
    { added: ["etcd new"], changed: ["etcd edited"], removed: ["etcd dropped"] },
  ]);
  const after = await server.state();
  expect(after.watches).toMatchObject([{ id: "kept" }, { id: "edited" }, { id: "new" }]);
  // Nodes are in the order in which their sources happened to finish listing.
  expect(after.nodes.map(({ upstream, status }) => `${upstream} ${status}`).sort()).toEqual([
    "edited/upstreams/1 unhealthy",
    "kept/upstreams/1 unhealthy",
  ]);
});

async function serverWithIncident(config = {}) {
  const backend = await stopAfterTest(startBackend());
  const upstreams = [{ id: "pay", ...JSON.parse(upstream(backend)) }];
  const server = await serveForTest({ upstreams, ...config });
  const until = (status) =>
    expect.poll(async () => (await server.state()).nodes[0].status).toBe(status);
  await until("healthy");
  const from = (await server.state()).at;
  backend.status = 503;
  await until("unhealthy");
  const to = (await server.state()).at;
  const note = await (
    await send(server, "POST", "notes", { from: to, text: "<b>down</b>", author: "on call" })
  ).json();
  return { server, backend, from, to, note };
}

test("an exported range replays on a fresh server, with its notes and latency, and dials nothing", async () => {
  const { server, backend, from, to, note } = await serverWithIncident();
  const answer = await fetch(`${server.url}/api/v1/export?from=${from}&to=${to}`);
  expect(answer.headers.get("content-disposition")).toMatch(
    /^attachment; filename="incident-\d{8}T\d{6}Z\.watchglass"$/,
  );
  const file = Buffer.from(await answer.arrayBuffer());
  const original = [await server.get(`state?at=${from}`), await server.get(`state?at=${to}`)];
  await server.stop();

  const fresh = await serveForTest();
  await fresh.state();
  const { connections } = backend;
  const { id } = await (await send(fresh, "POST", "incidents", file)).json();
  expect(await (await send(fresh, "POST", "incidents", file)).json()).toMatchObject({ id });
  const replayed = [
    await fresh.get(`incidents/${id}/state?at=${from}`),
    await fresh.get(`incidents/${id}/state?at=${to}`),
  ];
  expect(replayed.map(({ nodes }) => nodes[0].status)).toEqual(["healthy", "unhealthy"]);
  expect(replayed).toEqual(original);
  expect(await fresh.get(`incidents/${id}/notes`)).toEqual({ notes: [note] });
  const series = `series?id=node-latency:static/pay@${backend.address}&from=${from}&to=${to}`;
  expect((await fresh.get(`incidents/${id}/${series}`)).points.length).toBeGreaterThan(0);

  expect((await send(fresh, "POST", `incidents/${id}/notes`, note)).status).toBe(404);
  expect(await fresh.state()).toMatchObject({ nodes: [], watches: [] });
  expect(backend.connections).toBe(connections);
});

test("a saved incident outlasts retention and a restart, and its notes can still be edited", async () => {
  const history = { retention: "3s" };
  const { server, from, to, note } = await serverWithIncident({ history });
  const saved = await (
    await send(server, "POST", "incidents/save", { title: "Payments", from, to })
  ).json();
  await expect
    .poll(async () => {
      await send(server, "PUT", `notes/${note.id}`, { ...note, text: "edited" });
      return (await server.get(`state?at=${to}`)).status;
    })
    .toBe(404);
  expect((await server.get("events?after=0")).keptFrom).toBeGreaterThan(1);
  await server.stop();

  const again = await serveForTest({ history }, server);
  const shipped = (await labRecordings().ids()).map((id) => ({ id }));
  expect((await again.get("incidents")).incidents).toMatchObject([
    { id: saved.id, title: "Payments", origin: "saved", from, to },
    ...shipped,
  ]);
  expect((await again.get(`incidents/${saved.id}/state`)).nodes).toMatchObject([
    { status: "unhealthy" },
  ]);
  expect((await again.get(`incidents/${saved.id}/notes`)).notes).toMatchObject([
    { text: "edited" },
  ]);

  expect((await send(again, "DELETE", `notes/${note.id}`)).status).toBe(204);
  expect(await again.get("notes")).toEqual({ notes: [] });
  expect(await again.get(`incidents/${saved.id}/notes`)).toEqual({ notes: [] });

  await send(again, "POST", "notes", { from, text: "afterwards", author: "on call" });
  const file = readFileSync(join(server.dir, "data", "incidents", `${saved.id}.watchglass`));
  expect((await readIncident(file)).slice.notes).toMatchObject([{ text: "afterwards" }]);
  writeFileSync(join(server.dir, "data", "incidents", "stray.watchglass"), "junk");
  expect((await send(again, "DELETE", `incidents/${saved.id}`)).status).toBe(204);
  expect(await again.get("incidents")).toMatchObject({
    incidents: shipped,
    unreadable: [{ id: "stray" }],
  });
});

test.each([
  ["a foreign file", "incidents", Buffer.from("junk"), {}, 400, "not a Watchglass incident file"],
  ["an oversized file", "incidents", Buffer.alloc(65 * 2 ** 20), {}, 413, "at most 64 MiB"],
  [
    "a note with no author",
    "notes",
    { from: "2026-01-01T00:00:00Z", text: "a" },
    {},
    400,
    "author must be text",
  ],
  [
    "a note past the year 9999",
    "notes",
    { from: "9999-12-31T23:59:59-05:00", text: "a", author: "b" },
    {},
    400,
    "1970 to 9999",
  ],
  ["a note that is not JSON", "notes", Buffer.from("{"), {}, 400, "must be JSON"],
  [
    "a write from another site",
    "notes",
    {},
    { origin: "http://portal.example" },
    403,
    "may not use this server",
  ],
])(
  "%s is refused with the cause, and changes nothing",
  async (_what, path, body, headers, status, detail) => {
    const server = await serveForTest();
    const before = butStalls(await server.events());
    const answer = await send(server, "POST", path, body, headers);
    expect(await answer.json()).toMatchObject({ status, detail: expect.stringContaining(detail) });
    expect(butStalls(await server.events())).toEqual(before);
    const folder = join(server.dir, "data", "incidents");
    expect(existsSync(folder) ? readdirSync(folder) : []).toEqual([]);
  },
);
