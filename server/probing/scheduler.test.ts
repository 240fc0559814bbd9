import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { systemClocks } from "../util/clock";
import { Scheduler, Task } from "./scheduler";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("however tasks are set, moved and cancelled, each runs once and on time, on one timer", () => {
  const step = fc.tuple(fc.nat(30), fc.option(fc.integer({ min: 1, max: 5000 })));
  const property = fc.property(fc.array(step, { maxLength: 200, size: "max" }), (steps) => {
    const scheduler = new Scheduler(systemClocks);
    const start = scheduler.now();
    const ran = [];
    const tasks = Array.from(
      { length: 31 },
      (_, id) => new Task(() => ran.push([id, scheduler.now() - start])),
    );
    const expected = new Map();
    for (const [id, delay] of steps) {
      if (delay === null) scheduler.cancel(tasks[id]);
      else scheduler.set(tasks[id], start + delay);
      expected.set(id, delay);
      expect(vi.getTimerCount()).toBeLessThanOrEqual(1);
    }
    vi.runAllTimers();
    expect(ran.sort()).toEqual([...expected].filter(([, delay]) => delay !== null).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a backlog is run in batches, with a turn of the event loop between", () => {
  const scheduler = new Scheduler(systemClocks);
  let ran = 0;
  for (let count = 0; count < 250; count += 1) scheduler.set(new Task(() => (ran += 1)), 0);
  vi.advanceTimersToNextTimer();
  expect(ran).toBe(100);
  vi.runAllTimers();
  expect(ran).toBe(250);
});
