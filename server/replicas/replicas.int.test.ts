import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { io } from "socket.io-client";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { freePort } from "@/lab/free-port";
import { sql } from "@/lab/postgres";
import { ask } from "@/test/ask";
import { upstreamAt } from "@/test/release/built-server";
import { emptyDatabase, replicaForTest } from "@/test/replicas";
import { runBin } from "@/test/run-bin";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";

const token = "a-token-for-this-test-only";
const bearer = { authorization: `Bearer ${token}` };

/** An etcd to watch, an upstream whose one node is failing, and a receiver to page. */
async function estate() {
  const [etcd, backend, receiver, { url: database }] = await Promise.all([
    stopAfterTest(startEtcd()),
    stopAfterTest(startBackend()),
    stopAfterTest(startReceiver()),
    emptyDatabase(),
  ]);
  backend.status = 500;
  const receivers = [{ name: "hook", type: "webhook", url: receiver.url }];
  const config = {
    etcd: [{ name: "gw", endpoints: [etcd.url] }],
    upstreams: [upstreamAt({ url: `http://${backend.address}` }, "shop", backend.address)],
    alerts: { fireAfter: "1s", resolveAfter: "1s", groupWait: "0s", receivers },
  };
  let written = 0;
  const write = () => etcd.put(`/apisix/routes/${++written}`, '{"uri":"/"}');
  await write();
  const pages = (kind) =>
    receiver.bodies.filter((body) => body.kind === kind).map(({ status }) => status);
  return { backend, database, config, write, pages };
}

const isLive = (server) =>
  expect.poll(async () => (await server.state()).watches[0]?.status).toBe("live");
const changedKeys = async (server) =>
  (await server.events("object.changed")).map(({ key }) => Number(key.split("/").at(-1)));

function connect(server, options) {
  const socket = io(server.url, { reconnection: false, forceNew: true, ...options });
  onTestFinished(() => void socket.close());
  return socket;
}

test("what is written through one replica is there at once through the other", async () => {
  const { url } = await emptyDatabase();
  const config = { auth: { mode: "token", token }, alerts: {} };
  const leader = await replicaForTest(url, config);
  const follower = await replicaForTest(url, config);
  const { replicas } = await follower.get("replicas");
  expect(replicas.map(({ role, self }) => [role, self]).sort()).toEqual([
    ["follower", true],
    ["leader", false],
  ]);
  const post = (server, path, body, headers) =>
    ask(server, `POST /api/v1/${path}`, { ...bearer, ...headers, body });

  const signIn = await ask(follower, "POST /api/v1/session", { body: { token } });
  const cookie = String(signIn.headers["set-cookie"]).split(";")[0];
  expect((await ask(leader, "GET /api/v1/state", { cookie })).status).toBe(200);

  const { from, to } = await follower.get("extent");
  const { body: saved } = await post(leader, "incidents/save", { title: "Start", from, to });
  const notesOfIncident = async () => (await leader.get(`incidents/${saved.id}/notes`)).notes;
  expect(await notesOfIncident()).toEqual([]);
  const { body: note } = await post(follower, "notes", { from: to, text: "a\0b", author: "me" });
  expect((await leader.get("notes")).notes).toEqual([note]);
  await expect.poll(notesOfIncident).toEqual([note]);

  const silence = { subject: "*", duration: "1h", reason: "Upgrade", author: "me" };
  const key = { "idempotency-key": "once" };
  const answers = await Promise.all(
    [leader, follower].map((to) => post(to, "silences", silence, key)),
  );
  expect(answers[0].body).toEqual(answers[1].body);
  expect((await follower.get("alerts")).silences).toEqual([answers[0].body]);

  const card = { label: "Wall", card: { view: "watches" }, lifetime: "1h" };
  const { body: minted } = await post(leader, "embed-tokens", card, { "idempotency-key": "mint" });
  const socket = connect(follower, { transports: ["websocket"], query: { token: minted.token } });
  await new Promise((resolve, reject) => socket.on("connect", resolve).on("connect_error", reject));
  const closed = once(socket, "disconnect");
  await ask(leader, `DELETE /api/v1/embed-tokens/${minted.id}`, bearer);
  expect((await ask(follower, `GET /api/v1/session?token=${minted.token}`)).status).toBe(401);
  await closed;
});

test("a follower tests a receiver, matches a silence and filters alerts by label, through the leader", async () => {
  const [backend, receiver, { url }] = await Promise.all([
    stopAfterTest(startBackend()),
    stopAfterTest(startReceiver()),
    emptyDatabase(),
  ]);
  backend.status = 500;
  const upstreams = ["pay", "shop"].map((team) => ({
    ...upstreamAt({ url: `http://${backend.address}` }, team, backend.address),
    labels: { team },
  }));
  const receivers = [{ name: "hook", type: "webhook", url: receiver.url }];
  const config = { upstreams, alerts: { fireAfter: "1h", receivers } };
  const [leader, follower] = [await replicaForTest(url, config), await replicaForTest(url, config)];

  const tested = (name) => ask(follower, `POST /api/v1/receivers/${name}/test`, { body: {} });
  expect((await tested("hook")).body).toEqual({ delivered: true });
  expect(receiver.bodies).toMatchObject([{ status: "test" }]);
  expect((await tested("absent")).status).toBe(404);

  const down = async (query) =>
    (await follower.get(`alerts${query}`)).alerts
      .filter(({ kind }) => kind === "upstream_down")
      .map(({ labels }) => labels.team);
  await expect.poll(async () => (await down("")).sort()).toEqual(["pay", "shop"]);
  expect(await down("?labels=team=pay")).toEqual(["pay"]);
  const matches = "silences/matches?kind=upstream_down&labels=team=pay";
  expect(await follower.get(matches)).toMatchObject({ count: 1 });
  expect(await follower.get(matches)).toEqual(await leader.get(matches));
});

test("a socket that polls goes on through whichever replica a balancer picks", async () => {
  const { url } = await emptyDatabase();
  const [first, second] = [await replicaForTest(url), await replicaForTest(url)];
  const path = "/socket.io/?EIO=4&transport=polling";
  const { sid } = JSON.parse((await (await fetch(first.url + path)).text()).slice(1));
  const elsewhere = `${second.url}${path}&sid=${sid}`;
  expect((await fetch(elsewhere, { method: "POST", body: "40" })).status).toBe(200);
  await expect.poll(async () => (await fetch(elsewhere)).text()).toContain('"heartbeat"');
});

test("a leader that stops hands over its watches and its alerts, and the time between is a gap", async () => {
  const { database, config, write, pages, backend } = await estate();
  const first = await replicaForTest(database, config);
  const second = await replicaForTest(database, config);
  await isLive(second);
  await write();
  await expect.poll(() => pages("upstream_down")).toEqual(["firing"]);
  await expect.poll(async () => (await second.get("alerts")).receivers[0].queued).toBe(0);
  const series = `series?id=watch-revision:gw&from=${new Date(Date.now() - 60_000).toISOString()}&to=${new Date().toISOString()}`;
  expect((await second.get(series)).points).not.toEqual([]);

  const shown = await first.events();
  await Promise.all([first.stop(), write()]);
  await write();
  await second.leads();
  await expect.poll(() => changedKeys(second)).toEqual([2, 3, 4]);
  expect((await second.events()).slice(0, shown.length)).toEqual(shown);
  expect((await second.state()).gaps).toContainEqual(
    expect.objectContaining({ cause: "restart", detail: "no replica was leading" }),
  );
  backend.status = 200;
  await expect.poll(() => pages("upstream_down")).toEqual(["firing", "resolved"]);
});

test("a leader that wakes from a freeze appends nothing and pages nobody, and its follower was stale meanwhile", async () => {
  const { database, config, write, pages, backend } = await estate();
  backend.status = 200;
  const dir = scratchForTest();
  writeFileSync(
    join(dir, "w.yaml"),
    JSON.stringify({ ...config, history: { postgres: database } }),
  );
  const frozen = runBin(["serve", "--config", "w.yaml", "--port", "0"], dir);
  const url = await frozen.url();
  const heir = await replicaForTest(database, config);
  await isLive(heir);
  const socket = connect(heir, { transports: ["websocket"] });
  await once(socket, "heartbeat");

  frozen.child.kill("SIGSTOP");
  backend.status = 500;
  await write();
  await once(socket, "disconnect");
  expect(await heir.state()).toMatchObject({ lastKnown: {}, nodes: [{ stale: true }] });
  expect((await heir.get("health")).tone).toBe("stale");
  await heir.leads();
  await expect.poll(() => pages("upstream_down")).toEqual(["firing"]);

  frozen.child.kill("SIGCONT");
  await expect.poll(() => frozen.output.stdout).toContain("this replica follows");
  await write();
  const woken = async () =>
    (await ask({ url }, "GET /api/v1/events?type=object.changed")).body.events;
  await expect.poll(woken).toHaveLength(2);
  expect(await changedKeys(heir)).toEqual([2, 3]);
  expect([pages("upstream_down"), pages("recording_stopped")]).toEqual([["firing"], []]);
  const epochs = await sql(database, "SELECT epoch FROM watchglass_log ORDER BY position");
  expect(epochs).toEqual(epochs.toSorted((a, b) => a.epoch - b.epoch));
});

test("replicas that lose PostgreSQL observe and page alone, and come back to one history", async () => {
  const { database, config, write, pages, backend } = await estate();
  backend.status = 200;
  const both = [await replicaForTest(database, config), await replicaForTest(database, config)];
  await isLive(both[1]);
  for (const { link } of both) link.cut();
  await write();
  backend.status = 500;

  await expect.poll(() => pages("upstream_down")).toEqual(["firing", "firing"]);
  await expect.poll(() => pages("recording_stopped")).toEqual(["firing", "firing"]);
  for (const replica of both) {
    expect(await replica.self()).toMatchObject({ alone: true });
    expect((await replica.state()).run.recordingStopped.error).toContain("PostgreSQL at 127.0.0.1");
  }
  const note = { from: new Date().toISOString(), text: "Lost?", author: "me" };
  expect((await ask(both[0], "POST /api/v1/notes", { body: note })).status).toBe(503);
  const during = new Date().toISOString();

  for (const { link } of both) link.heal();
  for (const replica of both) {
    await expect.poll(() => changedKeys(replica)).toEqual([2]);
    expect((await replica.state()).run.recordingStopped).toBeUndefined();
    expect((await replica.get(`state?at=${during}`)).lastKnown).toBeDefined();
  }
  const events = await both[0].events();
  expect((await both[1].events()).slice(0, events.length)).toEqual(events);
  await expect.poll(() => pages("recording_stopped")).toContain("resolved");
  expect(pages("upstream_down")).toEqual(["firing", "firing"]);
  expect(both.flatMap(({ logged }) => logged).join()).not.toContain(new URL(database).password);
});

test("a new replica starts from a checkpoint and fetches the rest, and retention prunes the log", async () => {
  const { database, config, write } = await estate();
  // A checkpoint is due after a twentieth of the retention.
  const history = { retention: "200s" };
  const leader = await replicaForTest(database, { etcd: config.etcd, history });
  const checkpoints = () => sql(database, "SELECT seq FROM watchglass_checkpoints ORDER BY seq");
  await isLive(leader);
  await write();
  const then = new Date().toISOString();
  await expect
    .poll(async () => (await write(), (await checkpoints()).length), { interval: 500 })
    .toBeGreaterThan(1);

  const late = await replicaForTest(database, { etcd: config.etcd, history });
  await expect
    .poll(async () => (await late.get("extent")).from)
    .toBe((await leader.get("extent")).from);
  for (const path of [`state?at=${then}`, `objects?watch=gw&at=${then}`]) {
    expect(await late.get(path)).toEqual(await leader.get(path));
  }
  const events = await leader.events();
  expect((await late.events()).slice(0, events.length)).toEqual(events);

  await leader.reload({ etcd: config.etcd, history: { retention: "1s", postgres: database } });
  const first = "SELECT min(seq)::int AS seq FROM watchglass_log";
  await expect
    .poll(async () => (await sql(database, first))[0].seq)
    .toBeGreaterThan(events.at(-1).seq);
});

test("a replica whose database has been replaced drops its copy and follows the new one", async () => {
  const dir = scratchForTest();
  const before = await replicaForTest((await emptyDatabase()).url, {}, { dir });
  await before.stop();
  const { url } = await emptyDatabase();
  const leader = await replicaForTest(url);
  const after = await replicaForTest(url, {}, { dir });
  expect(await after.events("run.started")).toEqual(await leader.events("run.started"));
});

test("wrong settings are refused by name and without the password, and TLS is verified", async () => {
  const { url, superuserUrl, caFile } = await emptyDatabase();
  const { password, username, pathname } = new URL(url);
  const changed = (parts) => Object.assign(new URL(url), parts).href;
  const refusal = (postgres) =>
    serveForTest({ history: { postgres } }).then(
      () => "it started",
      ({ message }) => (expect(message).not.toContain(password), message),
    );

  expect(await refusal(changed({ password: `${password}x` }))).toMatch(
    /check the user and password/,
  );
  expect(await refusal(changed({ pathname: "absent" }))).toMatch(
    /"absent" does not exist; create it/,
  );
  expect(await refusal(url.replace(password, `${password}/x`))).toMatch(
    /history.postgres.*%-escaped/s,
  );
  expect(await refusal(`${url}?sslmode=verify-full`)).toMatch(/certificate.*sslrootcert/);
  const inDatabase = Object.assign(new URL(superuserUrl), { pathname }).href;
  await sql(
    inDatabase,
    "ALTER SCHEMA public OWNER TO postgres; REVOKE CREATE ON SCHEMA public FROM PUBLIC",
  );
  expect(await refusal(url)).toMatch(/permission denied.*needs CREATE/);
  await sql(inDatabase, `GRANT CREATE ON SCHEMA public TO ${username}`);

  const secure = await serveForTest({
    history: { postgres: `${url}?sslmode=verify-full&sslrootcert=${caFile}` },
  });
  const links =
    "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = $1 AND application_name = 'watchglass'";
  await expect.poll(() => sql(inDatabase, links, [username])).toEqual([{ ssl: true }]);
  await secure.stop();
  await sql(url, "INSERT INTO watchglass_schema VALUES (99)");
  expect(await refusal(url)).toMatch(/schema version 99, and this release knows up to 1/);

  const blind = await serveForTest({ history: { postgres: changed({ port: await freePort() }) } });
  expect((await blind.state()).run.recordingStopped.error).toMatch(/connection refused/);
});
