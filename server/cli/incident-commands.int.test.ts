import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { io } from "socket.io-client";
import { expect, onTestFinished, test, vi } from "vitest";
import { entry, reported, startControlApi } from "@/test/control-api";
import { karmadaHub } from "@/test/karmada-hub";
import { runBin } from "@/test/run-bin";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { write } from "@/test/watch-kube";
import { startApiServer } from "@/lab/api-server";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { freePort } from "@/lab/free-port";

const get = async (url, path) => (await fetch(`${url}/api/v1/${path}`)).json();
const ALL_TIME = ["--from", "2020-01-01T00:00:00Z", "--to", "2099-01-01T00:00+02:00"];

function listen(url) {
  const received = [];
  const socket = io(url, { transports: ["websocket"], reconnection: false });
  onTestFinished(() => void socket.close());
  socket.onAny((name, message) => received.push({ name, message }));
  return { socket, received };
}

function serveIn(dir, config) {
  writeFileSync(join(dir, "watchglass.yaml"), JSON.stringify(config));
  return runBin(["serve", "--config", "watchglass.yaml", "--port", "0"], dir);
}

test("every change that a client was sent survives kill -9, and the rest follow after the restart", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const dir = scratchForTest();
  const config = { etcd: [{ name: "kv", endpoints: [etcd.url], layout: "raw" }] };
  const first = serveIn(dir, config);
  const url = await first.url();
  await expect.poll(async () => (await get(url, "state")).watches[0].status).toBe("live");
  const { socket, received } = listen(url);
  socket.emit("follow", { watches: ["kv"] });
  const sent = () => received.flatMap(({ name, message }) => (name === "objects" ? message : []));

  const revisions = [];
  const put = async () => revisions.push(await etcd.put(`/k${revisions.length % 7}`, "v"));
  while (sent().length < 100 && revisions.length < 900) await put();
  first.child.kill("SIGKILL");
  for (let i = 0; i < 20; i++) await put();
  await first.ended;

  const again = await serveIn(dir, config).url();
  const changes = async () => (await get(again, "events?type=object.changed")).events;
  await expect
    .poll(async () => (await changes()).map(({ revision }) => revision))
    .toEqual(revisions);
  expect(sent().length).toBeGreaterThanOrEqual(100);
  expect(await changes()).toEqual(expect.arrayContaining(sent()));
  expect((await get(again, "state")).gaps).toContainEqual(
    expect.objectContaining({ cause: "restart" }),
  );
});

test("secrets in every kind of source are in no database, socket, log or export, and the export opens", async () => {
  const secret = "hunter2hunter2";
  const etcd = await stopAfterTest(startEtcd());
  const api = await stopAfterTest(startApiServer({ etcd }));
  const backend = await stopAfterTest(startBackend());
  const active = { http_path: `/?key=${secret}`, req_headers: [`Authorization: ${secret}`] };
  const upstream = {
    nodes: [{ host: "127.0.0.1", port: backend.port, weight: 1, metadata: { secret } }],
    checks: { active },
  };
  const hub = await karmadaHub(api);
  await hub.join("edge", api, { secret: { token: secret } });
  const report = entry(
    "upstreams/1",
    reported(backend.address, "healthy", {}, { hostheader: secret }),
  );
  const gateway = await stopAfterTest(startControlApi([report]));
  const talkative = await stopAfterTest(startControlApi((response) => response.end(`{${secret}`)));
  const login = { username: "watchglass", password: secret };
  const dir = scratchForTest();
  const server = serveIn(dir, {
    etcd: [
      { name: "gw", endpoints: [etcd.url], gateways: [gateway.url, talkative.url], ...login },
      { name: "kv", endpoints: [etcd.url], layout: "raw", prefix: "/raw/" },
    ],
    upstreams: [{ id: "pay", ...upstream }],
    clusters: [
      {
        name: "prod",
        karmada: true,
        kubeconfig: api.kubeconfig(),
        watch: [{ resource: "secrets" }, { resource: "pods" }, { resource: "events" }],
      },
      {
        name: "locked",
        kubeconfig: api.kubeconfig({ token: secret }),
        watch: [{ resource: "pods" }],
      },
    ],
  });
  const url = await server.url();
  const statuses = async () => (await get(url, "state")).watches.map(({ status }) => status).sort();
  await expect.poll(statuses).toEqual(["failed", ...Array(6).fill("live")]);
  const { socket, received } = listen(url);
  socket.emit("follow", { watches: ["gw", "kv", "prod/secrets", "prod/pods"] });
  await expect.poll(() => received.length).toBeGreaterThan(2);

  const plugins = { "key-auth": { key: secret } };
  const values = {
    "/apisix/consumers/app": { plugins },
    "/apisix/ssls/1": { key: secret },
    "/apisix/secrets/vault/1": { token: secret },
    "/apisix/plugin_metadata/log": { token: secret },
    "/apisix/routes/1": { uri: "/", upstream_id: 1, plugins },
    "/apisix/upstreams/1": { ...upstream, tls: { client_key: secret } },
    "/apisix/upstreams/2": { nodes: secret },
    "/raw/password": secret,
  };
  for (const [key, value] of Object.entries(values)) await etcd.put(key, JSON.stringify(value));
  await etcd.put("/apisix/upstreams/3", `{"broken": ${secret}`);
  const metadata = { name: "planted", annotations: { secret } };
  await write(api, "POST", "/api/v1/namespaces/default/secrets", {
    metadata,
    stringData: { secret },
  });
  const containers = [
    { name: "app", image: "app", args: [secret], env: [{ name: "KEY", value: secret }] },
  ];
  await write(api, "POST", "/api/v1/namespaces/default/pods", { metadata, spec: { containers } });
  const said = `cannot reach postgres://app:${secret}@db with password=${secret}, token: ${secret}`;
  const status = {
    phase: "Running",
    conditions: [{ type: "Ready", status: "False", message: said }],
  };
  const exit = { terminated: { exitCode: 1, message: secret } };
  const waiting = { reason: "RunContainerError", message: said };
  status.containerStatuses = [{ name: "app", state: { waiting }, lastState: exit }];
  await write(api, "PATCH", "/api/v1/namespaces/default/pods/planted/status", { status });
  await write(api, "POST", "/api/v1/namespaces/default/events", {
    metadata,
    involvedObject: { kind: "Pod", namespace: "default", name: "planted" },
    type: "Warning",
    message: `failed calling webhook "planted.example.com": ${said}`,
  });
  await expect
    .poll(() => received.flatMap(({ name, message }) => (name === "objects" ? message : [])))
    .toHaveLength(12);
  const redacted = expect.stringContaining("postgres://[redacted]@db");
  await expect
    .poll(() => get(url, "state"))
    .toMatchObject({
      objects: [{ message: redacted }],
      webhooks: [{ error: redacted }],
      warnings: [{ recent: [{ message: redacted }] }],
    });
  await expect
    .poll(async () => (await get(url, "state")).nodes.map(({ status }) => status))
    .toEqual(["healthy", "healthy"]);

  await expect
    .poll(() => get(url, "state"))
    .toMatchObject({
      gateways: [{ status: "reachable" }, { status: "unreachable" }],
      clusters: [
        { name: "prod" },
        { name: "locked" },
        { name: "prod/edge", observed: "unauthorized" },
      ],
    });

  const exported = await runBin(["export", "--url", url, ...ALL_TIME, "-o", "out.watchglass"], dir)
    .ended;
  expect(exported).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/nothing is kept from before[^]*Wrote out/),
  });
  server.child.kill("SIGTERM");
  const { stdout, stderr } = await server.ended;

  const db = new Database(join(dir, "data", "history.db"));
  const packed = db
    .prepare(
      `SELECT state FROM checkpoints UNION ALL SELECT body FROM rollups
       UNION ALL SELECT body FROM baselines UNION ALL SELECT body FROM chapters
       UNION ALL SELECT body FROM crowds`,
    )
    .pluck()
    .all();
  db.close();
  const places = {
    database:
      readFileSync(join(dir, "data", "history.db"), "latin1") +
      packed.map((blob) => gunzipSync(blob)).join(),
    socket: JSON.stringify(received),
    export: gunzipSync(readFileSync(join(dir, "out.watchglass"))).toString(),
    log: stdout + stderr,
  };
  for (const [place, text] of Object.entries(places)) {
    expect(text, place).toContain(place === "log" ? "HTTP 401" : "default/planted");
    for (const planted of [secret, btoa(secret), api.adminToken])
      expect(text, place).not.toContain(planted);
  }

  const elsewhere = scratchForTest();
  const viewer = await runBin(
    ["open", join(dir, "out.watchglass"), "--port", "0"],
    elsewhere,
  ).url();
  const { connections } = backend;
  expect((await get(viewer, "state")).clusters).toHaveLength(3);
  expect(await get(viewer, "objects?watch=prod/pods")).toMatchObject({
    objects: [{ key: "default/planted" }],
  });
  expect((await fetch(`${viewer}/api/v1/notes`, { method: "POST", body: "{}" })).status).toBe(405);
  expect((await fetch(`${viewer}/timeline`)).status).toBe(200);
  expect([backend.connections, readdirSync(elsewhere)]).toEqual([connections, []]);
});

test.each([
  ["", 1, "needs a token: set WATCHGLASS_TOKEN"],
  ["another-token", 1, "the token is wrong"],
  ["the-token\n", 0, "Wrote out"],
])(
  "export from a server with a sign-in, with WATCHGLASS_TOKEN=%j, exits %i",
  async (given, code, words) => {
    const { url, dir } = await serveForTest({ auth: { mode: "token", token: "the-token" } });
    vi.stubEnv("WATCHGLASS_TOKEN", given);
    onTestFinished(() => void vi.unstubAllEnvs());
    const result = await runBin(["export", "--url", url, ...ALL_TIME, "-o", "out"], dir).ended;
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(words) });
    expect(existsSync(join(dir, "out"))).toBe(code === 0);
  },
);

test.each([
  [["export", "--url", "PORT", ...ALL_TIME, "-o", "out"], 1, "cannot reach http://127.0.0.1:"],
  [
    ["export", "--url", "PORT", "--from", "03:12", "--to", "03:13", "-o", "out"],
    2,
    "ISO 8601 time with a zone",
  ],
  [
    ["export", "--url", "PORT", "--from", ALL_TIME[3], "--to", ALL_TIME[1], "-o", "out"],
    2,
    "--to must not be before --from",
  ],
  [["open", "missing"], 1, "cannot open missing: ENOENT"],
  [["open", "junk"], 1, "cannot open junk: this is not a Watchglass incident file"],
])("%j exits %i with the cause", async (args, code, words) => {
  const dir = scratchForTest();
  writeFileSync(join(dir, "junk"), "junk");
  const nobody = `127.0.0.1:${await freePort()}`;
  const result = await runBin(
    args.map((arg) => (arg === "PORT" ? nobody : arg)),
    dir,
  ).ended;
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(words) });
  expect(existsSync(join(dir, "out"))).toBe(false);
});
