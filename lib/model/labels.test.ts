import fc from "fast-check";
import { expect, test } from "vitest";
import { formatLabels, groupByLabel, parseLabels } from "./labels";

test.each([
  "team=pay,env=prod",
  " team = pay , env=prod, ",
  '{team="pay", env="prod"}',
  "team==pay,env='prod'",
  "team=pay,env=prod,team=pay",
])("%s is read as it is meant", (text) => {
  expect(parseLabels(text)).toEqual({ team: "pay", env: "prod" });
});

test.each([
  "team",
  "team=",
  "=pay",
  "team!=pay",
  'team=~"p.*"',
  "team=a,team=b",
  'team="pay',
  'a="\\x"',
  "a=b,c",
])("%s is refused, and not taken for something else", (text) =>
  expect(parseLabels(text)).toBeUndefined(),
);

test("any name and value are read back as they were written", () => {
  const value = fc.string({ minLength: 1, unit: fc.constantFrom(...` ,="'~{}\\a:/é`) });
  fc.assert(
    fc.property(value, value, (a, b) => {
      const labels = { "app.kubernetes.io/name": a, [a]: b };
      expect(parseLabels(formatLabels(labels))).toEqual(labels);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a label that is named like a member of every object groups like any other", () => {
  const groups = groupByLabel([{}, { constructor: "x" }], "constructor", (each) => each, "value");
  expect(groups.map(({ title }) => title)).toEqual(["constructor=x", "No constructor"]);
});
