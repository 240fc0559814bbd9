import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { reduce } from "@/lib/core/reduce";
import { emptyState, toSnapshot } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { scratchForTest } from "@/test/scratch-for-test";
import { Story } from "@/test/story";
import { finish } from "../util/steps";
import { memoryJournal, sqliteJournal } from "./sqlite-journal";

const item = (key, revision = "1") => ({ key, revision, identity: "i" });
const items = (length) => Array.from({ length }, (_, n) => item(`k${n}`));
const listed = { seq: 1, at: isoTime(1), type: "watch.listed", watch: "w" };
const baseline = (objects) => new Map([[1, new Map([["w", objects]])]]);
const stateAfter = ({ seq, at }) => ({ ...emptyState, seq, at });
const change = (seq, key, { at = seq, watch = "w" } = {}) => ({
  ...{ seq, at: isoTime(at), type: "object.changed", watch, change: "modified" },
  ...item(key, String(seq)),
});

/** Opens the same file each time. Nothing is closed first, as after `kill -9`. */
function onDisk() {
  const file = join(scratchForTest(), "history.db");
  return () => {
    const db = new Database(file);
    onTestFinished(() => db.close());
    return { db, ...sqliteJournal(db) };
  };
}

test("changes that share a row are read and counted like any others", () => {
  const journal = memoryJournal();
  const keys = ["a", "ab", "b\na", "c"];
  const events = Array.from({ length: 700 }, (_, n) =>
    change(n + 1, keys[n % 4], { at: n < 400 ? 1 : n >> 3, watch: n % 300 < 290 ? "w" : "v" }),
  );
  journal.append({ events });

  const seq = fc.integer({ min: 0, max: 705 });
  const time = fc.integer({ min: 0, max: 90 });
  const query = fc.record(
    {
      ...{ after: seq, before: seq, from: time, to: time, limit: fc.integer({ min: 1, max: 800 }) },
      order: fc.constant("desc"),
      watch: fc.constantFrom("w", "v"),
      key: fc.constantFrom(...keys, "b"),
    },
    { requiredKeys: ["limit"] },
  );
  fc.assert(
    fc.property(query, (q) => {
      const { after = 0, before = Infinity, from = 0, to = Infinity } = q;
      const inTime = events.filter(({ at }) => Date.parse(at) >= from && Date.parse(at) <= to);
      const wanted = inTime
        .filter(({ seq }) => seq > after && seq < before)
        .filter(({ watch, key }) => watch === (q.watch ?? watch) && key === (q.key ?? key))
        .map(({ seq }) => seq);
      if (q.order) wanted.reverse();
      expect(journal.read(q).map(({ seq }) => seq)).toEqual(wanted.slice(0, q.limit));
      const counts = journal.countChanges({ from, to: Math.min(to, 99) }, 10);
      expect(counts.reduce((sum, { count }) => sum + count, 0)).toBe(inTime.length);
    }),
    { seed: 1, numRuns: 200 },
  );
  expect(journal.read({ limit: 999 })).toEqual(events);
});

test("a large baseline is known at once, and after a crash is whole or known not to be", () => {
  const open = onDisk();
  const journal = open();
  const objects = items(2500);
  const withValues = objects.map((object) => ({ ...object, value: "secret" }));
  journal.append({ events: [listed], baselines: baseline(withValues) });

  expect(journal.objects("w", 1)).toEqual(objects);
  expect(open().objects("w", 1)).toBeUndefined();
  finish(journal.settle());
  expect(open().objects("w", 1)).toEqual(objects);
});

test("a watch that has changed much gets new baselines, and every moment stays as it was", () => {
  const journal = onDisk()();
  const changes = Array.from({ length: 21_000 }, (_, n) => change(n + 2, `k${n % 7}`, { at: 1 }));
  journal.append({ events: [listed, ...changes], baselines: baseline(items(9)) });
  const moments = () => [1, 500, 20_001, 20_002, 21_001].map((seq) => journal.objects("w", seq));

  const before = moments();
  finish(journal.shorten("w"));
  expect(journal.db.prepare("SELECT seq FROM baselines").pluck().all()).toEqual([1, 20_001]);
  expect(moments()).toEqual(before);
  expect(before.at(-1)).toContainEqual(item("k6", "21001"));
});

test("wherever pruning is cut short, the oldest moment that is kept is whole", () => {
  const open = onDisk();
  const journal = open();
  const changes = Array.from({ length: 1500 }, (_, n) => change(n + 2, `k${n}`));
  const last = changes.at(-1);
  const objects = items(1500);
  journal.append({
    events: [listed],
    baselines: baseline(objects),
    checkpoint: stateAfter(listed),
  });
  finish(journal.settle());
  journal.append({ events: changes, checkpoint: stateAfter(last) });
  const changed = changes.map(({ key, revision }) => item(key, revision));

  const survivor = open();
  const oldest = new Set();
  const pruning = journal.dropBefore(journal.markPast(0.5), { isFull: false });
  while (!pruning.next().done) {
    const { seq } = survivor.oldest();
    oldest.add(seq);
    expect(survivor.objects("w", seq)).toEqual(seq === 1 ? objects : changed);
    expect(survivor.read({ after: seq, limit: 9999 })).toHaveLength(last.seq - seq);
  }
  expect([...oldest]).toEqual([1, last.seq]);
  expect(journal.read({ limit: 1 })).toEqual([]);
});

test("a checkpoint that is packed in pieces reads back as one", () => {
  const addresses = Array.from({ length: 2001 }, (_, n) => `a${n}`);
  const state = reduce(emptyState, new Story().upstream("u", addresses).events);
  const open = onDisk();
  expect([...open().addCheckpoint(state)].length).toBeGreaterThan(1);
  expect(toSnapshot(open().checkpointAfter(state.seq))).toEqual(toSnapshot(state));
});
