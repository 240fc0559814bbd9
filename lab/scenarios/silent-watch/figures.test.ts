import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { figures } from "./figures";
import { ClientLog } from "./client-log";

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

/** The figures of one log by id, which must not depend on the side that it stands for. */
function figuresOf(log, actions) {
  const measures = log.measure(actions);
  const rows = figures({ naive: measures, ours: measures });
  for (const { naive, ours } of rows) expect(naive).toEqual(ours);
  return Object.fromEntries(rows.map(({ id, ours }) => [id, ours]));
}

test("a figure has no value and an unknown tone until it has been measured", () => {
  const begun = {
    followed: { object: "web", isOver: false },
    deleted: { object: "web", at: 0 },
    written: { version: "7", at: 0 },
    isRevoked: true,
  };
  for (const actions of [{}, begun]) {
    const unknown = { text: expect.any(String), tone: "unknown" };
    expect(Object.values(figuresOf(new ClientLog(), actions))).toEqual(Array(4).fill(unknown));
  }
});

test("only requests for the followed object count, and more GETs than watches is a loop", () => {
  const log = new ClientLog();
  const actions = { followed: { object: "web", isOver: true } };
  log.asked({ kind: "read", object: "web" });
  log.asked({ kind: "watch", object: "web" });
  log.asked({ kind: "read", object: "other" });
  log.asked({ kind: "watch", object: undefined });
  const once = { value: 2, text: "1 GET and 1 watch", tone: "ok" };
  expect(figuresOf(log, actions).requests).toEqual(once);

  log.asked({ kind: "read", object: "web" });
  expect(figuresOf(log, actions).requests).toMatchObject({ value: 3, tone: "bad" });
});

test.each([
  ["deleted", 40, "40 ms, as deleted", "ok"],
  ["deleted", 5000, "5 s, as deleted", "bad"],
  ["timedOut", 40, "40 ms, timed out", "bad"],
])("a wait that ends as %s %d ms after the deletion reads %j", (outcome, value, text, tone) => {
  const log = new ClientLog();
  const deleted = { object: "web", at: performance.now() };
  vi.advanceTimersByTime(value);
  log.waitEnded("web", outcome);
  expect(figuresOf(log, { deleted })["wait-end"]).toEqual({ value, text, tone });
});

test.each([
  [30, "ok"],
  [1000, "bad"],
])("an event that first arrives %d ms after its write is %s", (value, tone) => {
  const log = new ClientLog();
  const written = { version: "7", at: performance.now() };
  log.delivered("6");
  for (let again = 0; again < 2; again++) {
    vi.advanceTimersByTime(value);
    log.delivered("7");
  }
  expect(figuresOf(log, { written })["event-delay"]).toMatchObject({ value, tone });
});

test("a 403 counts as shown only when the side has reported it", () => {
  const log = new ClientLog();
  const shown = () => figuresOf(log, { isRevoked: true })["errors-shown"];
  log.asked({ kind: "refused" });
  log.complained("connect ECONNREFUSED 127.0.0.1:24030");
  expect(shown()).toEqual({ value: 0, text: "0 of 1 shown", tone: "bad" });
  log.complained("HTTP 403: deployments.apps is forbidden");
  expect(shown()).toEqual({ value: 1, text: "1 of 1 shown", tone: "ok" });
});
