import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { FORMAT_VERSION } from "./open-database";
import { openSqliteJournal } from "./sqlite-journal";

const at = "2026-01-01T00:00:00.000Z";
const change = (seq, key) => ({ seq, at, type: "object.changed", watch: "w", key });

function open(dir) {
  const journal = openSqliteJournal(dir);
  onTestFinished(() => journal.close());
  return journal;
}

test("a batch is committed whole or not at all, and is there after a reopen", () => {
  const dir = scratchForTest();
  const journal = open(dir);
  journal.append([change(1, "'; DROP TABLE events; --"), change(2, "b")]);
  expect(() => journal.append([change(3, "c"), change(2, "again")])).toThrow(/UNIQUE/);
  journal.close();

  const reopened = open(dir);
  expect(reopened.read({ limit: 9 })).toEqual([
    change(1, "'; DROP TABLE events; --"),
    change(2, "b"),
  ]);
  expect(reopened.read({ limit: 9, key: "'; DROP TABLE events; --" })).toHaveLength(1);
});

test("a second journal on the same folder is refused, and the first goes on", () => {
  const dir = scratchForTest();
  const journal = open(dir);
  expect(() => open(dir)).toThrow(/another Watchglass is using it/);
  journal.append([change(1, "a")]);
  expect(journal.read({ limit: 9 })).toHaveLength(1);
});

test.each([
  [
    "a newer format",
    (dir, file) => {
      open(dir).close();
      new Database(file).exec(`PRAGMA user_version = ${FORMAT_VERSION + 1}`).close();
    },
    `has format version ${FORMAT_VERSION + 1}, and this release reads up to ${FORMAT_VERSION}`,
  ],
  [
    "another program's database",
    (_dir, file) => new Database(file).exec("CREATE TABLE theirs (a)").close(),
    "is not a Watchglass history",
  ],
  [
    "a file that is no database",
    (_dir, file) => writeFileSync(file, "text".repeat(99)),
    "not a database",
  ],
])("%s is refused by name and left as it is", (_what, prepare, words) => {
  const dir = scratchForTest();
  const file = join(dir, "history.db");
  prepare(dir, file);
  const before = readFileSync(file);
  expect(() => open(dir)).toThrow(words);
  expect(readFileSync(file)).toEqual(before);
});
