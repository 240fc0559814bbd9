import { expect, test } from "vitest";
import { nodeKind } from "./kind";
import { lostSightAt } from "./node";

const [changed, stopped] = ["2026-03-01T03:00:00.000Z", "2026-03-01T03:03:00.000Z"];
const steady = {
  status: "healthy",
  stale: false,
  observedAt: changed,
  trail: [{ at: changed, value: "healthy" }],
};
const afterRestart = (node) => nodeKind.unobserved(node, stopped, { upstreams: new Map() });

test("a node that a restart made stale was on time until the stop, not only until its last change", () => {
  expect(lostSightAt(steady)).toBeUndefined();
  expect(lostSightAt(afterRestart(steady))).toBe(stopped);
});

test("a node whose result was overdue keeps the exact time of its last one", () => {
  const overdue = { ...steady, stale: true, trail: [{ at: changed, value: "stale" }] };
  expect(lostSightAt(afterRestart(overdue))).toBeUndefined();
});
