import { describe, expect, test } from "vitest";
import { healthOf } from "@/lib/core/health";
import { narrowAlertEvent } from "@/lib/kinds/run/alert-history";
import { isoTime } from "@/lib/model/fields";
import { hook, rig } from "@/test/alerting-rig";
import { second } from "@/test/story";
import { parseConfig } from "../config/parse-config";

const quick = { fireAfter: "0s", resolveAfter: "0s", groupWait: "0s" };
const routingKey = "k".repeat(32);
const runbook = "https://wiki.test/shop";

/** The upstreams of two teams, on a source that has labels of its own. */
function estate(receivers) {
  const world = rig({ receivers, ...quick });
  world.story
    .add({
      type: "config.owners",
      sources: { gw: { labels: { env: "prod", team: "sre" }, runbook } },
      clusters: {},
    })
    .liveWatch("gw");
  for (const team of ["shop", "workshop"]) {
    world.story.upstream(`gw/${team}`, [`${team}:1`, `${team}:2`], {
      name: `The ${team}`,
      labels: { team },
    });
  }
  const turn = async (team, to, address = `${team}:1`) => {
    world.story.node(`gw/${team}`, address, to, { reason: "connection refused" });
    await world.pass(4);
  };
  return Object.assign(world, { turnOf: turn });
}

describe("labels", () => {
  test("reach a problem and its alert, and the nearest owner's value stands", async () => {
    const world = estate([hook("a")]);
    await world.turnOf("shop", "unhealthy");
    const problem = healthOf(world.story.state).problems.find(({ kind }) => kind === "node_down");
    expect([problem.labels, problem.runbook]).toEqual([{ env: "prod", team: "shop" }, runbook]);
    expect(world.sent()[0].alerts[0]).toMatchObject({
      labels: { env: "prod", team: "shop", source: "gw", upstream: "The shop" },
      runbook,
    });
  });

  test("route each alert exactly, and one that nobody takes is flagged", async () => {
    const world = estate([
      hook("a", "webhook", { match: { team: "shop" } }),
      hook("b", "webhook", { minSeverity: "critical" }),
    ]);
    world.story.node("gw/workshop", "workshop:1", "unhealthy");
    await world.turnOf("shop", "unhealthy");
    expect(world.sent("a")).toMatchObject([{ count: 1, alerts: [{ subject: "gw/shop@shop:1" }] }]);
    expect(world.sent("b")).toEqual([]);
    expect(world.report().alerts.filter(({ unrouted }) => unrouted)).toMatchObject([
      { subject: "gw/workshop@workshop:1" },
    ]);
  });

  test("narrow the report, which keeps the watch that they are read through and counts the rest", async () => {
    const world = estate([hook("a")]);
    world.story.node("gw/workshop", "workshop:1", "unhealthy");
    world.story.add({
      type: "watch.status",
      watch: "gw",
      from: "live",
      to: "retrying",
      reconnects: 1,
    });
    await world.turnOf("shop", "unhealthy");
    const { alerts, elsewhere } = world.report({ team: "shop" });
    expect([alerts.map(({ subject }) => subject).sort(), elsewhere]).toEqual([
      ["gw", "gw/shop@shop:1"],
      1,
    ]);

    const fired = world.recorded.find(
      ({ type, kind }) => type === "alert.fired" && kind === "node_down",
    );
    expect(narrowAlertEvent(fired, { team: "shop" })).toMatchObject({
      count: 1,
      alerts: [{ subject: "gw/shop@shop:1" }],
    });
    expect(narrowAlertEvent(fired, { team: "pay" })).toBeUndefined();
  });

  test("that are malformed are refused, and a routing key is never quoted", () => {
    const parse = (receiver) => () =>
      parseConfig({ alerts: { receivers: [{ name: "a", ...receiver }] } }, { dir: "/" });
    expect(parse({ type: "webhook", url: "http://a.test", match: { "a b": "c" } })).toThrow(
      /match: must map names/,
    );
    expect(parse({ type: "pagerduty" })).toThrow(/routingKey: is required/);
    expect(parse({ type: "teams" })).toThrow(/url: is required/);
    expect(parse({ type: "pagerduty", routingKey: "swordfish" })).toThrow(
      /^(?![^]*swordfish)[^]*32 characters/,
    );
  });
});

describe("a silence", () => {
  const silence = (about) => ({
    id: "s",
    reason: "",
    author: "",
    createdAt: isoTime(second(0)),
    expiresAt: isoTime(second(999)),
    ...about,
  });

  test.each([
    [{ subject: "shop:1" }, 0],
    [{ subject: "gw/shop" }, 0],
    [{ subject: "The shop" }, 0],
    [{ subject: "shop:1 in The shop" }, 0],
    [{ subject: "shop:1", kind: "node_down" }, 0],
    [{ subject: "shop:1", kind: "watch_down" }, 1],
    [{ labels: { team: "shop", env: "prod" } }, 0],
    [{ labels: { team: "sho" } }, 1],
    [{ subject: "workshop:1" }, 1],
  ])("for %j leaves %i pages for the shop's node, as its preview said", async (about, pages) => {
    const world = estate([hook("a")]);
    await world.pass(1);
    expect(world.alerting().coveredBy(about).includes("shop:1 in The shop")).toBe(pages === 0);
    world.silences.push(silence(about));
    await world.turnOf("shop", "unhealthy");
    expect(world.sent()).toHaveLength(pages);
  });

  test("that is planned holds nothing back until it begins", async () => {
    const world = estate([hook("a")]);
    world.silences.push(silence({ subject: "*", startsAt: isoTime(second(5)) }));
    await world.turnOf("shop", "unhealthy");
    await world.turnOf("workshop", "unhealthy");
    expect(world.sent().map(({ summary }) => summary)).toEqual(["shop:1 in The shop"]);
  });
});

describe("PagerDuty", () => {
  test("gets one alert for a shared address, which ends with the last upstream's", async () => {
    const world = estate([hook("pd", "pagerduty", { routingKey })]);
    for (const id of ["gw/x", "gw/y"])
      world.story.upstream(id, ["db:1", `${id}:2`.slice(3)]).node(id, "db:1", "unhealthy");
    await world.pass(4);
    const dedup_key = "watchglass:node_down:db:1";
    const payload = {
      severity: "warning",
      source: "gw",
      summary: expect.stringContaining("db:1 in gw/x and gw/y"),
    };
    expect(world.sent("pd")).toMatchObject([
      { routing_key: routingKey, event_action: "trigger", dedup_key, payload },
    ]);

    await world.turnOf("x", "healthy", "db:1");
    expect(world.sent("pd")).toHaveLength(1);
    await world.turnOf("y", "healthy", "db:1");
    expect(world.sent("pd").slice(1)).toEqual([
      { routing_key: routingKey, event_action: "resolve", dedup_key },
    ]);
  });

  test("has an alert resolved by its own key, and nobody else is paged, when a finding outlasts its upstream", async () => {
    const world = estate([
      hook("pd", "pagerduty", { routingKey, kinds: "gateway_disagreement" }),
      hook("sre", "webhook", { match: { team: "sre" } }),
    ]);
    const finding = { id: "f", kind: "dead_node_in_use", object: "gw/shop", address: "shop:1" };
    world.story.add({
      type: "finding.raised",
      ...finding,
      source: "gw",
      message: "",
      again: false,
    });
    await world.turnOf("shop", "unhealthy");
    world.story.add({ type: "upstream.removed", upstream: "gw/shop" });
    await world.pass(3);
    world.story.add({ type: "finding.cleared", id: "f" });
    await world.pass(4);
    const dedup_key = "watchglass:gateway_disagreement:shop:1";
    expect([world.sent("pd"), world.sent("sre")]).toMatchObject([
      [
        { event_action: "trigger", dedup_key },
        { event_action: "resolve", dedup_key },
      ],
      [],
    ]);
  });

  test("gets every one of many failures, once", async () => {
    const addresses = Array.from({ length: 50 }, (_, index) => `n${index}:80`);
    const world = rig(
      { receivers: [hook("pd", "pagerduty", { routingKey })], ...quick },
      addresses,
    );
    world.turn("unhealthy", addresses);
    await world.pass(8);
    expect(
      world
        .sent("pd")
        .map(({ dedup_key }) => dedup_key)
        .sort(),
    ).toEqual(addresses.map((each) => `watchglass:node_down:${each}`).sort());
  });
});

test("Teams gets a card in which a watched system's words are not Markdown", async () => {
  const world = rig({ receivers: [hook("t", "teams")], ...quick });
  world.turn("unhealthy", ["a:80"], "[click](https://evil.test)");
  await world.pass(3);
  const [{ type, attachments }] = world.sent("t");
  expect([type, attachments[0].contentType]).toEqual([
    "message",
    "application/vnd.microsoft.card.adaptive",
  ]);
  expect(attachments[0].content.body[1]).toMatchObject({
    type: "RichTextBlock",
    inlines: [{ type: "TextRun" }, { type: "TextRun", text: "[click](https://evil.test)" }],
  });
});
