import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { figures } from "./figures";
import { Witness } from "./witness";

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

/** The figures of one witness by id, which must not depend on the side that it stands for. */
function figuresOf(witness, deeds) {
  const measures = witness.measure(deeds);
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
  for (const deeds of [{}, begun]) {
    const unknown = { text: expect.any(String), tone: "unknown" };
    expect(Object.values(figuresOf(new Witness(), deeds))).toEqual(Array(4).fill(unknown));
  }
});

test("only requests for the followed object count, and more GETs than watches is a loop", () => {
  const witness = new Witness();
  const deeds = { followed: { object: "web", isOver: true } };
  witness.asked({ kind: "read", object: "web" });
  witness.asked({ kind: "watch", object: "web" });
  witness.asked({ kind: "read", object: "other" });
  witness.asked({ kind: "watch", object: undefined });
  const once = { value: 2, text: "1 GET and 1 watch", tone: "ok" };
  expect(figuresOf(witness, deeds).requests).toEqual(once);

  witness.asked({ kind: "read", object: "web" });
  expect(figuresOf(witness, deeds).requests).toMatchObject({ value: 3, tone: "bad" });
});

test.each([
  ["deleted", 40, "40 ms, as deleted", "ok"],
  ["deleted", 5000, "5 s, as deleted", "bad"],
  ["timedOut", 40, "40 ms, timed out", "bad"],
])("a wait that ends as %s %d ms after the deletion reads %j", (outcome, value, text, tone) => {
  const witness = new Witness();
  const deleted = { object: "web", at: performance.now() };
  vi.advanceTimersByTime(value);
  witness.waitEnded("web", outcome);
  expect(figuresOf(witness, { deleted })["wait-end"]).toEqual({ value, text, tone });
});

test.each([
  [30, "ok"],
  [1000, "bad"],
])("an event that first arrives %d ms after its write is %s", (value, tone) => {
  const witness = new Witness();
  const written = { version: "7", at: performance.now() };
  witness.delivered("6");
  for (let again = 0; again < 2; again++) {
    vi.advanceTimersByTime(value);
    witness.delivered("7");
  }
  expect(figuresOf(witness, { written })["event-delay"]).toMatchObject({ value, tone });
});

test("a 403 counts as shown only when the side has reported it", () => {
  const witness = new Witness();
  const shown = () => figuresOf(witness, { isRevoked: true })["errors-shown"];
  witness.asked({ kind: "refused" });
  witness.complained("connect ECONNREFUSED 127.0.0.1:24030");
  expect(shown()).toEqual({ value: 0, text: "0 of 1 shown", tone: "bad" });
  witness.complained("HTTP 403: deployments.apps is forbidden");
  expect(shown()).toEqual({ value: 1, text: "1 of 1 shown", tone: "ok" });
});
