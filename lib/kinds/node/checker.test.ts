import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { checkSpec } from "@/server/probing/active-check";
import { advance, initialHealth, intervalMs, outcomeOfStatus } from "./checker";

const runs = readFileSync("test/data/checker-sequences.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line, index) => ({ line: index + 1, ...JSON.parse(line) }));

describe("against APISIX's own checker", () => {
  test.each(runs)("recorded run $line has the same states and counters", (run) => {
    const check = checkSpec(run.active);
    let health = initialHealth;
    const states = run.results.map((result) => {
      const failure = result === "garbage" ? "http" : result;
      const outcome = typeof result === "number" ? outcomeOfStatus(result, check) : failure;
      health = advance(health, outcome, check.thresholds);
      const { success, http, tcp, timeout } = health.counters;
      return [health.status, success, http, tcp, timeout];
    });
    expect(states).toEqual(run.after);
  });
});

test.each([
  ["healthy", 2000],
  ["mostly_healthy", 2000],
  ["mostly_unhealthy", 7000],
  ["unhealthy", 7000],
])("a %s node is probed every %i ms", (status, expected) => {
  const check = checkSpec({ healthy: { interval: 2 }, unhealthy: { interval: 7 } });
  expect(intervalMs({ ...initialHealth, status }, check)).toBe(expected);
});
