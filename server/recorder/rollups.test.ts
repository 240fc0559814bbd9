import { expect, test } from "vitest";
import { Rollups } from "./rollups";

const id = "node-latency:a";
const noon = Date.parse("2026-01-01T12:00:00Z");

test("samples are rolled up by bucket, and a bucket with none has no point", () => {
  const rollups = new Rollups();
  for (const [value, offset] of [
    [2, 0],
    [6, 4999],
    [1, 10_000],
  ])
    rollups.record(id, value, noon + offset);
  expect(rollups.points(id, 0, noon + 10_000)).toEqual([
    { at: noon, count: 2, mean: 4, max: 6 },
    { at: noon + 10_000, count: 1, mean: 1, max: 1 },
  ]);
  expect(rollups.points(id, noon + 12_000, noon + 13_000)).toHaveLength(1);
});

test("a bucket that comes round again holds nothing of its last use", () => {
  const rollups = new Rollups();
  const later = noon + 15 * 60_000;
  rollups.record(id, 100, noon);
  rollups.record(id, 1, later);
  expect(rollups.points(id, 0, later)).toEqual([{ at: later, count: 1, mean: 1, max: 1 }]);
});

test("samples that had a bucket each keep their values once two share one", () => {
  const rollups = new Rollups();
  rollups.record(id, 0, noon);
  rollups.record(id, 7, noon + 10_000);
  rollups.record(id, 3, noon + 20_000);
  rollups.record(id, 1, noon + 21_000);
  expect(rollups.points(id, 0, noon + 21_000)).toEqual([
    { at: noon, count: 1, mean: 0, max: 0 },
    { at: noon + 10_000, count: 1, mean: 7, max: 7 },
    { at: noon + 20_000, count: 2, mean: 2, max: 3 },
  ]);
});
