import { expect, test } from "vitest";
import { recentLanes } from "@/lib/timeline/recent-lanes";
import { healthyEstate, steps } from "@/test/any-history";
import { second } from "@/test/story";
import { timelineOf } from "@/test/timeline-of";

const seconds = (at) => (at - second(0)) / 1000;
const told = ({ steps }) => steps.map(({ at, text }) => `${seconds(at)} ${text}`);

/** It goes wrong at 100 s. Time passes, and it comes right at 460 s. */
function wrongFor(step) {
  const story = healthyEstate();
  step(story.at(100), true);
  step(story.heartbeat(410).at(460), false);
  return story;
}

test.each([
  {
    step: "clusterNodes",
    lane: ["clusters", "prod", "Short of nodes"],
    account: [
      "100 Cluster node n1 of prod was not ready: 1 of 3 nodes is not ready: n1",
      "460 Cluster prod recovered after 6 min",
    ],
    entries: ["prod has a problem: short of nodes", "prod recovered"],
  },
  {
    step: "flap",
    lane: ["clusters", "prod", "Flapping"],
    account: [
      expect.stringMatching(/^100 Cluster prod was failing probes/),
      expect.stringMatching(/^100 Cluster prod was flapping: probes have gone .* 3 times/),
      expect.stringMatching(/^410 Cluster prod recovered after 5 min/),
    ],
    entries: ["prod has a problem: flapping", "prod recovered"],
  },
  {
    step: "drain",
    lane: ["clusters", "prod", "Stuck draining"],
    account: [
      expect.stringMatching(/^410 Cluster prod was stuck draining: draining for over 5 min/),
      "460 Cluster prod recovered after 50 s",
    ],
    entries: ["prod has a problem: stuck draining", "prod recovered"],
  },
  {
    step: "karmada",
    lane: ["clusters", "prod", "Disputed by Karmada"],
    account: [
      "100 Cluster prod was disputed by Karmada: Karmada says not ready; the API server is ready",
      "460 Cluster prod recovered after 6 min",
    ],
    // These events have no `readyWas`, like those of the last release.
    entries: [
      "prod has a problem: disputed by Karmada",
      "prod has a new verdict: Karmada says ready",
      "prod recovered",
    ],
  },
  {
    step: "gateway",
    lane: ["gateways", "gw@http://g:9090", "Unreachable"],
    account: [
      "100 Gateway g:9090 was unreachable: refused; its verdicts are not known",
      "460 Gateway g:9090 recovered after 6 min",
    ],
    entries: ["Gateway g:9090 is unreachable", "Gateway g:9090 is reachable"],
  },
  {
    step: "audit",
    lane: ["watches", "gw", "Unaudited"],
    account: ["100 Watch gw was unaudited: denied", "460 Watch gw recovered after 6 min"],
    entries: ["gw has a problem: unaudited", "gw recovered"],
  },
  {
    step: "upstream",
    lane: ["nodes", "pay", "No nodes"],
    account: [
      "100 Upstream pay had no nodes: it has no nodes, so its routes answer 503",
      "460 Upstream pay recovered after 6 min",
    ],
    entries: ["pay has a problem: no nodes", "pay recovered"],
  },
])("$lane.2 is drawn, listed, suggested and exported, and so is its end", async (expected) => {
  const story = wrongFor(steps[expected.step]);
  const { get, request } = timelineOf(story, 500);
  const { lanes, entries, suggestions } = await get({ from: 50 });
  const [kind, id, label] = expected.lane;

  const lane = lanes.find((each) => each.kind === kind && each.id === id);
  expect(lane.spans.map(({ reading }) => reading.label)).toContain(label);
  expect(lane.last.tone).toBe("ok");
  const { trail } = recentLanes(story.state, kind).find((each) => each.id === id);
  expect(trail.map(({ value }) => value.label)).toContain(label);
  expect(trail.at(-1).value.tone).toBe("ok");

  expect(suggestions.map(told)).toEqual([expected.account]);
  const lines = entries.map(({ subject, happened }) => `${subject} ${happened}`);
  expect(lines).toEqual(expect.arrayContaining(expected.entries));
  const markdown = await (await request("timeline.md")).text();
  const csv = (await (await request("timeline.csv")).text()).replaceAll('","', " ");
  for (const line of expected.entries)
    for (const text of [markdown, csv]) expect(text).toContain(line);
  expect(markdown).toContain(`Suggested incident: ${suggestions[0].title}`);
});

test("a node in doubt is not called unhealthy until it is, and its recovery says for how long", async () => {
  const story = healthyEstate().at(32).node("pay", "a:1", "mostly_healthy");
  story.at(52).node("pay", "a:1", "unhealthy").at(62).node("pay", "a:1", "healthy");
  const markdown = await (await timelineOf(story, 70).request("timeline.md")).text();
  expect(markdown.split("\n").filter((line) => line.startsWith("- "))).toEqual([
    "- Upstream pay was down from 00:00:52 and recovered at 00:01:02, after 10 s. Cause: a:1",
    "- 00:00:32 Node a:1 of pay was in doubt",
    "- 00:00:52 Node a:1 of pay was unhealthy",
    "- 00:01:02 Node a:1 of pay recovered after 10 s (30 s since the first sign of trouble)",
  ]);
});

test("a cluster's account goes through its thresholds", async () => {
  const story = healthyEstate().at(32).cluster("prod", "unreachable", "True");
  story.at(52).cluster("prod", "unreachable", "False").at(58).cluster("prod", "ready", "False");
  story.at(62).cluster("prod", "ready", "True");
  const [suggestion] = (await timelineOf(story, 70).get()).suggestions;
  expect(suggestion.title).toBe("Cluster prod not ready");
  expect(told(suggestion).map((line) => line.split(":")[0])).toEqual([
    "32 Cluster prod was failing probes",
    "52 Cluster prod was not ready",
    "58 Cluster prod was recovering",
    "62 Cluster prod recovered after 10 s (30 s since the first sign of trouble)",
  ]);
});

test("a cluster node that is no longer heard of has not recovered", async () => {
  const story = healthyEstate();
  steps.clusterNodes(story.at(100), true);
  const status = { from: "live", to: "syncing", reconnects: 1, confirmedAt: null };
  story.at(150).add({ type: "watch.status", watch: "prod/nodes", ...status });
  const { entries, suggestions } = await timelineOf(story, 200).get();
  expect(entries.map(({ happened }) => happened)).not.toContain("recovered");
  expect(suggestions).toMatchObject([{ ongoing: true }]);
});

test.each([
  ["as an older release counted it", {}],
  ["with a fault of its own", { down: { count: 1, names: ["n1"] } }],
])("a cut link does not end a NotReady node, %s", async (_, more) => {
  const story = healthyEstate();
  const nodes = {
    watch: "prod/nodes",
    filtered: false,
    ready: 2,
    total: 3,
    notReady: ["n1"],
    ...more,
  };
  const watch = (from, to) =>
    story.add({ type: "watch.status", watch: "prod/nodes", from, to, reconnects: 0 });
  story.at(100).add({ type: "cluster.nodes", cluster: "prod", nodes });
  story.at(120);
  watch("live", "retrying");
  story
    .at(122)
    .cluster("prod", "unreachable", "True")
    .at(150)
    .cluster("prod", "unreachable", "False");
  story.at(160).cluster("prod", "ready", "False").at(170).cluster("prod", "ready", "True");
  watch("retrying", "live");
  steps.clusterNodes(story.at(200), false);
  const { entries, suggestions } = await timelineOf(story, 210).get({ from: 50 });
  expect(entries.filter(({ happened }) => happened.startsWith("no longer"))).toEqual([]);
  const account = suggestions.flatMap(told);
  expect(account).toContainEqual(expect.stringMatching(/^100 .*1 of 3 nodes is not ready/));
  expect(account.filter((line) => line.includes("times"))).toEqual([]);
});

test("a watch that loses its link has not been audited meanwhile", async () => {
  const story = healthyEstate();
  const watch = (from, to) => ({ type: "watch.status", watch: "gw", from, to, reconnects: 0 });
  steps.audit(story.at(100), true);
  story.at(120).add(watch("live", "retrying")).at(130).add(watch("retrying", "live"));
  const { entries, suggestions } = await timelineOf(story, 140).get({ from: 50 });
  expect(entries.filter(({ happened }) => happened.startsWith("no longer"))).toEqual([]);
  expect(suggestions.flatMap(told)).toContain("100 Watch gw was unaudited: denied");
});

test("a problem that is seen to end beside another is told to, and counts again when it is back", async () => {
  const story = healthyEstate();
  steps.karmada(story.at(100), true);
  steps.clusterNodes(story.at(110), true);
  steps.karmada(story.at(120), false);
  steps.karmada(story.at(130), true);
  const { entries, suggestions } = await timelineOf(story, 140).get({ from: 50 });
  expect(entries.map(({ happened }) => happened)).toContain(
    "no longer shows a problem: disputed by Karmada",
  );
  expect(suggestions.flatMap(told)).toContainEqual(
    expect.stringContaining("disputed by Karmada, 2 times"),
  );
});
