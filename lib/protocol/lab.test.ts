import { expect, test } from "vitest";
import { placeOf, windowOf } from "@/components/views/lab/use-lab";
import { peakOf, stackTally } from "@/components/views/lab/sides";
import { isoTime } from "../model/fields";

const tally = (...series) => ({
  kinds: series.map((counts, index) => ({ name: `kind ${index}`, tone: "ok", counts })),
});

test("each kind's bars stand on those before it, and a second with none has no bar", () => {
  const [, second] = stackTally(tally([2, 0, 3], [1, 4, 0]));
  expect(second.bars).toEqual([
    { second: 0, base: 2, count: 1 },
    { second: 1, base: 0, count: 4 },
  ]);
});

test("charts that share a scale reach the tallest stack of any, and an empty one has a scale too", () => {
  expect(peakOf([tally([4, 1], [0, 1]), tally([3, 0], [2, 1])])).toBe(5);
  expect(peakOf([tally([0, 0])])).toBe(1);
});

test("a run's window holds all of it, stands still between strides, and stops when the run does", () => {
  const run = { startedAt: isoTime(100_000) };
  expect(windowOf(run, 101_000)).toEqual({ from: 98_000, to: 118_000 });
  expect(windowOf(run, 115_000)).toEqual({ from: 98_000, to: 118_000 });
  expect(windowOf(run, 117_000)).toEqual({ from: 98_000, to: 138_000 });
  const ended = { ...run, endedAt: isoTime(130_000) };
  expect(windowOf(ended, 900_000)).toEqual({ from: 98_000, to: 132_000 });
});

test("only the present step is shown live, and any other at its own moment", () => {
  const place = { view: "watches", watch: "gateway" };
  const steps = [
    { at: "begun 1", seenAt: "seen 1", place },
    { at: "begun 2", place },
  ];
  const moments = (run) => [0, 1, 2].map((index) => placeOf({ ...run, steps }, index)?.at);
  expect(moments({ status: "running", phase: "paused" })).toEqual(["seen 1", "", undefined]);
  expect(moments({ status: "running", phase: "tidying" })).toEqual([
    "seen 1",
    "begun 2",
    undefined,
  ]);
  expect(placeOf({ status: "done", steps }, 0)).toEqual({ ...place, at: "seen 1", incident: "" });
});
