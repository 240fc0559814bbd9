import { expect, test } from "vitest";
import { finish } from "../util/steps";
import { problemsOf } from "./problems";

function fault(kind, more = {}) {
  const standing = { reading: { tone: "bad", label: "Down" }, reason: "", since: "" };
  const words = { name: kind, title: kind, several: kind };
  return { kind, subject: "x", place: { view: "overview" }, ...standing, ...words, ...more };
}

const causes = (...faults) =>
  Object.fromEntries(
    finish(problemsOf(faults)).map(({ kind, explainedBy }) => [kind, explainedBy]),
  );

test("a cause explains what it names, unless that has a nearer cause of its own", () => {
  expect(
    causes(
      fault("store", { explains: ["api:x", "watch:x", "absent:x"] }),
      fault("api"),
      fault("watch", { dependsOn: ["api:x"] }),
    ),
  ).toEqual({ store: undefined, api: "store:x", watch: "api:x" });
});

test("two faults that each claim the other leave one of them as the cause", () => {
  const found = causes(fault("a", { explains: ["b:x"] }), fault("b", { explains: ["a:x"] }));
  expect(found).toEqual({ a: "b:x", b: undefined });
});
