import { expect, test } from "vitest";
import { Backoff } from "./backoff";

const delays = (backoff, count) => Array.from({ length: count }, () => backoff.next());

test("delays double, with jitter over the upper half of each step, and never pass 10 s", () => {
  expect(delays(new Backoff(() => 0), 7)).toEqual([250, 500, 1000, 2000, 4000, 5000, 5000]);
  expect(delays(new Backoff(() => 1), 7)).toEqual([500, 1000, 2000, 4000, 8000, 10_000, 10_000]);
  expect(delays(new Backoff(() => 1), 2000).at(-1)).toBe(10_000);
});

test("a reset starts again from the first step", () => {
  const backoff = new Backoff(() => 1);
  delays(backoff, 5);
  backoff.reset();
  expect(backoff.next()).toBe(500);
});
