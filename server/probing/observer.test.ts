import { openSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { CollectingReporter } from "@/test/collecting-reporter";
import { Observer } from "./observer";

vi.mock("node:fs", { spy: true });

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

function start(controller = new AbortController()) {
  const reporter = new CollectingReporter();
  const jumped = { wall: 0, monotonic: 0 };
  const observer = new Observer(reporter, controller.signal, {
    wall: () => Date.now() + jumped.wall,
    monotonic: () => Date.now() + jumped.monotonic,
  });
  return {
    observer,
    reporter,
    gaps: () =>
      reporter
        .ofType("observation.gap")
        .map((gap) => [gap.cause, Date.parse(gap.from), Date.parse(gap.to)]),
    jump(wall, monotonic) {
      jumped.wall += wall;
      jumped.monotonic += monotonic;
    },
  };
}

const failure = (code, fields = {}) => Object.assign(new Error(code), { code, ...fields });

test("time that passes normally is not lost", () => {
  const { observer, gaps } = start();
  vi.advanceTimersByTime(60_000);
  expect([observer.lostMs(), observer.isWaking(), gaps()]).toEqual([0, false, []]);
});

test("a short stall is lost time, but not an event", () => {
  const { observer, gaps, jump } = start();
  jump(400, 400);
  expect([observer.lostMs(), gaps()]).toEqual([300, []]);
});

test("short stalls do not add up to a gap", () => {
  const { observer, jump } = start();
  const counts = [900, 900, 1100].map((ms) => (jump(ms, ms), observer.gapCount()));
  expect(counts).toEqual([0, 0, 1]);
});

test("a long stall is one gap, seen before the observer's own timer fires", () => {
  const { observer, gaps, jump } = start();
  jump(3000, 3000);
  expect(observer.lostMs()).toBe(2900);
  vi.advanceTimersByTime(1000);
  expect([observer.lostMs(), observer.isWaking(), gaps()]).toEqual([
    2900,
    false,
    [["stall", 0, 3000]],
  ]);
});

test.each([
  ["sleep", 0],
  ["stall", 60_000],
])("sleep that shows as a %s is a gap, and the network gets 5 s to return", (cause, monotonic) => {
  const { observer, gaps, jump } = start();
  jump(60_000, monotonic);
  expect([observer.isWaking(), gaps()]).toEqual([true, [[cause, 0, 60_000]]]);
  vi.advanceTimersByTime(5000);
  expect(observer.isWaking()).toBe(false);
});

test("a wall clock that is set back loses nothing", () => {
  const { observer, gaps, jump } = start();
  vi.advanceTimersByTime(10_000);
  jump(-5000, 0);
  expect([observer.lostMs(), gaps()]).toEqual([0, []]);
});

test.each([
  ["no descriptors", failure("EMFILE"), true],
  ["a wrapped shortage", new Error("fetch failed", { cause: failure("ENFILE") }), true],
  [
    "a shortage among others",
    new AggregateError([failure("ECONNREFUSED"), failure("ENOBUFS")]),
    true,
  ],
  ["no local ports", failure("EADDRNOTAVAIL", { address: "127.0.0.1" }), true],
  ["no IPv6", failure("EADDRNOTAVAIL", { address: "::1" }), false],
  ["a refusal", failure("ECONNREFUSED"), false],
  ["something that is not an error", "EMFILE", false],
])("whether it is our own trouble is known for %s", (_name, error, own) => {
  expect(start().observer.isOwnTrouble(error)).toBe(own);
});

test("a failed look-up is put down to a shortage of descriptors only while there is one", () => {
  const { observer } = start();
  const lookup = failure("EBUSY", { syscall: "getaddrinfo" });
  expect(observer.isOwnTrouble(lookup)).toBe(false);
  openSync.mockImplementationOnce(() => {
    throw failure("EMFILE");
  });
  expect(observer.isOwnTrouble(lookup)).toBe(true);
});

test("a shortage is one gap that grows while it lasts, up to its last failure", () => {
  const { observer, reporter, gaps } = start();
  for (let second = 0; second < 7; second += 1) {
    observer.isOwnTrouble(failure("EMFILE"));
    vi.advanceTimersByTime(1000);
  }
  expect(gaps()).toEqual([1000, 2000, 4000].map((to) => ["resources", 0, to]));
  vi.advanceTimersByTime(3000);
  expect(reporter.state().gaps).toMatchObject([
    { from: "1970-01-01T00:00:00.000Z", to: "1970-01-01T00:00:06.000Z" },
  ]);
});

test("stopping records a shortage that is still going on, and leaves no timer", () => {
  const controller = new AbortController();
  const { observer, gaps } = start(controller);
  observer.isOwnTrouble(failure("EMFILE"));
  controller.abort();
  start(controller);
  expect([gaps(), vi.getTimerCount()]).toEqual([[["resources", 0, 0]], 0]);
});
