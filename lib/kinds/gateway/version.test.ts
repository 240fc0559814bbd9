import { expect, test } from "vitest";
import { isUpTo, OLD_SHAPE_VERSION } from "./version";

test.each([
  ["3.6.0", true],
  ["3.12.9", true],
  ["2.15", true],
  [OLD_SHAPE_VERSION, true],
  ["3.13", false],
  ["4.0.0", false],
])("that %s is 3.12 or earlier is %s", (version, expected) => {
  expect(isUpTo(version, "3.12")).toBe(expected);
});
