import { rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { exported, readIncident } from "@/test/incident-files";
import { handClock, NOON, recorderForTest } from "@/test/recorder-for-test";
import { ownReader } from "../recorder/own-reader";
import { MOST_FINE_NODES } from "../recorder/rollups";
import { isCorruption } from "../store/open-journal";
import { readHistory } from "../store/read-history";
import { threadStarts } from "../util/thread";
import { Queries } from "./queries";
import { pointsOf, withUnsaved } from "./recording";

const watch = { type: "watch.added", watch: "w", kind: "etcd", target: "/", silenceLimitMs: 1 };
const json = (bytes) => JSON.parse(Buffer.from(bytes).toString());

function rig() {
  const { clock, pass } = handClock();
  const made = recorderForTest({ clock });
  const [workers, logged] = [[], []];
  const onStart = ({ name, worker }) => name === "queries" && workers.push(worker);
  threadStarts.subscribe(onStart);
  const queries = new Queries({ error: (line) => logged.push(line) });
  onTestFinished(() => {
    threadStarts.unsubscribe(onStart);
    return queries.close();
  });
  function ask(question, signal?) {
    made.recorder.flush();
    return ownReader(made.recorder, queries).ask(question, signal);
  }
  return { ...made, pass, queries, workers, logged, ask };
}

test("when the thread dies its callers are told why, and the next thread answers, of incidents too", async () => {
  const { recorder, own, pass, queries, workers, logged } = rig();
  recorder.emit(watch);
  pass(1000);
  const file = await exported(own());
  const incident = queries.incident("key", own().extent, () => Promise.resolve(file));

  // It is still loading, so it cannot have answered.
  const asked = queries.open("key", file);
  void workers[0].terminate();
  await expect(asked).rejects.toMatchObject({
    reason: "unavailable",
    message: expect.stringMatching(/thread that reads history died.*ask again/),
  });
  expect(logged).toEqual([expect.stringContaining("is being started again")]);

  await expect.poll(() => workers.length).toBe(2);
  for (const reader of [incident, ownReader(recorder, queries)]) {
    expect(json(await reader.ask({ ask: "state", at: NOON + 500 })).watches).toHaveLength(1);
  }
});

test("the thread answers with what only the main one holds yet, and a question can be given up", async () => {
  const { recorder, pass, ask } = rig();
  const objects = Array.from({ length: 20_000 }, (_, n) => ({
    key: `k${n}`,
    revision: "1",
    identity: "",
  }));
  const range = { from: NOON, to: NOON + 1000 };
  await ask({ ask: "notes", ...range });
  recorder.emit(watch);
  recorder.emit(
    { type: "watch.listed", watch: "w", revision: "1", objects: 20_000, durationMs: 1 },
    objects,
  );
  recorder.sighted({ of: "node", key: "u@a", latencyMs: 7 });
  pass(1000);

  expect(json(await ask({ ask: "objects", watch: "w", at: NOON, limit: 1 })).total).toBe(20_000);
  const { points } = json(await ask({ ask: "series", series: "node-latency:u@a", ...range }));
  expect(points).toEqual([{ at: NOON, count: 1, mean: 7, max: 7 }]);

  const stopper = new AbortController();
  const givenUp = ask({ ask: "export", ...range }, stopper.signal);
  const next = ask({ ask: "export", ...range });
  stopper.abort();
  await expect(givenUp).rejects.toThrow("given up");
  const { slice } = await readIncident(Buffer.from(await next));
  expect(slice.rollups).toMatchObject([{ series: { "node-latency:u@a": [[NOON, 1, 7, 7]] } }]);
});

test("a minute that is saved after the question was asked does not count twice", () => {
  const { clock, pass } = handClock();
  const { recorder, journal } = recorderForTest({ clock });
  for (let n = 0; n <= MOST_FINE_NODES; n++) {
    recorder.sighted({ of: "node", key: `u@${n}`, latencyMs: 1 });
  }
  const unsaved = [...recorder.sightings.rollups.unsavedParts(NOON)];
  pass(60_000);
  recorder.heartbeat();
  recorder.journal.catchUp();

  const range = { from: NOON, to: NOON + 60_000 };
  const history = withUnsaved(journal, unsaved);
  expect(pointsOf(journal, "node-latency:u@0", range)).toMatchObject([{ ms: 60_000 }]);
  expect(pointsOf(history, "node-latency:u@0", range)).toMatchObject([{ count: 1 }]);
  expect([...history.coarseRollups(range)]).toEqual([]);
});

test("a history that is deleted is read from the file that takes its place", async () => {
  const { recorder, dir, pass, ask } = rig();
  const types = async () => json(await ask({ ask: "events", limit: 99 })).events.map((e) => e.type);
  expect(await types()).toContain("run.started");
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(dir, `history.db${suffix}`));
  pass(1000);
  await expect.poll(types).toContain("recording.resumed");
  expect(recorder.journal.outage).toBeUndefined();
});

test("damage that the thread meets is still known for damage in the main one", async () => {
  const { recorder, dir, pass, ask } = rig();
  recorder.flush();
  pass(1000);
  const db = new Database(join(dir, "history.db"));
  db.prepare("UPDATE events SET body = '{'").run();
  db.close();
  expect(await ask({ ask: "events", limit: 9 }).catch(isCorruption)).toBe(true);
});

test("a reader sees one commit until it pauses, and the next after that", async () => {
  const { recorder, dir } = recorderForTest();
  const history = readHistory(join(dir, "history.db"));
  onTestFinished(history.close);
  const count = () => history.read({ limit: 99 }).length;
  const before = count();
  recorder.emit(watch);
  recorder.flush();
  expect(count()).toBe(before);
  await Promise.resolve();
  expect(count()).toBe(before + 1);
});
