import { expect, test } from "vitest";
import { conditionTone, readObject } from "./read-object";

test.each([
  ["Ready", "True", "ok"],
  ["Ready", "False", "bad"],
  ["Ready", "Unknown", "unknown"],
  ["MemoryPressure", "True", "bad"],
  ["MemoryPressure", "False", "ok"],
  ["Frobnicated", "True", "off"],
])("the condition %s=%s has the tone %s", (type, status, tone) => {
  expect(conditionTone({ type, status })).toBe(tone);
});

test("a field of another shape is passed over, and the rest is still read", () => {
  expect(readObject({ name: 7, phase: "Running", conditions: "none", replicas: 3 })).toEqual({
    facts: ["Running"],
    conditions: [],
  });
});
