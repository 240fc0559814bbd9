import { expect, test } from "vitest";
import { Scorecard } from "./scorecard";

const verdict = (ready, ...failedChecks) => ({ ready, reason: "500", failedChecks });

function start() {
  const clock = { now: 0 };
  const card = new Scorecard(() => clock.now);
  const figures = (side) => Object.fromEntries(card.compare().map((row) => [row.id, row[side]]));
  return { clock, card, figures };
}

test("nothing has a value or a colour before it has been counted", () => {
  const { card } = start();
  card.said("naive", verdict("False"));
  card.read(true);
  const figures = card.compare().flatMap(({ naive, ours }) => [naive, ours]);
  expect(figures).toEqual(Array(12).fill({ text: "Not yet", tone: "unknown" }));
});

test.each([
  ["naive", "ours"],
  ["ours", "naive"],
])("a false alarm counts against whichever side gives it: %s", (alarmed, steady) => {
  const { clock, card, figures } = start();
  card.beginDrain();
  card.read(true);
  card.said(steady, verdict("True", "shutdown"));
  card.said(alarmed, verdict("False"));
  card.said(alarmed, verdict("False"));
  card.read(true);
  card.read(false);
  clock.now = 7000;
  card.said(alarmed, verdict("True"));
  card.beginDrain();
  card.said(steady, verdict("True", "shutdown"));
  card.read(true);
  clock.now = 60_000;

  expect(figures(alarmed)).toMatchObject({
    "false-alarms": { value: 1, text: "1 time, for 7 s", tone: "bad" },
    "served-while-offline": { value: 1, text: "1 of 2 requests", tone: "bad" },
    "failed-requests": { value: 1, text: "1 of 4 requests", tone: "bad" },
    "drains-named": { value: 0, text: "0 of 2 drains", tone: "warn" },
  });
  expect(figures(steady)).toMatchObject({
    "false-alarms": { value: 0, tone: "ok" },
    "served-while-offline": { value: 0, tone: "ok" },
    "drains-named": { value: 2, tone: "ok" },
  });
});

test("an outage is timed to the first verdict of it, and is no false alarm", () => {
  const { clock, card, figures } = start();
  card.beginDrain();
  card.read(true);
  clock.now = 1000;
  card.begin("outage");
  card.read(false);
  card.said("ours", verdict("True", "etcd"));
  clock.now = 9000;
  card.said("ours", verdict("False"));
  expect(figures("ours")["checks-named"]).toEqual({ value: 0, text: "None: 500", tone: "warn" });
  clock.now = 13_000;
  card.said("ours", verdict("False", "etcd"));

  expect(figures("ours")).toMatchObject({
    "false-alarms": { value: 0 },
    "failed-requests": { value: 0 },
    "outage-noticed": { value: 8000, text: "After 8 s" },
    "checks-named": { value: 1, text: "etcd", tone: "ok" },
  });
  expect(figures("naive")["outage-noticed"].value).toBeUndefined();
});
