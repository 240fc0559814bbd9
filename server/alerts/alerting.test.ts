import { expect, test } from "vitest";
import { isoTime } from "@/lib/model/fields";
import { hook, rig, UP } from "@/test/alerting-rig";
import { second } from "@/test/story";
import { MAX_ENDED } from "./outbox";

const FIRING = "Firing: Node down (1)";
const RECOVERED = "Resolved: Node down (1 recovered)";
const many = (count) => Array.from({ length: count }, (_, index) => `n${index}:80`);

test("a blip tells nobody, and an outage is told once, with its moment, and resolved", async () => {
  const world = rig();
  world.turn("unhealthy");
  await world.pass(29);
  expect(world.report().counts).toEqual({ firing: 0, pending: 1, silenced: 0 });
  world.turn("healthy");
  await world.pass(71);
  world.turn("unhealthy");
  await world.pass(100);
  expect(world.tries.map(({ at }) => at)).toEqual([141]);
  const { pathname, searchParams } = new URL(world.sent()[0].alerts[0].url);
  expect([pathname, searchParams.get("at")]).toEqual(["/wg/timeline", isoTime(second(101))]);
  expect(world.stats()).toMatchObject({ firing: { node_down: 1 }, receivers: [{ sent: 1 }] });

  world.turn("healthy");
  await world.pass(29);
  world.turn("unhealthy");
  await world.pass(100);
  const { changes } = world;
  await world.pass(100);
  expect([world.titles(), world.changes]).toEqual([[FIRING], changes]);
  world.turn("healthy");
  await world.pass(41);
  expect(world.titles()).toEqual([FIRING, RECOVERED]);
});

test("time that Watchglass slept through does not count towards firing", async () => {
  const world = rig();
  world.turn("unhealthy");
  await world.pass(1);
  world.time += 3600;
  await world.pass(1);
  expect(world.report().counts.pending).toBe(1);
});

test("a restart neither resolves nor pages again, and a removal says that it is one", async () => {
  const world = rig();
  world.turn("unhealthy");
  await world.pass(45);
  await world.restart();
  await world.pass(900);
  expect(world.report().alerts).toMatchObject([
    { state: "firing", doubt: expect.stringContaining("overdue") },
  ]);
  world.turn("unhealthy");
  await world.pass(100);
  world.story.upstream(UP, ["b:80"]);
  await world.pass(45);
  expect(world.titles()).toEqual([FIRING, "Resolved: Node down (1 removed)"]);
  expect(world.sent()[1].alerts[0].detail).toBe("it was removed; was: connection refused");
});

test("what was not delivered before a restart is delivered after it", async () => {
  const world = rig({ receivers: [hook("a"), hook("b")] });
  world.failures.b = { error: "connection refused" };
  world.turn("unhealthy");
  await world.pass(45);
  await world.restart();
  world.failures = {};
  await world.pass(45);
  expect([world.titles("a"), world.titles("b")]).toEqual([[FIRING], [FIRING]]);
});

test("recording stopped goes out once with a full disk", async () => {
  const world = rig();
  world.diskIsFull = true;
  world.story.add({ type: "recording.stopped", error: "database or disk is full" });
  await world.pass(100);
  expect(world.titles()).toEqual(["Firing: Recording stopped (1)"]);
  expect(world.report().unsaved).toBe("no space left on device");
  world.diskIsFull = false;
  await world.pass(12);
  expect(world.report().unsaved).toBeUndefined();
});

test("5,000 nodes that fail within seconds are one bounded message", async () => {
  const nodes = many(5000);
  const receivers = [hook("a"), hook("s", "slack"), hook("m", "alertmanager")];
  const world = rig({ receivers, fireAfter: 0 }, nodes);
  world.turn("unhealthy", nodes.slice(0, 2000));
  await world.pass(3);
  world.turn("unhealthy", nodes.slice(2000));
  await world.pass(12);
  expect(world.sent()).toMatchObject([{ count: 5000, omitted: 4900 }]);
  expect(world.sent("s").map(({ blocks }) => blocks.length)).toEqual([12]);
  expect(world.sent("m").map(({ length }) => length)).toEqual(Array(10).fill(500));
  expect([world.report().counts.firing, world.report().alerts.length]).toEqual([5000, 200]);
});

test("a receiver that was down hears all in order, and one that hangs holds up no other", async () => {
  const world = rig({ receivers: [hook("hung"), hook("a"), hook("b")] });
  world.failures = { hung: new Promise(() => undefined), a: { error: "connection refused" } };
  for (const status of ["unhealthy", "healthy", "unhealthy"]) {
    world.turn(status);
    await world.pass(60);
  }
  expect(world.titles("b")).toEqual([FIRING, RECOVERED, FIRING]);
  expect(world.report().receivers[1]).toMatchObject({ queued: 2, failure: world.failures.a });
  expect(world.report().receivers[1].failed).toBeLessThan(40);

  delete world.failures.a;
  await world.pass(15);
  expect(world.sent().map(({ status }) => status)).toEqual(["resolved", "firing"]);
  expect(world.report().receivers[1]).toMatchObject({ queued: 0, failure: undefined });
  expect(world.logged).toEqual([
    "alerts cannot be delivered, and will be retried",
    "alerts are delivered again",
  ]);
});

test("a retry waits for as long as Retry-After asks", async () => {
  const world = rig();
  world.failures.a = { error: "HTTP 429", status: 429, retryAfterMs: 120_000 };
  world.turn("unhealthy");
  await world.pass(200);
  expect(world.tries.map(({ at }) => at)).toEqual([41, 161]);
});

test("a message that is refused does not block another kind", async () => {
  const world = rig();
  world.failures.a = { error: "HTTP 400", status: 400 };
  world.turn("unhealthy");
  await world.pass(45);
  world.story.add({ type: "recording.stopped", error: "full" });
  await world.pass(70);
  expect(world.tries.map(({ body }) => body.kind)).toContain("recording_stopped");
});

test("resolutions that wait for a dead receiver are bounded, and the loss is told", async () => {
  const nodes = many(MAX_ENDED + 7);
  const world = rig({ fireAfter: 0, resolveAfter: 0 }, nodes);
  world.turn("unhealthy", nodes);
  await world.pass(1);
  world.turn("healthy", nodes);
  await world.pass(2);
  expect(world.report().receivers).toMatchObject([{ queued: MAX_ENDED, dropped: 7 }]);
  expect(world.logged).toEqual(["resolutions were dropped: too many were waiting"]);
});

test("an alert that outlasts its silence is then sent, and one that does not never is", async () => {
  const world = rig();
  world.silences = [{ id: "s", kind: "node_down", expiresAt: isoTime(second(200)) }];
  world.turn("unhealthy", ["a:80", "b:80"]);
  await world.pass(100);
  expect(world.report().counts.silenced).toBe(2);
  world.turn("healthy", ["b:80"]);
  await world.pass(99);
  expect(world.titles()).toEqual([]);
  await world.pass(12);
  expect(world.titles()).toEqual([FIRING]);

  world.silences = [{ id: "t", subject: "*", expiresAt: isoTime(second(999)) }];
  world.turn("healthy");
  await world.pass(45);
  expect(world.titles()).toEqual([FIRING, RECOVERED]);
});

test.each([false, true])(
  "ending a silence just after a recovery pages nobody (with a restart: %s)",
  async (restarts) => {
    const world = rig();
    world.turn("unhealthy", ["a:80"]);
    await world.pass(45);
    world.silences = [{ id: "s", subject: "*", expiresAt: isoTime(second(999)) }];
    world.turn("unhealthy", ["b:80"]);
    await world.pass(45);
    world.turn("healthy", ["a:80", "b:80"]);
    await world.pass(5);
    world.silences = [];
    await world.pass(2);
    if (restarts) {
      await world.restart();
      await world.pass(20);
      world.turn("healthy", ["a:80", "b:80"]);
    }
    await world.pass(60);
    expect(world.titles()).toEqual([FIRING, RECOVERED]);
  },
);

test("a node that fails again after its silence has ended is sent", async () => {
  const world = rig();
  world.silences = [{ id: "s", subject: "*", expiresAt: isoTime(second(50)) }];
  world.turn("unhealthy");
  await world.pass(45);
  world.turn("healthy");
  await world.pass(20);
  world.turn("unhealthy");
  await world.pass(20);
  expect(world.tries.map(({ at, body }) => [at, body.title])).toEqual([[76, FIRING]]);
});

test("a failing delivery that is silenced is not said to be retried, unless it is renewed", async () => {
  const world = rig({ receivers: [hook("a"), hook("m", "alertmanager")] });
  const retrying = () => world.report().receivers.map((each) => each.retrying);
  world.failures = { a: { error: "connection refused" }, m: { error: "connection refused" } };
  world.turn("unhealthy");
  await world.pass(45);
  expect(retrying()).toEqual([true, true]);
  world.silences = [{ id: "s", subject: "*", expiresAt: isoTime(second(999)) }];
  world.tries = [];
  await world.pass(90);
  expect(retrying()).toEqual([false, true]);
  expect(new Set(world.tries.map(({ to }) => to))).toEqual(new Set(["m"]));
  expect(world.report().receivers[0].failure).toMatchObject(world.failures.a);
});

test("a receiver hears only of its kinds", async () => {
  const world = rig({ receivers: [hook("a", "webhook", { kinds: "upstream_down" })] });
  world.turn("unhealthy", ["a:80", "b:80", "spare:80"]);
  await world.pass(45);
  expect(world.titles()).toEqual(["Firing: No healthy node (1)"]);
});

test("Alertmanager's alerts are renewed under the same labels, even while silenced", async () => {
  const world = rig({ receivers: [hook("a", "alertmanager")] });
  world.turn("unhealthy");
  await world.pass(45);
  world.turn("unhealthy", ["a:80"], "HTTP 503");
  world.silences = [{ id: "s", subject: "*", expiresAt: isoTime(second(999)) }];
  await world.pass(120);
  const alerts = world.sent().flat();
  expect(alerts.map(({ labels }) => labels)).toEqual(Array(3).fill(alerts[0].labels));
  expect(new Set(alerts.map(({ endsAt }) => endsAt)).size).toBe(3);
});

test("the heartbeat's URL is pinged at each interval", async () => {
  const world = rig({ receivers: [], heartbeat: { url: "http://switch.test/" } });
  await world.pass(130);
  expect(world.tries.map(({ to, at }) => `${to} ${at}`)).toEqual([
    "switch 1",
    "switch 61",
    "switch 121",
  ]);
});

test("a watched system's words make no mention, link or markup in Slack", async () => {
  const world = rig({ receivers: [hook("a", "slack")] });
  world.turn("unhealthy", ["a:80"], "`<!channel>\n@here <https://x.test|pay> &");
  await world.pass(45);
  const [{ text, blocks }] = world.sent();
  expect(text).toContain(
    " `'&lt;!channel&gt; @\u200bhere &lt;https:\u200b//x.test|pay&gt; &amp;` ",
  );
  expect(text.match(/<[^?]*/g)).toEqual(["<https://ops.test/wg/timeline"]);
  expect(blocks.map((block) => block.text.verbatim)).toEqual([true, true]);
});

test("the history has the firing, each page and the end, and a resolution quotes the cause", async () => {
  const world = rig({ receivers: [hook("a"), hook("b")] });
  world.turn("unhealthy");
  await world.pass(45);
  await world.restart();
  world.story.node(UP, "a:80", "mostly_unhealthy", { reason: "HTTP 200" });
  await world.pass(5);
  world.turn("healthy");
  await world.pass(45);
  const told = world.recorded.map(
    ({ type, receiver = "", alerts }) => `${type} ${receiver}: ${alerts[0].reason}`,
  );
  expect(told).toEqual(
    ["fired ", "sent a", "sent b", "resolved ", "sent a", "sent b"].map(
      (step) => `alert.${step}: connection refused`,
    ),
  );
  expect(world.sent("a")[1].alerts[0].detail).toBe("it has recovered; was: connection refused");
});

test("a node is recorded as failing from its first failed probe, and an upstream from its last node's", async () => {
  const world = rig();
  await world.pass(5);
  world.turn("mostly_healthy");
  await world.pass(4);
  world.turn("unhealthy");
  await world.pass(51);
  world.turn("mostly_healthy", ["b:80", "spare:80"]);
  await world.pass(4);
  world.turn("unhealthy", ["b:80", "spare:80"]);
  await world.pass(50);
  const since = (kind) =>
    world.recorded.find((event) => event.type === "alert.sent" && event.kind === kind).alerts[0]
      .since;
  expect(["node_down", "upstream_down"].map((kind) => Date.parse(since(kind)))).toEqual([
    second(5),
    second(60),
  ]);
});
