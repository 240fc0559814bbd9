import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { noCounts } from "@/lib/kinds/node/node";
import { handClock, NOON, recorderForTest } from "@/test/recorder-for-test";
import { scratchForTest } from "@/test/scratch-for-test";
import { pointsOf, stateAt } from "../queries/recording";
import { openJournal } from "../store/open-journal";
import { sqliteJournal } from "../store/sqlite-journal";
import { ownReader } from "./own-reader";

beforeEach(
  () =>
    void vi.useFakeTimers({
      toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"],
    }),
);
afterEach(() => void vi.useRealTimers());

const node = { upstream: "u", address: "a:1" };
const item = (key) => ({ key, revision: "1", identity: key });

/** A recorder with one watch and one node, whose time passes only on request. */
function recording({ wall = NOON, ...options } = {}) {
  const hand = handClock(wall);
  const made = recorderForTest({ clock: hand.clock, ...options });
  const { recorder } = made;
  let revision = 1;
  return {
    ...made,
    time: hand.time,
    configure(objects = []) {
      recorder.emit({
        type: "watch.added",
        watch: "w",
        kind: "etcd",
        target: "/",
        silenceLimitMs: 1,
      });
      recorder.emit(
        { type: "watch.listed", watch: "w", revision: "1", objects: objects.length, durationMs: 0 },
        objects,
      );
      recorder.emit({
        type: "upstream.configured",
        upstream: "u",
        notes: [],
        routes: [],
        nodes: [{ address: "a:1", weight: 1 }],
      });
    },
    turn: (to) =>
      recorder.emit({
        type: "node.status",
        ...node,
        from: "unknown",
        to,
        counters: noCounts,
        reason: "",
        warning: false,
      }),
    change: (key, change = "added", after = undefined) =>
      recorder.emit({
        type: "object.changed",
        watch: "w",
        key,
        revision: String(++revision),
        change,
        inferred: false,
        after,
      }),
    pass(ms) {
      for (let left = ms; left > 0; left -= 1000) {
        hand.pass(Math.min(left, 1000));
        vi.advanceTimersByTime(Math.min(left, 1000));
      }
    },
    nodeAt: (at) => stateAt(recorder.history(), at)?.nodes.get("u@a:1"),
    keysAt: (at) =>
      recorder
        .history()
        .objects("w", stateAt(recorder.history(), at).seq)
        .map(({ key }) => key)
        .sort(),
  };
}

test("any moment gives the state and the objects as they stood", () => {
  const { recorder, configure, turn, change, pass, nodeAt, keysAt } = recording();
  configure([item("a")]);
  turn("healthy");
  pass(1000);
  turn("unhealthy");
  change("b");
  change("a", "deleted");
  recorder.flush();

  expect(nodeAt(NOON - 1)).toBeUndefined();
  expect([nodeAt(NOON + 999).status, keysAt(NOON + 999)]).toEqual(["healthy", ["a"]]);
  expect([nodeAt(NOON + 1000).status, keysAt(NOON + 1000)]).toEqual(["unhealthy", ["b"]]);
});

test("sources see their events at once, and clients only once they are committed", async () => {
  const { recorder, journal, configure, turn, pass, time } = recording();
  configure();
  turn("healthy");
  pass(1000);
  const { seq } = recorder.committed();
  const statusIn = (state) => state.nodes.get("u@a:1").status;
  for (const status of ["unhealthy", "healthy", "unhealthy"]) {
    turn(status);
    expect(statusIn(recorder.withPending())).toBe(status);
  }
  recorder.sighted({ of: "watch", id: "w", revision: "9" });
  const answered = vi.fn();
  void recorder.whenCommitted().then(answered);
  time.wall += 10;
  await Promise.resolve();

  const shown = recorder.current();
  expect([statusIn(shown), shown.seq, shown.watches.get("w").revision]).toEqual([
    "healthy",
    seq,
    "1",
  ]);
  expect([Date.parse(shown.at), ownReader(recorder).extent.to]).toEqual([NOON + 999, NOON + 999]);
  expect([journal.read({ after: seq, limit: 9 }), answered.mock.calls]).toEqual([[], []]);

  const foreseen = recorder.withPending();
  pass(15);
  await Promise.resolve();
  expect(recorder.committed()).toEqual(foreseen);
  expect(recorder.current().watches.get("w").revision).toBe("9");
  expect([journal.read({ after: seq, limit: 9 }).length, answered.mock.calls.length]).toEqual([
    3, 1,
  ]);
});

test("a crash loses nothing that was shown, and its gap begins at most a second early", () => {
  const file = join(scratchForTest(), "history.db");
  const on = (db) => () => ({ journal: sqliteJournal(db), isStillThere: () => true });
  const db = new Database(file);
  const first = recording({ open: on(db) });
  first.configure();
  first.turn("healthy");
  first.pass(5999);
  first.turn("unhealthy");
  const shown = first.recorder.current();
  // What is in the database at this moment is what a kill -9 would leave.
  db.exec(`VACUUM INTO '${file}.left'`);

  const { recorder } = recording({ open: on(new Database(`${file}.left`)), wall: NOON + 60_000 });
  const { nodes, gaps } = recorder.current();
  expect(nodes.get("u@a:1").status).toBe(shown.nodes.get("u@a:1").status);
  expect(recorder.history().read({ types: ["run.started"], limit: 9 })[1].seq).toBe(shown.seq + 1);
  expect([shown.at, gaps[0].from].map(Date.parse)).toEqual([NOON + 5998, NOON + 5000]);
});

test("after a restart the state comes back stale, and so is every moment of the downtime", () => {
  const first = recording();
  first.configure([item("a")]);
  first.turn("unhealthy");
  first.recorder.sighted({ of: "node", key: "u@a:1", latencyMs: 7 });
  first.pass(2000);
  first.close();

  const { recorder, nodeAt, turn } = recording({ dir: first.dir, wall: NOON + 60_000 });
  expect(recorder.current().nodes.get("u@a:1")).toMatchObject({ status: "unhealthy", stale: true });
  expect(recorder.current().gaps).toEqual([
    { cause: "restart", from: "2026-01-01T12:00:02.000Z", to: "2026-01-01T12:01:00.000Z" },
  ]);
  expect([2000, 2001, 59_999].map((ms) => nodeAt(NOON + ms).stale)).toEqual([false, true, true]);
  expect(recorder.handOver("w")).toMatchObject({ watch: { revision: "1" }, objects: [item("a")] });
  const point = { at: NOON, count: 1, mean: 7, max: 7 };
  expect(pointsOf(recorder.history(), "node-latency:u@a:1", { from: NOON, to: NOON })).toEqual([
    point,
  ]);
  expect(recorder.sightings.rollups.points("node-latency:u@a:1", 0, NOON + 60_000)).toEqual([
    point,
  ]);

  turn("unhealthy");
  recorder.flush();
  expect(recorder.current().nodes.get("u@a:1")).toMatchObject({
    stale: false,
    since: "2026-01-01T12:00:00.000Z",
  });
});

test("a clock that steps back, even across a restart, keeps moments apart and in order", () => {
  const first = recording();
  first.configure();
  first.pass(1000);
  first.turn("healthy");
  first.time.wall -= 3_600_000;
  first.pass(1000);
  first.turn("unhealthy");
  first.close();
  const second = recording({ dir: first.dir, wall: NOON - 7_200_000 });
  second.pass(1000);
  second.turn("healthy");
  second.recorder.flush();

  const turns = second.recorder.history().read({ types: ["node.status"], limit: 9 });
  const times = turns.map(({ at }) => Date.parse(at));
  expect(times).toEqual([NOON + 1000, NOON + 1500, NOON + 2000]);
  expect(times.map((at) => second.nodeAt(at).status)).toEqual(["healthy", "unhealthy", "healthy"]);
});

test("retention by age drops the old, and every moment that it must keep stays whole", () => {
  const { recorder, dir, configure, turn, change, pass, nodeAt, keysAt } = recording({
    limits: { retention: 20_000 },
  });
  configure([item("from the start")]);
  turn("unhealthy");
  for (let second = 1; second <= 60; second++) {
    pass(1000);
    change(`k${second}`);
    if (second > 1) change(`k${second - 1}`, "deleted");
  }

  const oldest = recorder.history().oldest().at;
  expect(oldest).toBeGreaterThanOrEqual(NOON + 38_000);
  expect(oldest).toBeLessThanOrEqual(NOON + 40_000);
  expect(nodeAt(oldest - 1)).toBeUndefined();
  expect(nodeAt(oldest).status).toBe("unhealthy");
  expect(keysAt(oldest)).toEqual(["from the start", `k${(oldest - NOON) / 1000}`]);
  expect(recorder.history().read({ limit: 1 })[0].seq).toBeGreaterThan(70);
  const db = new Database(join(dir, "history.db"), { readonly: true });
  expect(db.prepare("SELECT count(*) FROM baselines").pluck().get()).toBe(1);
  db.close();
});

test("retention by size keeps the files near the limit, and the present whole", () => {
  const maxSize = 2 * 2 ** 20;
  const { recorder, dir, configure, turn, change, pass, nodeAt } = recording({
    limits: { maxSize },
  });
  configure([item("k")]);
  turn("unhealthy");
  for (let second = 0; second < 100; second++) {
    for (let i = 0; i < 50; i++) change("k", "modified", { padding: "x".repeat(1000) });
    pass(1000);
  }

  const onDisk = readdirSync(dir).reduce((sum, file) => sum + statSync(join(dir, file)).size, 0);
  expect(onDisk).toBeLessThan(maxSize + 1.5 * 2 ** 20);
  const oldest = recorder.history().oldest().at;
  expect(oldest).toBeGreaterThan(NOON + 50_000);
  expect(oldest).toBeLessThan(NOON + 95_000);
  expect(nodeAt(oldest).status).toBe("unhealthy");
});

test("a full disk stops the recording but not the live state, and afterwards history is whole again", () => {
  const db = new Database(join(scratchForTest(), "history.db"));
  const live = new Map([["w", [item("written while full")]]]);
  const { recorder, configure, turn, change, pass, nodeAt, keysAt } = recording({
    open: () => ({ journal: sqliteJournal(db), isStillThere: () => true }),
    contents: () => live,
  });
  configure([item("deleted while full")]);
  turn("healthy");
  pass(1000);

  // SQLite reports this limit exactly as it does a full disk.
  db.pragma(`max_page_count = ${db.pragma("page_count", { simple: true })}`);
  live.get("w")[0].summary = { padding: "x".repeat(100_000) };
  change("written while full", "added", live.get("w")[0].summary);
  change("deleted while full", "deleted");
  turn("unhealthy");
  pass(5000);
  expect(recorder.current().run.recordingStopped.error).toBe("database or disk is full");
  expect(recorder.current().nodes.get("u@a:1").status).toBe("unhealthy");
  expect(nodeAt(NOON + 3000)).toMatchObject({ status: "healthy", stale: true });
  expect(recorder.handOver("w")).toBeUndefined();

  db.pragma("max_page_count = 100000");
  pass(1000);
  expect(recorder.current().run.recordingStopped).toBeUndefined();
  expect(recorder.history().gaps({ from: NOON, to: NOON + 9000 })).toMatchObject([
    { cause: "unrecorded", from: "2026-01-01T12:00:00.999Z", to: "2026-01-01T12:00:07.000Z" },
  ]);
  expect(nodeAt(NOON + 3000)).toMatchObject({ status: "healthy", stale: true });
  expect(nodeAt(NOON + 7000)).toMatchObject({ status: "unhealthy", stale: false });
  expect([keysAt(NOON), keysAt(NOON + 7000)]).toEqual([
    ["deleted while full"],
    ["written while full"],
  ]);
});

test("what changed before a late start of the recording is found by a resync", () => {
  const first = recording();
  first.configure([item("deleted"), item("kept")]);
  first.close();

  const disk = { full: true };
  const now = [item("added"), item("kept")];
  const { recorder, configure, pass } = recording({
    wall: NOON + 60_000,
    open(how) {
      if (disk.full) throw new Error("no space left");
      return openJournal(first.dir, how);
    },
    contents: () => new Map([["w", now]]),
  });
  configure(now);
  pass(2000);
  disk.full = false;
  pass(1000);

  const types = ["object.changed", "watch.resynced"];
  expect(recorder.history().read({ types, limit: 9 })).toMatchObject([
    { key: "added", change: "added", inferred: true },
    { key: "deleted", change: "deleted", inferred: true },
    { cause: "unrecorded", added: 1, deleted: 1 },
  ]);
  expect(recorder.current().watches.get("w").objects).toBe(2);
});

test("a history that has filled the disk records again once its limits are lowered", () => {
  const db = new Database(join(scratchForTest(), "history.db"));
  const { recorder, configure, change, pass } = recording({
    open: () => ({ journal: sqliteJournal(db), isStillThere: () => true }),
    limits: { maxSize: 8 * 2 ** 20 },
    contents: () => new Map([["w", [{ ...item("k"), summary: { padding: "x".repeat(200_000) } }]]]),
  });
  db.pragma("max_page_count = 500");
  configure([item("k")]);
  for (let second = 0; second < 40; second++) {
    change("k", "modified", { padding: "x".repeat(50_000) });
    pass(1000);
  }
  expect(recorder.current().run.recordingStopped.error).toMatch(/full/);

  recorder.journal.retention.limits = { retention: 86_400_000, maxSize: 2 ** 20 };
  pass(2000);
  expect(recorder.current().run.recordingStopped).toBeUndefined();
  // Pruning goes on in slices after the tick that began it.
  pass(500);
  expect(db.pragma("page_count", { simple: true })).toBeLessThan(300);
});

test("a clock that leaps ahead for a moment ages nothing, and the state says that it is behind now", () => {
  const { recorder, configure, turn, time, pass, nodeAt } = recording();
  configure();
  turn("healthy");
  pass(1000);
  time.wall += 30 * 86_400_000;
  turn("unhealthy");
  pass(3000);
  time.wall -= 30 * 86_400_000;
  pass(3000);

  expect(nodeAt(NOON).status).toBe("healthy");
  expect(recorder.current().run.clockLeadMs).toBeGreaterThan(29 * 86_400_000);
});

test("a folder that cannot be made is tried again, and recording begins behind a gap", () => {
  const obstacle = join(scratchForTest(), "obstacle");
  writeFileSync(obstacle, "");
  const { recorder, configure, turn, pass, nodeAt } = recording({ dir: join(obstacle, "data") });
  configure();
  turn("healthy");
  pass(3000);
  expect(recorder.current().run.recordingStopped.error).toMatch(/cannot keep history in .*ENOTDIR/);

  rmSync(obstacle);
  mkdirSync(obstacle);
  pass(1000);
  expect(recorder.current()).toMatchObject({ gaps: [{ cause: "unrecorded" }] });
  expect(recorder.current().run.recordingStopped).toBeUndefined();
  expect(nodeAt(NOON + 4000).status).toBe("healthy");
});

test("a database that is deleted under the server is noticed, and begun again", () => {
  const { recorder, dir, configure, turn, pass, nodeAt } = recording();
  configure();
  turn("healthy");
  pass(1000);
  rmSync(dir, { recursive: true });
  pass(3000);

  expect(recorder.current().gaps).toMatchObject([
    { detail: "history.db or its lock was deleted or replaced" },
  ]);
  expect(readdirSync(dir)).toContain("history.db");
  expect(nodeAt(NOON + 4000).status).toBe("healthy");
});

test("a database whose checkpoint cannot be read is set aside, and the state says where", () => {
  const first = recording();
  first.close();
  new Database(join(first.dir, "history.db"))
    .exec("UPDATE checkpoints SET state = x'0102'")
    .close();

  const { recorder } = recording({ dir: first.dir });
  const { setAside, recordingStopped } = recorder.current().run;
  expect(statSync(setAside.file).size).toBeGreaterThan(0);
  expect(recordingStopped).toBeUndefined();
});
