import { expect, test } from "vitest";
import { lengthOf } from "../util/interval";
import {
  axisTicks,
  LONGEST_MS,
  parseRange,
  SHORTEST_MS,
  typedRange,
  zoom,
  timeTicks,
} from "./zoom";

const HOUR = 3_600_000;

test("zooming keeps the anchor in its place, within limits", () => {
  const range = { from: 0, to: 100_000 };
  expect(zoom(range, 0.5, 20_000)).toEqual({ from: 10_000, to: 60_000 });
  expect(lengthOf(zoom(range, 1e-9))).toBe(SHORTEST_MS);
  expect(lengthOf(zoom(range, 1e9))).toBe(LONGEST_MS);
});

test("an axis of days is marked at the zone's own midnights", () => {
  const { ticks } = axisTicks({ from: 0, to: 72 * HOUR }, 4, 5.5 * HOUR);
  expect(ticks.map((at) => at / HOUR)).toEqual([18.5, 42.5, 66.5]);
});

test("an address with times that are missing, wrong or out of order gives no range", () => {
  const [early, late] = ["2026-01-01T00:00:00Z", "2026-01-01T01:00:00Z"];
  expect(lengthOf(parseRange(early, late))).toBe(HOUR);
  for (const times of [
    [late, early],
    [early, early],
    [early],
    ["soon", late],
    [early, "+275760-01-01"],
  ]) {
    expect(parseRange(...times)).toBeUndefined();
  }
});

test.each([
  [HOUR, 2 * HOUR, { from: HOUR, to: 2 * HOUR }, /^$/],
  [HOUR, 5 * HOUR, { from: HOUR, to: 3 * HOUR }, /will end now/],
  [4 * HOUR, 5 * HOUR, undefined, /start is in the future/],
  [HOUR, HOUR + 1000, undefined, /at least 2 s/],
  [-LONGEST_MS, HOUR, undefined, /at most 400 days/],
  [HOUR, NaN, undefined, /after the start/],
])(
  "the range typed as %d to %d keeps its start, or is refused in words",
  (from, to, shown, words) => {
    const { range, remark = "" } = typedRange({ from, to }, 3 * HOUR);
    expect([range, remark]).toEqual([shown, expect.stringMatching(words)]);
  },
);

test("a week's chart has a tick at each local midnight, and a day's at every sixth hour", () => {
  const to = Date.parse("2026-03-10T07:50:00Z");
  const ticks = (hours, offsetMs) =>
    timeTicks({ from: to - hours * 3_600_000, to }, offsetMs).map((at) =>
      new Date(at).toISOString().slice(11, 16),
    );
  expect(ticks(7 * 24, 2 * 3_600_000)).toEqual(Array(7).fill("22:00"));
  expect(ticks(24, 0)).toEqual(["12:00", "18:00", "00:00", "06:00"]);
});
