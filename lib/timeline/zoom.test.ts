import { expect, test } from "vitest";
import { lengthOf } from "../util/interval";
import { axisTicks, LONGEST_MS, parseRange, SHORTEST_MS, zoom } from "./zoom";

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
