import { expect, test } from "vitest";
import { fault, watchHistory } from "@/test/soak-history";
import { browserFaultKinds, faultKinds } from "../history";
import { checkCoverage } from "./check-coverage";

const events = [
  { type: "watch.resynced" },
  { type: "object.changed", inferred: true },
  { type: "object.changed", inferred: false },
];
const faults = faultKinds.map((kind) => fault(kind, 1, 2));
const tried = { faults, events, quiet: [{ from: 0, to: 30_000 }], connections: [1] };
const comparisons = [...browserFaultKinds, "the run"].map((after) => ({ after }));

function check(kubernetes = {}, browser = {}) {
  return checkCoverage({
    watches: [watchHistory(tried), watchHistory({ ...tried, kind: "kubernetes", ...kubernetes })],
    browsers: [{ connects: 2, comparisons, ...browser }],
  });
}

test("a run with everything in it passes", () => {
  expect(check()).toEqual([]);
});

test.each([
  ...faultKinds.map((kind) => [kind, { faults: faults.filter((each) => each.kind !== kind) }]),
  ["resync", { events: events.toSpliced(0, 1) }],
  ["inferred change", { events: events.toSpliced(1, 1) }],
  ["streamed change", { events: events.toSpliced(2, 1) }],
  ["quiet spell", { quiet: [{ from: 0, to: 29_000 }] }],
  ["counted connection", { connections: [] }],
])("a run in which one kind of source had no %s fails", (what, kubernetes) => {
  expect(check(kubernetes)).toEqual([`kubernetes had no ${what}`]);
});

test.each([
  ["stall", { comparisons: comparisons.filter(({ after }) => after !== "stall") }],
  ["last comparison", { comparisons: comparisons.slice(0, -1) }],
  ["reconnect", { connects: 1 }],
])("a run in which the browsers had no %s fails", (what, browser) => {
  expect(check({}, browser)).toEqual([`the browsers had no ${what}`]);
});
