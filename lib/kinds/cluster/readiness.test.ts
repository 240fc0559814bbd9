import fc from "fast-check";
import { expect, test } from "vitest";
import { observedState } from "./cluster";
import { advanceReadiness, impliedBy, noReadiness } from "./readiness";

const thresholds = { failureThreshold: 30, successThreshold: 20 };

/** One result every 10 ms. `[observed, observedMs]` stands for one after less observed time. */
function states(results, limits = thresholds) {
  let state = noReadiness;
  return results.map((result, index) => {
    const [observed, observedMs = 10] = [result].flat();
    const evidence = { implies: impliedBy(observed), at: index * 10, observedMs };
    return (state = advanceReadiness(state, evidence, limits));
  });
}
const run = (...results) =>
  states(results)
    .map(({ ready }) => ready[0])
    .join("");

test.each([
  ["ready", "T"],
  ["draining", "T"],
  ["notReady", "F"],
  ["unreachable", "F"],
  ["unauthorized", "U"],
])("a first observation of %s is published at once", (observed, ready) => {
  expect(run(observed)).toBe(ready);
});

test("draining for longer than the failure threshold leaves Ready True with nothing pending", () => {
  const last = states(["ready", ...Array(10).fill("draining")]).at(-1);
  expect(last).toEqual({ ready: "True", settled: "True" });
});

test("a failure flips Ready after its threshold, whichever way it fails meanwhile", () => {
  const results = ["ready", "notReady", "unreachable", "notReady", "unreachable"];
  expect(run(...results)).toBe("TTTTF");
  expect(states(results)[3].pending).toEqual({ to: "False", since: 10, remainingMs: 10 });
});

test("a recovery flips Ready after its threshold, draining or not", () => {
  expect(run("unreachable", "ready", "draining", "ready")).toBe("FFFT");
});

test("one good result starts the failure threshold again", () => {
  const failing = ["notReady", "notReady", "notReady"];
  expect(run("ready", ...failing, "ready", ...failing, "notReady")).toBe("TTTTTTTTF");
});

test("time that was not observed counts toward no threshold", () => {
  expect(run("ready", "notReady", ["notReady", 0], ["notReady", 0], "notReady")).toBe("TTTTT");
});

test("unauthorized is Unknown at once, and the old verdict returns at once", () => {
  expect(run("ready", "unauthorized", "ready")).toBe("TUT");
});

test("a moment of unauthorized is no way round a threshold", () => {
  expect(run("ready", "unauthorized", ...Array(4).fill("notReady"))).toBe("TUUUUF");
  expect(run("notReady", "unauthorized", "ready", "ready", "ready")).toBe("FUUUT");
});

test("a threshold of zero follows each result", () => {
  const seen = states(["ready", "notReady", "ready"], { failureThreshold: 0, successThreshold: 0 });
  expect(seen.map(({ ready }) => ready)).toEqual(["True", "False", "True"]);
});

test("once Ready has been True, it is False only after four failures in a row", () => {
  const results = fc.array(fc.constantFrom(...observedState.options), { size: "medium" });
  const property = fc.property(results, (rest) => {
    const all = ["ready", ...rest];
    states(all).forEach(({ settled }, index, history) => {
      if (settled !== "False" || history[index - 1].settled === "False") return;
      expect(all.slice(index - 3, index + 1).map(impliedBy)).toEqual(Array(4).fill("False"));
    });
  });
  fc.assert(property, { seed: 1 });
});
