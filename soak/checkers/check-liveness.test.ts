import { expect, test } from "vitest";
import { at, fault, status, watchHistory } from "@/test/soak-history";
import { checkLiveness } from "./check-liveness";

function check(faults, statuses, fields = {}) {
  return checkLiveness(
    watchHistory({ faults, events: [status(1, "live"), ...statuses], ...fields }),
  );
}
const only = (text) => [expect.stringContaining(text)];

test.each([
  ["etcd", 10],
  ["kubernetes", 30],
])("a silence on %s must be noticed within %i s, even if it is over by then", (kind, limit) => {
  const noticedAfter = (seconds) =>
    check(
      [fault("silence", 10, 12)],
      [status(10 + seconds, "retrying"), status(11 + seconds, "live")],
      { kind },
    );
  expect(noticedAfter(limit)).toEqual([]);
  expect(noticedAfter(limit + 0.1)).toEqual(only(`said live for more than ${limit}.0 s`));
});

test("a fault that is never noticed is a violation, even after an earlier one was", () => {
  const faults = [fault("cut", 5, 6), fault("cut", 10, 12)];
  expect(check(faults, [status(5, "retrying"), status(7, "live")])).toEqual(only("said live for"));
});

test("saying live again while the link is still dead is a violation", () => {
  const statuses = [status(10, "retrying"), status(11, "live")];
  expect(check([fault("cut", 10, 40)], statuses)).toEqual(only("said live again"));
  expect(check([fault("catch-up cut", 10, 40, 10.5)], statuses)).toEqual([]);
});

test("a watch must be back within 25 s of the end of a fault", () => {
  const retries = (until) =>
    Array.from({ length: until - 10 }, (_, i) => status(10 + i, "retrying"));
  const cut = [fault("cut", 10, 12)];
  expect(check(cut, [...retries(37), status(37, "live")])).toEqual([]);
  expect(check(cut, [...retries(38), status(38, "live")])).toEqual(only("was not back"));
  expect(check(cut, retries(200))).toEqual(only("was not back"));
});

test("being live before a silence is noticed does not count as coming back", () => {
  const found = check([fault("silence", 10, 11)], [status(17, "retrying")], { connections: [18] });
  expect(found).toEqual(only("was not back"));
});

test("an announced backoff above 10 s is a violation", () => {
  const announcing = (seconds) =>
    check(
      [fault("cut", 10, 12)],
      [status(10, "retrying", { retryAt: at(10 + seconds) }), status(21, "live")],
    );
  expect(announcing(10)).toEqual([]);
  expect(announcing(10.1)).toEqual(only("announced a backoff of 10.1 s"));
});

test("a short backoff that is announced and not kept is a violation", () => {
  const connecting = (...connections) =>
    check([fault("cut", 10, 12)], [status(10, "retrying"), status(25, "live")], { connections });
  expect(connecting(11)).toEqual([]);
  // The first is the connection that failed, seen a little late.
  expect(connecting(10.05, 24)).toEqual(only("made no attempt for 14.0 s"));
});

test("a healthy watch that stops saying live is a violation", () => {
  const statuses = [status(10, "retrying"), status(11, "live")];
  const flap = [status(20, "retrying", { error: "no sign of life" }), status(21, "live")];
  expect(check([fault("cut", 10, 11)], [...statuses, ...flap])).toEqual(
    only("with nothing wrong (no sign of life)"),
  );
});

test("a healthy watch may leave live for a resync, and only if it makes one", () => {
  const [syncing, live] = [status(20, "syncing", { error: "410" }), status(21, "live")];
  const resync = { type: "watch.resynced" };
  expect(check([], [syncing, resync, live])).toEqual([]);
  expect(check([], [syncing, live, resync])).toEqual(only("with nothing wrong"));
});

test("a watch that was never live is a violation", () => {
  expect(checkLiveness(watchHistory())).toEqual(["was never live"]);
});
