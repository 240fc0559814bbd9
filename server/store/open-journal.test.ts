import { closeSync, openSync, readFileSync, statSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { FORMAT_VERSION, HistoryRefused } from "./migrate";
import { openJournal } from "./open-journal";

const at = "2026-01-01T00:00:00.000Z";
const change = (seq, key) => ({
  seq,
  at,
  type: "object.changed",
  watch: "w",
  key,
  revision: "1",
  change: "added",
});

function open(dir) {
  const opened = openJournal(dir);
  onTestFinished(() => opened.journal.close());
  return opened;
}

test("a batch is committed whole or not at all, and is there after a reopen", () => {
  const dir = scratchForTest();
  const { journal } = open(dir);
  const events = [change(1, "'; DROP TABLE events; --"), change(2, "b")];
  journal.append({ events });
  expect(() => journal.append({ events: [change(3, "c"), change(2, "again")] })).toThrow(/UNIQUE/);
  journal.close();

  const reopened = open(dir).journal;
  expect(reopened.read({ limit: 9 })).toEqual(events);
  expect(reopened.read({ limit: 9, key: events[0].key })).toEqual([events[0]]);
  expect(reopened.objects("w", 9)).toHaveLength(2);
});

test("a gap that is recorded again as it grows is one gap", () => {
  const { journal } = open(scratchForTest());
  const gap = (to) => ({ cause: "resources", from: at, to });
  const ends = ["2026-01-01T00:00:05.000Z", "2026-01-01T00:00:09.000Z"];
  journal.append({
    events: ends.map((to, i) => ({ seq: i + 1, at: to, type: "observation.gap", ...gap(to) })),
  });
  expect(journal.gaps({ from: 0, to: Date.parse(ends[1]) })).toEqual([gap(ends[1])]);
});

test("an emptied database is set aside with the log that still holds its data", () => {
  const dir = scratchForTest();
  writeFileSync(join(dir, "history.db"), "");
  writeFileSync(join(dir, "history.db-wal"), "the data");
  expect(readFileSync(`${open(dir).setAside}-wal`, "utf8")).toBe("the data");
});

test("a second journal on the same folder is refused, and the first goes on", () => {
  const dir = scratchForTest();
  const { journal } = open(dir);
  expect(() => open(dir)).toThrow(HistoryRefused);
  expect(() => open(dir)).toThrow(/another Watchglass is using it/);
  journal.append({ events: [change(1, "a")] });
  expect(journal.read({ limit: 9 })).toHaveLength(1);
});

test.each([
  [
    "a newer format",
    (dir, file) => {
      open(dir).journal.close();
      new Database(file).exec(`PRAGMA user_version = ${FORMAT_VERSION + 1}`).close();
    },
    `has format version ${FORMAT_VERSION + 1}, and this release reads up to ${FORMAT_VERSION}`,
  ],
  [
    "another program's database",
    (_dir, file) => new Database(file).exec("CREATE TABLE theirs (a)").close(),
    "is not a Watchglass history",
  ],
])("%s is refused by name and left as it is", (_what, prepare, words) => {
  const dir = scratchForTest();
  const file = join(dir, "history.db");
  prepare(dir, file);
  const before = readFileSync(file);
  expect(() => open(dir)).toThrow(words);
  expect(readFileSync(file)).toEqual(before);
});

test.each([
  ["is no database", (file) => writeFileSync(file, "text".repeat(99))],
  [
    "is damaged in the middle",
    (file) => {
      const handle = openSync(file, "r+");
      writeSync(handle, Buffer.alloc(16_384, 0xff), 0, 16_384, statSync(file).size / 2);
      closeSync(handle);
    },
  ],
])("a file that %s is set aside, and a new one is begun", (_how, damage) => {
  const dir = scratchForTest();
  const file = join(dir, "history.db");
  const first = open(dir).journal;
  first.append({ events: Array.from({ length: 2000 }, (_, i) => change(i + 1, `key ${i}`)) });
  first.close();
  damage(file);
  writeFileSync(join(dir, "lock"), "damaged too".repeat(99));
  const damaged = readFileSync(file);

  const { journal, setAside } = open(dir);
  expect(setAside).toMatch(/history\.db\.corrupt-\d{4}-/);
  expect(readFileSync(setAside).equals(damaged)).toBe(true);
  expect(journal.read({ limit: 9 })).toEqual([]);
});
