import { expect, test } from "vitest";
import { buckets } from "./series";

const minute = { at: 60_000, ms: 60_000, count: 12, mean: 4, max: 9 };
const drawn = (from, to) => buckets([minute], { from, to }).map(({ point }) => point?.max);

test("a coarse point fills the buckets that it covers, and no others", () => {
  expect(drawn(55_000, 120_000)).toEqual([undefined, ...Array(12).fill(9), undefined]);
  expect(drawn(110_000, 120_000)).toEqual([9, 9, undefined]);
});

test("a coarse point is not drawn before its last sample was taken", () => {
  expect(drawn(60_000, 70_000)).toEqual([undefined, undefined, undefined]);
});
