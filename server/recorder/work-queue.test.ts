import { expect, onTestFinished, test, vi } from "vitest";
import { WorkQueue } from "./work-queue";

test("long work rests between its slices, and is done in order", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const done = [];
  function* work(name) {
    for (const part of [1, 2]) {
      done.push(`${name}${part}`);
      // Each part takes a whole slice.
      vi.advanceTimersByTime(10);
      yield;
    }
  }
  const queue = new WorkQueue((slice) => (slice(), true), 50);
  queue.add(work("a"));
  queue.add(work("b"));

  vi.advanceTimersToNextTimer();
  vi.advanceTimersByTime(49);
  expect(done).toEqual(["a1"]);
  vi.advanceTimersByTime(1);
  expect(done).toEqual(["a1", "a2"]);

  queue.finish();
  expect(done).toEqual(["a1", "a2", "b1", "b2"]);
  expect(queue.isIdle).toBe(true);
});
