import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { healthOf, problemsByLabel } from "./health";
import { isLabelled, labelChoices, narrow, selectsEvent } from "./selection";

const routes = [{ id: "gw/routes/1", enabled: true }];

function estate() {
  const story = new Story()
    .add({
      type: "config.owners",
      sources: { gw: { labels: { env: "prod" } } },
      clusters: {
        eu: { labels: { env: "prod" }, labelsFrom: ["team"] },
        us: { labels: { env: "test", team: "ops" }, labelsFrom: ["team"] },
      },
    })
    .liveWatch("gw")
    .liveWatch("other")
    .cluster("eu", "ready", "True")
    .cluster("us", "ready", "True")
    .liveWatch("eu/pods", { kind: "kubernetes", cluster: "eu" })
    .liveWatch("us/pods", { kind: "kubernetes", cluster: "us" });
  for (const team of ["shop", "workshop"]) {
    story
      .upstream(`gw/upstreams/${team}`, [`${team}:1`], { watch: "gw", labels: { team }, routes })
      .node(`gw/upstreams/${team}`, `${team}:1`, "healthy");
  }
  return story;
}

const ids = ({ problems }) => problems.map(({ id }) => id);

test("a selector matches exactly, and every label in it must", () => {
  const { state } = estate();
  const nodes = (selector) =>
    [...narrow(state, selector).nodes.values()].map(({ address }) => address);
  expect(nodes({ team: "shop" })).toEqual(["shop:1"]);
  expect(nodes({ env: "prod" })).toEqual(["shop:1", "workshop:1"]);
  expect(nodes({ env: "test", team: "shop" })).toEqual([]);
  expect([...narrow(state, { cluster: "us" }).watches.keys()]).toEqual(["us/pods"]);
});

test("a team's all-clear says whose it is, and how many problems it leaves out", () => {
  const { state } = estate().node("gw/upstreams/workshop", "workshop:1", "unhealthy");
  expect(healthOf(state, { team: "shop" })).toMatchObject({
    tone: "ok",
    headline: expect.stringContaining("Everything checked for team=shop is healthy"),
    elsewhere: 2,
  });
  expect(healthOf(state, { team: "workshop" })).toMatchObject({ tone: "bad", elsewhere: 0 });
});

test("a team sees the watches that its things are read through, and their trouble", () => {
  const story = estate();
  expect([...narrow(story.state, { team: "shop" }).watches.keys()]).toEqual(["gw", "eu/pods"]);

  const lost = { from: "live", to: "retrying", reconnects: 1, error: "refused" };
  story
    .add({ type: "watch.status", watch: "gw", ...lost })
    .add({ type: "watch.status", watch: "other", ...lost });
  expect(ids(healthOf(story.state, { team: "shop" }))).toEqual(["watch_down:gw"]);
});

test("a cause is kept, though it does not have the labels", () => {
  const story = estate().cluster("eu", "unreachable", "False");
  story.add({
    type: "watch.status",
    watch: "eu/pods",
    from: "live",
    to: "retrying",
    reconnects: 1,
    error: "refused",
  });
  const { problems } = healthOf(story.state, { team: "shop" });
  expect(problems.map(({ subject, explainedBy }) => [subject, explainedBy])).toEqual([
    ["eu", undefined],
    ["eu/pods", problems[0].id],
  ]);
});

test("labels that nothing has are not green", () => {
  expect(healthOf(estate().state, { env: "prd" })).toMatchObject({
    tone: "unknown",
    headline: "Nothing is being checked for env=prd.",
  });
});

test("grouped problems keep what they explain, and the unlabelled have a group", () => {
  const story = estate()
    .node("gw/upstreams/shop", "shop:1", "unhealthy")
    .cluster("eu", "notReady", "False");
  const groups = problemsByLabel(story.state, undefined, "team");
  expect(
    Object.fromEntries(
      groups.map(({ title, items }) => [
        title,
        items.map(({ id, explained }) => [id, explained.length]),
      ]),
    ),
  ).toEqual({
    "team=shop": [["node_down:shop:1", 1]],
    "No team": [["cluster_not_ready:eu", 0]],
  });
});

test("an event is selected by where it is shown, and one that is nobody's always is", () => {
  const isSelected = selectsEvent(estate().state, { team: "shop" });
  const isShown = (place) => isSelected({ place });
  expect(
    [[{ team: "pay" }], [{ team: "pay" }, { team: "shop" }]].map((labels) =>
      isSelected({ labels }),
    ),
  ).toEqual([false, true]);
  expect(isShown({ view: "upstreams", node: "gw/upstreams/shop@shop:1" })).toBe(true);
  expect(isShown({ view: "upstreams", node: "gw/upstreams/workshop@workshop:1" })).toBe(false);
  expect(isShown({ view: "clusters", cluster: "us" })).toBe(false);
  expect(isShown(undefined)).toBe(true);
});

test("the choices are the labels that something has", () => {
  expect([isLabelled(new Story().state), isLabelled(estate().state)]).toEqual([false, true]);
  expect(labelChoices(estate().state)).toEqual([
    ["env", ["prod", "test"]],
    ["team", ["ops", "shop", "workshop"]],
    ["cluster", ["eu", "us"]],
    ["source", ["gw", "other"]],
  ]);
});
