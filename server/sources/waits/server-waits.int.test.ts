import { beforeAll, expect, test } from "vitest";
import { WAIT_LIMITS } from "@/lib/kinds/wait/wait";
import { startFaultProxy } from "@/lab/fault-proxy";
import { sharedApiServer } from "@/test/api-servers";
import { emptyDatabase } from "@/test/replicas";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { configMapsIn } from "@/test/watch-kube";

const DONE = "jsonpath={.metadata.labels.done}=yes";
let server, kubeconfig, maps;

beforeAll(async () => {
  server = await sharedApiServer();
  kubeconfig = server.kubeconfig();
  maps = await configMapsIn(server, "waits");
  await maps.create("idle");
});

function config(changes = {}) {
  const watch = [
    maps.selection,
    { id: "web", ...maps.selection, labelSelector: "tier=web" },
    { id: "one", ...maps.selection, name: "idle" },
    { id: "all", resource: "configmaps" },
  ];
  return { clusters: [{ name: "prod", kubeconfig, watch, ...changes }] };
}

async function serveWaits(initial = config(), options = {}) {
  const served = await serveForTest(initial, options);
  async function send(method, path, body) {
    const answer = await fetch(`${served.url}/api/v1/${path}`, {
      method,
      body: JSON.stringify(body),
    });
    return { status: answer.status, body: await answer.json() };
  }
  const post = (fields) =>
    send("POST", "waits", { watch: "prod/configmaps", key: "waits/idle", for: DONE, ...fields });
  const until = (id, fields) => expect.poll(() => served.get(`waits/${id}`)).toMatchObject(fields);
  const start = async (fields) => (await post(fields)).body.id;
  async function running(fields) {
    const id = await start(fields);
    await until(id, { lastSeen: expect.any(String) });
    return id;
  }
  return { ...served, send, post, until, start, running };
}

test("a wait is listed, is in the state and the events, and keeps its outcome", async () => {
  const waits = await serveWaits();
  await maps.create("job");
  const id = await waits.running({ key: "waits/job" });
  await maps.label("job", { done: "yes" });
  await waits.until(id, { outcome: "met", detail: '{.metadata.labels.done} is "yes"' });

  expect((await waits.send("DELETE", `waits/${id}`)).body.outcome).toBe("met");
  expect((await waits.get("waits")).waits).toEqual((await waits.state()).waits);
  expect(await waits.events("wait.started", "wait.observed", "wait.ended")).toMatchObject([
    { type: "wait.started", wait: id, key: "waits/job", for: [DONE], timeoutMs: 30_000 },
    { type: "wait.observed", lastSeen: "{.metadata.labels.done} is not set" },
    { type: "wait.ended", outcome: "met" },
  ]);
  expect((await waits.send("GET", "waits/nope")).status).toBe(404);
});

test("what is outside the config or the allow-list, or makes no sense, starts no wait", async () => {
  const waits = await serveWaits();
  for (const [fields, status, words] of [
    [{ watch: "prod/secrets" }, 404, "no Kubernetes watch"],
    [{ key: "kube-system/idle" }, 403, "holds configmaps in waits"],
    [{ watch: "prod/one", key: "waits/other" }, 403, "outside the watch"],
    [{ watch: "prod/all", key: "../idle" }, 400, "key must be"],
    [{ key: "waits/" }, 400, "key must be"],
    [{ for: "jsonpath={.data.password}=guess" }, 400, "not a value on the allow-list"],
    [{ for: [DONE, "jsonpath={.metadata.annotations.a}"] }, 400, "allow-list"],
    [{ for: "jsonpath={.a[b]}" }, 400, "it may have fields"],
    [{ for: [] }, 400, "for must be"],
    [{ timeout: "25h" }, 400, "timeout must be from 0ms to 24h"],
    [{ timeuot: "1s" }, 400, "timeuot"],
    [{ for: "x".repeat(70_000) }, 413, "64 KiB"],
  ]) {
    const detail = expect.stringContaining(words);
    expect(await waits.post(fields)).toMatchObject({ status, body: { detail } });
  }
  expect(await waits.get("waits")).toEqual({ waits: [] });
});

test("a wait sees through its watch's selector, and no further", async () => {
  const waits = await serveWaits();
  const ask = async (key) => waits.start({ watch: "prod/web", key });
  const absent = { outcome: "absent", detail: "it does not exist, or does not match tier=web" };
  await waits.until(await ask("waits/idle"), absent);
  await waits.until(await ask("waits/nobody"), absent);
  await waits.until(await ask("waits/idle,tier=x"), absent);

  await maps.create("moved", { tier: "web" });
  const id = await waits.running({ watch: "prod/web", key: "waits/moved" });
  await maps.label("moved", { tier: "db", done: "yes" });
  await waits.until(id, {
    outcome: "deleted",
    detail: expect.stringContaining("no longer matches"),
  });
});

test("a key without its namespace is not taken for a deleted object", async () => {
  const waits = await serveWaits();
  const id = await waits.start({ watch: "prod/all", key: "idle", for: "delete" });
  await waits.until(id, { outcome: "invalid", detail: expect.stringContaining("waits/idle") });
});

test("running waits are bounded, and cancelling one makes room", async () => {
  const waits = await serveWaits();
  const ids = [];
  for (let i = 0; i < WAIT_LIMITS.running; i++) ids.push(await waits.start());
  expect((await waits.post()).status).toBe(429);
  expect((await waits.send("DELETE", `waits/${ids[0]}`)).body.outcome).toBe("cancelled");
  expect((await waits.post()).status).toBe(201);
});

test("a wait shows a broken link, and a timeout then says that its last sight is old", async () => {
  const link = await stopAfterTest(startFaultProxy(server.port));
  const proxied = server.kubeconfig({ server: `https://127.0.0.1:${link.port}` });
  const waits = await serveWaits(config({ kubeconfig: proxied }));
  const id = await waits.running({ timeout: "4s" });
  link.cut();
  await waits.until(id, { error: expect.any(String) });
  const detail = expect.stringMatching(/last seen: .* is not set; since then: ./);
  await waits.until(id, { outcome: "timedOut", detail });
});

test("a reload that restarts the cluster keeps a wait, unless its watch has gone", async () => {
  const waits = await serveWaits();
  await maps.create("slow");
  const kept = await waits.running({ key: "waits/slow" });
  const orphan = await waits.running({ watch: "prod/one" });
  await waits.reload(config({ watch: [maps.selection], kubeconfig: server.kubeconfig() }));
  await maps.label("slow", { done: "yes" });
  await waits.until(kept, { outcome: "met" });
  await waits.until(orphan, { outcome: "interrupted" });
});

test("a wait does not follow its cluster's name to another API server", async () => {
  const waits = await serveWaits();
  const id = await waits.running({ for: "delete" });
  const other = await stopAfterTest(startFaultProxy(server.port));
  const moved = server.kubeconfig({ server: `https://127.0.0.1:${other.port}` });
  await waits.reload(config({ kubeconfig: moved }));
  await waits.until(id, {
    outcome: "interrupted",
    detail: "cluster prod now has another API server",
  });
});

test("a wait that is running when the server stops is interrupted in the history", async () => {
  const first = await serveWaits();
  const id = await first.running();
  await first.stop();
  const second = await serveWaits(config(), { dir: first.dir });
  await second.until(id, { outcome: "interrupted", detail: "Watchglass was stopped" });
  expect(await second.events("wait.ended")).toMatchObject([{ wait: id }]);
});

test("a wait that a follower took carries on under the next leader, from the goal it had reached", async () => {
  const shared = { ...config(), history: { postgres: (await emptyDatabase()).url } };
  const [leader, follower] = [await serveWaits(shared), await serveWaits(shared)];
  expect((await follower.post({ watch: "prod/secrets" })).status).toBe(404);
  await maps.create("handed");
  await maps.label("handed", { step: "one" });
  const goals = ["jsonpath={.metadata.labels.step}=one", DONE];
  const id = await follower.running({ key: "waits/handed", for: goals, timeout: "5m" });

  await leader.stop();
  await maps.label("handed", { step: "two", done: "yes" });
  await follower.until(id, { outcome: "met" });
});
