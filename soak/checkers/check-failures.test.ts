import { expect, test } from "vitest";
import { fault, status, watchHistory } from "@/test/soak-history";
import { checkFailures } from "./check-failures";

function check(statuses, fields = {}) {
  const events = [status(1, "live"), ...statuses];
  return checkFailures(watchHistory({ faults: [fault("cut", 10, 12)], events, ...fields }));
}
const shown = [status(10, "retrying"), status(13, "live")];
const spaced = (count, gap) => Array.from({ length: count }, (_, index) => 10 + index * gap);
const swallowed = expect.stringContaining("showed no error for the cut");

test("a failure that is shown and retried passes", () => {
  expect(check(shown, { connections: [1, 10.5, 11.5, 13] })).toEqual([]);
});

test("a fault that begins while an error is still showing passes", () => {
  expect(check([status(9, "retrying"), status(13, "live")])).toEqual([]);
});

test("a failure that is swallowed is a violation", () => {
  expect(check([])).toEqual([swallowed]);
});

test("an error from well before or after a fault does not stand in for it", () => {
  expect(check([status(5, "retrying"), status(6, "live")])).toEqual([swallowed]);
  expect(check([status(21, "retrying"), status(22, "live")])).toEqual([swallowed]);
});

test.each([undefined, " "])("a failure whose error is %j is a violation", (error) => {
  expect(check([status(10, "retrying", { error }), status(13, "live")])).toEqual([
    swallowed,
    expect.stringContaining("without saying why"),
  ]);
});

test("giving up is a violation", () => {
  expect(check([status(10, "failed", { error: "reset" })])).toEqual([
    expect.stringContaining("with no retry to come"),
  ]);
});

test("more than 30 connections in 10 s are a hot loop, and as many spread out are not", () => {
  expect(check(shown, { connections: spaced(30, 0.1) })).toEqual([]);
  expect(check(shown, { connections: spaced(100, 0.5) })).toEqual([]);
  expect(check(shown, { connections: [-5, ...spaced(31, 0.1), 50] })).toEqual([
    expect.stringContaining("a hot loop: 31 connections"),
  ]);
});

test("a hot loop on one kept-alive connection is a violation", () => {
  const retries = spaced(40, 0.01).map((seconds) => status(seconds, "retrying"));
  expect(check(retries, { connections: [1] })).toEqual([
    expect.stringContaining("a hot loop: 40 failures"),
  ]);
});
