import { afterEach, expect, test, vi } from "vitest";
import { capitalise, formatAge, formatDuration, formatTime, plural } from "./format";

afterEach(() => vi.unstubAllEnvs());

test.each([
  [-500, "0 s"],
  [59_999, "59 s"],
  [60_000, "1 min"],
  [3_600_000, "1 h"],
  [7_500_000, "2 h 5 min"],
  [3 * 86_400_000, "3 d"],
])("an age of %i ms reads %s", (ms, text) => expect(formatAge(ms)).toBe(text));

test.each([
  [0.44, "0.4 ms"],
  [120.4, "120 ms"],
  [999.7, "1 s"],
  [1500, "1.5 s"],
  [300_000, "5 min"],
])("a duration of %d ms reads %s", (ms, text) => expect(formatDuration(ms)).toBe(text));

test("a time shows its date only when that is not today's, in the chosen zone", () => {
  vi.stubEnv("TZ", "Asia/Kolkata");
  const at = Date.parse("2026-03-01T18:00:40Z");
  const now = Date.parse("2026-03-01T19:00:00Z");
  expect(formatTime(at, "utc", now)).toBe("18:00:40");
  expect(formatTime(at, "local", now)).toBe("2026-03-01 23:30:40");
});

test("counts agree with their nouns", () => {
  expect([plural(1, "node"), plural(5000, "node")]).toEqual(["1 node", "5,000 nodes"]);
});

test("a sentence gets a capital, and a name keeps its case", () => {
  const texts = ["quiet: no change", "etcd compacted", "db.internal refused", "a node"];
  expect(texts.map(capitalise)).toEqual([
    "Quiet: no change",
    "etcd compacted",
    "db.internal refused",
    "A node",
  ]);
});
