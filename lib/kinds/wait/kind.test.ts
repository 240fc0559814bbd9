import { expect, test } from "vitest";
import { CollectingReporter } from "@/test/collecting-reporter";
import { WAIT_LIMITS } from "./wait";
import { reduce } from "@/lib/core/reduce";

const subject = { watch: "prod/pods", key: "shop/web", for: ["delete"] };

function recording() {
  const reporter = new CollectingReporter();
  return {
    state: () => reporter.state(),
    start: (wait) => reporter.emit({ type: "wait.started", wait, ...subject, timeoutMs: 1000 }),
    end: (wait) =>
      reporter.emit({ type: "wait.ended", wait, ...subject, outcome: "met", detail: "" }),
  };
}

test("the waits that ended first are forgotten, and a running one never is", () => {
  const { state, start, end } = recording();
  start("running");
  start("long");
  for (let i = 0; i < WAIT_LIMITS.ended; i++) {
    start(`short-${i}`);
    end(`short-${i}`);
  }
  end("long");

  const ids = [...state().waits.keys()];
  expect(ids).toHaveLength(WAIT_LIMITS.ended + 1);
  expect(ids).toEqual(expect.arrayContaining(["running", "long"]));
  expect(ids).not.toContain("short-0");
});

test("after a crash a running wait is interrupted, and one that had ended keeps its outcome", () => {
  const { state, start, end } = recording();
  start("done");
  end("done");
  start("running");
  const at = "2030-01-01T00:00:00.000Z";
  const started = { type: "run.started", seq: 9, at, run: "two", demo: false } as const;

  expect([...reduce(state(), [started]).waits.values()]).toMatchObject([
    { id: "done", outcome: "met" },
    { id: "running", outcome: "interrupted", endedAt: "2030-01-01T00:00:00.000Z" },
  ]);
});
