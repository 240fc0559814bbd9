import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Auditor } from "./auditor";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The minutes from a watch's first list to its first audit. */
function minutesToAudit(objects, intervalMs = 300_000) {
  const versions = vi.fn(() => new Promise(() => undefined));
  const cache = { entries: { size: objects } };
  const auditor = new Auditor({ source: { versions }, cache, intervalMs });
  auditor.verified();
  let seconds = 0;
  for (; versions.mock.calls.length === 0; seconds++) {
    vi.advanceTimersByTime(1000);
    void auditor.auditIfDue();
  }
  return seconds / 60;
}

test("watches that start together are audited at different times", () => {
  const minutes = Array.from({ length: 20 }, () => minutesToAudit(100));
  expect(Math.min(...minutes)).toBeGreaterThanOrEqual(3);
  expect(Math.max(...minutes)).toBeLessThanOrEqual(7);
  expect(new Set(minutes).size).toBeGreaterThan(5);
});

test.each([
  [10_000, 5],
  [40_000, 20],
  [1_000_000, 60],
])("%i objects are audited about every %i minutes", (objects, minutes) => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
  expect(minutesToAudit(objects)).toBe(minutes);
  random.mockRestore();
});

test("an interval of a minute or less is kept exactly", () => {
  expect(minutesToAudit(100, 30_000)).toBe(0.5);
});
