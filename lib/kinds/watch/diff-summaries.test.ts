import { expect, test } from "vitest";
import { diffSummaries } from "./diff-summaries";

test("a diff holds only the fields that differ, by path", () => {
  const before = { name: "pay", nodes: { "a:1": 1, "b:1": 1 }, port: 80 };
  const after = { name: "pay", nodes: { "a:1": 5 }, port: "80" };
  expect(diffSummaries(before, after)).toEqual([
    { path: 'nodes["a:1"]', before: "1", after: "5" },
    { path: "port", before: "80", after: '"80"' },
    { path: 'nodes["b:1"]', before: "1" },
  ]);
});

test("a new condition does not seem to change the others", () => {
  const ready = { type: "Ready", status: "True" };
  const changed = diffSummaries(
    { conditions: [ready] },
    { conditions: [{ type: "Full", status: "False" }, ready] },
  );
  expect(changed.map(({ path }) => path)).toEqual([
    "conditions[Full].type",
    "conditions[Full].status",
  ]);
});

test("a deletion shows every field as gone, empty ones too", () => {
  expect(diffSummaries({ nodes: {}, images: [] }, undefined)).toEqual([
    { path: "nodes", before: "{}" },
    { path: "images", before: "[]" },
  ]);
});
