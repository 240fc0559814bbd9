import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { MOST_CONFIG_BYTES, readConfigFile } from "./read-config-file";

function read(text) {
  const file = join(scratchForTest(), "w.yaml");
  writeFileSync(file, text);
  return readConfigFile(file, {});
}

test("a file at the size limit is read, and a larger one is refused with the limit", () => {
  const padded = (bytes) => "a: b\n#".padEnd(bytes, "-");
  expect(read(padded(MOST_CONFIG_BYTES)).data).toEqual({ a: "b" });
  expect(() => read(padded(MOST_CONFIG_BYTES + 1))).toThrow(/w\.yaml: is larger than 4 MiB/);
});

test("an alias means the last anchor of its name before it, however often it is used", () => {
  const { data, locate } = read(
    `a: &x { n: 007 }\nb: *x\nc: &x { n: 008 }\nd: { <<: *x, m: 1 }\ne: [${"*x, ".repeat(10_001)}]`,
  );
  expect(data).toMatchObject({ b: { n: "007" }, d: { n: "008", m: "1" } });
  expect(data.e).toEqual(Array(10_001).fill({ n: "008" }));
  expect([locate({ path: ["b"] }).line, locate({ path: ["d", "n"] }).line]).toEqual([2, 3]);
});

const doubling = Array.from({ length: 60 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`);

test.each([
  ["comes before its anchor", "a: *x\nb: &x 1", /:1: a: invalid YAML: \* needs an earlier &/],
  ["is inside its own anchor", "b: 1\na: &x [*x]", /:2: a: invalid YAML: \* needs an earlier &/],
  ["multiplies", ["k0: &k0 1", ...doubling].join("\n"), /more than 2,000,000 values/],
])("an alias that %s is refused", (_how, text, words) => {
  expect(() => read(text)).toThrow(words);
});

test("each key that is given twice is named with its line, once, in a map of any form", () => {
  const { problems } = read('a: &x { b: 1, "b": 2 }\nc: *x\nd:\n  e: 1\n  f: 1\n  e: 2');
  expect(problems).toMatchObject([
    { path: ["b"], line: 1 },
    { path: ["e"], line: 6 },
  ]);
});
