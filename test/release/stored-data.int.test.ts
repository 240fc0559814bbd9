import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { askSocket } from "@/test/ask";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBuilt, upstreamAt } from "./built-server";
import names from "./public-names.json";

// Release fdc3383 wrote these files and gave these answers. They never change. A later release may
// add fields, so answers are compared with `toMatchObject`, which still wants every row of a list.
const fixture = resolve("test/data/release-fdc3383");
const incidentFile = join(fixture, "incident.watchglass");
const unzip = (name) => gunzipSync(readFileSync(join(fixture, name)));
const released = JSON.parse(unzip("answers.json.gz").toString());
const { credentials } = released;

const LEDGER = "static/ledger@127.0.0.1:8001";
const BATCH = "static/batch-1@127.0.0.1:8002";

/** Serves a copy of the folder. Its clock starts an hour after the release stopped, on any day. */
function upgrade(config) {
  function prepare(dir) {
    cpSync(join(fixture, "folder"), join(dir, "data"), { recursive: true });
    rmSync(join(dir, "data/history.db.gz"));
    writeFileSync(join(dir, "data/history.db"), unzip("folder/history.db.gz"));
  }
  return startBuilt(["serve"], {
    config: { auth: { mode: "token", token: credentials.token }, ...config },
    prepare,
    now: Date.parse(released.stoppedAt) + 3_600_000,
  });
}

async function expectAnswers(server, prefix, answers) {
  for (const [path, answer] of Object.entries(answers)) {
    expect(await server.get(prefix + path), prefix + path).toMatchObject(answer);
  }
}

/** The lists under `field`, of all the answers of one route. */
const rowsOf = (answers, route, field) =>
  Object.entries(answers).flatMap(([path, answer]) =>
    path.startsWith(route) ? answer[field] : [],
  );

describe("the fixture", () => {
  test.each([
    ["folder", released.history],
    ["incident file", released.inFile],
  ])("has every type of event and every list of the state in its %s", (name, answers) => {
    const types = new Set(rowsOf(answers, "events", "events").map(({ type }) => type));
    const absent = names.eventTypes.filter((type) => !types.has(type));
    // It is sent while nothing can be written, so no history holds it.
    expect(absent.filter((type) => type !== "recording.stopped")).toEqual(
      // A file begins with the state that the first moment's events led to.
      name === "folder" ? [] : ["history.setAside"],
    );

    const lists = ["watches", "nodes", "clusters", "upstreams", "gateways", "findings", "waits"];
    for (const list of [...lists, "gaps"]) {
      expect(rowsOf(answers, "state", list).length, list).toBeGreaterThan(0);
    }
    const clusters = rowsOf(answers, "state", "clusters");
    expect(clusters.some(({ karmada }) => karmada?.disagreement)).toBe(true);
    expect(clusters.some(({ nodes }) => nodes?.ready < nodes?.total)).toBe(true);
    expect(rowsOf(answers, "objects", "objects").length).toBeGreaterThan(0);
    expect(rowsOf(answers, "notes", "notes").length).toBeGreaterThan(0);
    const lengths = new Set(rowsOf(answers, "series", "points").map(({ ms }) => ms));
    expect(lengths.size, "roll-ups in 5 s buckets and by the minute").toBeGreaterThan(1);
  });

  test("has rows in every table that the release writes", () => {
    const db = new Database(kubeconfigDir().write("history.db", unzip("folder/history.db.gz")));
    onTestFinished(() => db.close());
    const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
    // Only version 1 wrote `objects`, and format-v1 has those.
    expect(tables.filter((name) => !db.prepare(`SELECT 1 FROM ${name}`).get())).toEqual([
      "objects",
    ]);
  });
});

describe("a data folder of the release", () => {
  let server, backend, chat, pager;
  const toldTo = ({ bodies }) => bodies.flatMap(({ alerts }) => alerts.map(({ id }) => id));

  beforeAll(async () => {
    [backend, chat, pager] = await Promise.all([startReceiver(), startReceiver(), startReceiver()]);
    backend.answer = { status: 503 };
    server = await upgrade({
      upstreams: [
        upstreamAt(backend, "ledger", "127.0.0.1:8001"),
        upstreamAt(backend, "batch-1", "127.0.0.1:8002"),
        // The release never saw these two.
        upstreamAt(backend, "batch-2", "127.0.0.1:8003"),
        upstreamAt(backend, "new", "127.0.0.1:8004"),
      ],
      alerts: {
        // The other sources are gone, and their alerts must stand until the tests are over.
        ...{ fireAfter: "0s", resolveAfter: "1h", groupWait: "0s" },
        receivers: [
          { name: "chat", type: "webhook", url: chat.url },
          { name: "pager", type: "webhook", url: pager.url, kinds: ["node_down"] },
        ],
      },
    });
  });
  afterAll(() => Promise.all([server, backend, chat, pager].map((each) => each?.stop())));

  test("gives the same states, events, objects, series and notes", async () => {
    expect(await server.get("extent")).toMatchObject({ from: released.from });
    await expectAnswers(server, "", released.history);
  });

  test("is recorded on, after a gap for the downtime", async () => {
    const last = Math.max(...rowsOf(released.history, "events", "events").map(({ seq }) => seq));
    const { events } = await server.get(`events?after=${last}`);

    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => last + 1 + index));
    expect(events).toContainEqual(
      expect.objectContaining({ type: "observation.gap", cause: "restart" }),
    );
    expect(events.map(({ type }) => type)).not.toContain("history.setAside");
  });

  test("has a timeline, whatever its words", async () => {
    const { lanes, entries } = await server.get(
      `timeline?from=${released.from}&to=${released.stoppedAt}`,
    );
    expect(lanes.length).toBeGreaterThan(0);
    expect(entries.length).toBeGreaterThan(0);
  });

  test("keeps its saved and its imported incident", async () => {
    const { incidents, unreadable } = await server.get("incidents");
    const ids = Object.keys(released.inIncidents);

    expect(unreadable).toEqual([]);
    expect(released.incidents.map(({ origin }) => origin).sort()).toEqual(["imported", "saved"]);
    expect(incidents.filter(({ id }) => ids.includes(id))).toMatchObject(released.incidents);
    for (const id of ids) await expectAnswers(server, `incidents/${id}/`, released.inIncidents[id]);
  });

  test("keeps its sign-in", async () => {
    const session = (headers) => server.call("GET /api/v1/session", undefined, headers);

    expect(await session({})).toMatchObject({ status: 401 });
    expect(await session({ cookie: credentials.cookie })).toMatchObject({
      status: 200,
      body: { role: "editor" },
    });
  });

  test("keeps its embed tokens, each to its own card, and a revoked one stays revoked", async () => {
    const ask = (path, token) => server.call(`GET ${path}?token=${token}`, undefined, {});
    const { embedToken: token, revokedEmbedToken } = credentials;

    expect(await server.get("embed-tokens")).toMatchObject({ tokens: released.tokens });
    expect(await ask("/embed/upstreams", token)).toMatchObject({ status: 200 });
    expect(await ask("/api/v1/state", token)).toMatchObject({ status: 403 });
    expect(await ask("/api/v1/session", revokedEmbedToken)).toMatchObject({ status: 401 });
    const { snapshot } = await askSocket(server, {}, { query: { token } });
    expect(snapshot.upstreams.map(({ id }) => id)).toEqual(["static/ledger"]);
  });

  test("keeps its silences, and its alerts with the times at which they began", async () => {
    expect(await server.get("silences")).toMatchObject({ silences: released.silences });

    const { alerts } = await server.get("alerts");
    // The reason and the doubt are judged afresh every second.
    for (const { reason, doubt, ...alert } of released.alerts.filter(({ firedAt }) => firedAt)) {
      expect(alerts).toContainEqual(expect.objectContaining(alert));
    }
  });

  test("pages for nothing that was sent or is silenced, and delivers what was owed", async () => {
    const fresh = "static/new@127.0.0.1:8004";
    async function failing() {
      const { alerts } = await server.get("alerts");
      const sure = alerts.filter(({ firedAt, doubt }) => firedAt && doubt === undefined);
      return Object.fromEntries(sure.map(({ subject, state }) => [subject, state]));
    }
    await expect.poll(failing).toMatchObject({
      [LEDGER]: "firing",
      [fresh]: "firing",
      [BATCH]: "silenced",
      "static/batch-2@127.0.0.1:8003": "silenced",
    });
    // The oldest goes first, so whatever was going to be repeated has come by now.
    const news = ["upstream_down:static/new"];
    await expect.poll(() => toldTo(chat)).toEqual(expect.arrayContaining(news));
    await expect
      .poll(async () => (await server.get("alerts")).receivers)
      .toMatchObject([{ queued: 0 }, { queued: 0 }]);

    expect(toldTo(chat).sort()).toEqual(news);
    // This one was down for as long as the release ran.
    const owed = released.alerts
      .filter(({ kind, state }) => kind === "node_down" && state === "firing")
      .map(({ subject }) => `node_down:${subject}`);
    expect(toldTo(pager)).toEqual(expect.arrayContaining(owed));
    expect(toldTo(pager)).not.toContain(`node_down:${BATCH}`);
  });

  test("takes the release's incident file as an import", async () => {
    const { body } = await server.call("POST /api/v1/incidents", readFileSync(incidentFile));

    expect(body).toMatchObject({ title: released.file.title, origin: "imported" });
    await expectAnswers(server, `incidents/${body.id}/`, released.inFile);
  });
});

test("an alert that the release fired is resolved to the receiver that heard of it", async () => {
  const [backend, chat] = await Promise.all([1, 2].map(() => stopAfterTest(startReceiver())));
  await stopAfterTest(
    upgrade({
      upstreams: [upstreamAt(backend, "ledger", "127.0.0.1:8001")],
      alerts: {
        ...{ resolveAfter: "0s", groupWait: "0s" },
        receivers: [{ name: "chat", type: "webhook", url: chat.url, kinds: ["node_down"] }],
      },
    }),
  );
  const { since } = released.alerts.find(({ subject }) => subject === LEDGER);

  await expect
    .poll(() => chat.bodies.flatMap(({ alerts }) => alerts).filter((a) => a.subject === LEDGER))
    .toMatchObject([{ startsAt: since, resolution: "recovered" }]);
});

test("`open` gives the same answers about the release's incident file", async () => {
  const server = await stopAfterTest(startBuilt(["open", incidentFile]));

  await expectAnswers(server, "", released.inFile);
});
