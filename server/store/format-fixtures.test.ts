import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { foldUpTo } from "../queries/recording";
import { sqliteJournal } from "./sqlite-journal";
import { finish } from "../util/steps";

// These files were written by the format that they name. They never change: a later one migrates them.
const fixture = (version, name) => readFileSync(join(`test/data/format-v${version}`, name));
const expectedOf = (version) => JSON.parse(fixture(version, "states.json").toString());

function databaseIn(dir, version) {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "history.db"), gunzipSync(fixture(version, "history.db.gz")));
  return join(dir, "history.db");
}

async function expectReplay(server, prefix, expected) {
  for (const { at, ...state } of expected.states) {
    expect(await server.get(`${prefix}state?at=${at}`)).toMatchObject(state);
  }
  const { at, watch, objects } = expected.objects;
  expect(await server.get(`${prefix}objects?watch=${watch}&at=${at}`)).toMatchObject({ objects });
  expect(await server.get(`${prefix}notes`)).toMatchObject({ notes: expected.notes });
  const { id, from, to, points } = expected.series;
  expect(await server.get(`${prefix}series?id=${id}&from=${from}&to=${to}`)).toMatchObject({
    points,
  });
}

test.each([1, 2])("a version %i database opens whole, and is recorded on", async (version) => {
  const dir = scratchForTest();
  const expected = expectedOf(version);
  databaseIn(join(dir, "data"), version);
  const server = await serveForTest({ history: { retention: "3650d" } }, { dir });

  await expectReplay(server, "", expected);
  const events = await server.events();
  expect(events.length).toBeGreaterThan(expected.events);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
});

test.each([
  [1, "A node fails, a watch resyncs and an API server drains"],
  [2, "A node of a large estate fails"],
])("an incident file from a version %i database opens whole", async (version, itsTitle) => {
  const server = await serveForTest();
  const body = fixture(version, "incident.watchglass");
  const answer = await fetch(`${server.url}/api/v1/incidents`, { method: "POST", body });
  const { id, title } = await answer.json();

  expect(title).toBe(itsTitle);
  await expectReplay(server, `incidents/${id}/`, expectedOf(version));
});

function version1() {
  const db = new Database(databaseIn(scratchForTest(), 1));
  onTestFinished(() => db.close());
  return db;
}

test("a migration that is cut short leaves version 1 as it was, and can be run again", () => {
  const db = version1();
  const content = () =>
    ["sqlite_schema", "events"].map((t) => db.prepare(`SELECT * FROM ${t}`).all());
  const before = content();
  db.pragma(`max_page_count = ${db.pragma("page_count", { simple: true }) + 3}`);
  expect(() => sqliteJournal(db)).toThrow(/full/);
  expect([db.pragma("user_version", { simple: true }), content()]).toEqual([1, before]);

  db.pragma("max_page_count = 100000");
  expect(sqliteJournal(db).read({ limit: 9999 })).toHaveLength(before[1].length);
});

test("the objects of a version 1 database outlive the pruning of all its events", () => {
  const db = version1();
  const journal = sqliteJournal(db);
  const { watch } = expectedOf(1).objects;
  const state = foldUpTo(journal, Number.MAX_SAFE_INTEGER);
  const [gone, ...kept] = journal.objects(watch, state.seq);
  const seq = state.seq + 1;
  const deletion = { type: "object.changed", watch, key: gone.key, change: "deleted" };
  journal.append({ events: [{ seq, at: state.at, ...deletion }], checkpoint: { ...state, seq } });

  finish(journal.dropBefore(journal.markPast(1), { isFull: false }));
  expect(kept.length).toBeGreaterThan(0);
  expect(journal.objects(watch, seq)).toEqual(kept);
  expect(db.prepare("SELECT count(*) FROM objects").pluck().get()).toBe(0);
});
