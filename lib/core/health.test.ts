import { describe, expect, test } from "vitest";
import { second, Story } from "@/test/story";
import { healthFindings } from "../kinds/finding/health-findings";
import { isoTime } from "../model/fields";
import { healthOf, subjectsOf } from "./health";
import { groupProblems, summarise } from "./problems";
import { duringGap, freshen, hasTurned } from "./reduce";

const healthy = () =>
  new Story()
    .liveWatch("gw")
    .cluster("eu", "ready", "True")
    .upstream("pay", ["a:1", "b:1"])
    .node("pay", "a:1", "healthy")
    .node("pay", "b:1", "healthy");

const raise = (story, finding) => story.add({ type: "finding.raised", again: false, ...finding });
const route = (label, enabled = true) => ({ id: `gw/routes${label}`, label, enabled });
const headline = ({ state }) => healthOf(state).headline;
const causes = ({ state }) =>
  Object.fromEntries(healthOf(state).problems.map((p) => [p.id, p.explainedBy]));

/** The Overview's entries, once the server has raised what follows from its probes. */
function entries(story) {
  for (const finding of healthFindings(story.state, undefined)) raise(story, finding);
  return groupProblems(healthOf(story.state).problems).map(({ problems }) => summarise(problems));
}
const titles = (story) => entries(story).map(({ title }) => title);

function dead(story, upstream, address, more = {}) {
  const reason = "connection refused";
  return story.upstream(upstream, [address], more).node(upstream, address, "unhealthy", { reason });
}

function turn(story, watch, to) {
  return story.add({
    type: "watch.status",
    watch,
    from: "live",
    to,
    reconnects: 1,
    confirmedAt: null,
  });
}

describe("a problem keeps the time at which it began", () => {
  const began = ({ state }) =>
    Object.fromEntries(healthOf(state).problems.map((p) => [p.id, Date.parse(p.since)]));

  test("while a dead node passes a probe now and then, for longer than its trail reaches", () => {
    const story = new Story().upstream("pay", ["a:1"]).at(5).node("pay", "a:1", "unhealthy");
    for (let at = 10; at < 2000; at += 10) {
      story.at(at).node("pay", "a:1", at % 20 ? "mostly_unhealthy" : "unhealthy");
    }
    expect(began(story)).toEqual({ "node_down:a:1": second(5), "upstream_down:pay": second(5) });

    story.at(2000).node("pay", "a:1", "healthy").at(2010).node("pay", "a:1", "unhealthy");
    expect(Object.values(began(story))).toEqual([second(2010), second(2010)]);
  });

  test("when a watch that had stalled gives up its connection", () => {
    const story = new Story().liveWatch("gw").heartbeat(5, ["gw"]).heartbeat(16);
    expect(began(story)).toEqual({ "watch_down:gw": second(5) });
    expect(began(turn(story.at(20), "gw", "retrying"))).toEqual({ "watch_down:gw": second(5) });
  });

  test("while a cluster's probes fail first in one way and then in another", () => {
    const story = healthy().at(5).cluster("eu", "notReady", "True");
    story.at(9).cluster("eu", "unreachable", "True");
    expect(began(story)).toEqual({ "cluster_failing_probes:eu": second(5) });
  });
});

test("a watch that has stalled is not up, though it says that it is live", () => {
  const story = new Story().liveWatch("gw");
  expect(subjectsOf(story.state, "watches")).toMatchObject([{ isUp: true }]);
  expect(subjectsOf(story.heartbeat(11).state, "watches")).toMatchObject([{ isUp: false }]);
});

describe("the verdict", () => {
  test("is green when everything has been seen healthy, and says what it covers", () => {
    expect(healthOf(healthy().state)).toMatchObject({
      tone: "ok",
      headline: "Everything checked is healthy: 2 upstream nodes, 1 cluster and 1 watch.",
      problems: [],
      unchecked: [
        { what: "The cluster nodes of eu", fix: expect.stringContaining("resource: nodes") },
      ],
    });
  });

  test.each<[string, (story: Story) => Story]>([
    ["c:1 is not known yet in new.", (story) => story.upstream("new", ["c:1"])],
    ["a:1 is in doubt in pay.", (story) => story.node("pay", "a:1", "mostly_healthy")],
    [
      "a:1 gives an unlisted status in pay.",
      (story) => story.node("pay", "a:1", "healthy", { warning: true }),
    ],
    [
      "a:1 is stale in pay.",
      (story) =>
        story.add({ type: "node.stale", upstream: "pay", address: "a:1", observedAt: null }),
    ],
    ["Cluster eu is failing probes.", (story) => story.cluster("eu", "unreachable", "True")],
    ["Cluster eu is not ready.", (story) => story.cluster("eu", "notReady", "False")],
    ["Cluster eu is recovering.", (story) => story.cluster("eu", "ready", "False")],
    ["Cluster eu is misconfigured.", (story) => story.cluster("eu", "misconfigured", "Unknown")],
    ["Cluster eu is unauthorized.", (story) => story.cluster("eu", "unauthorized", "Unknown")],
    [
      "Cluster eu is stale.",
      (story) => story.add({ type: "cluster.stale", cluster: "eu", observedAt: null }),
    ],
    [
      "Watch gw is unaudited.",
      (story) => story.add({ type: "watch.audited", watch: "gw", error: "denied" }),
    ],
    ["Watch gw is syncing.", (story) => turn(story, "gw", "syncing")],
    ["Recording has stopped.", (story) => story.add({ type: "recording.stopped", error: "full" })],
  ])("is not green when it says: %s", (sentence, happen) => {
    const said = healthOf(happen(healthy()).state);
    expect(said.headline).toBe(sentence);
    expect(said.tone).not.toBe("ok");
  });

  test("tells of a drain, which is no problem", () => {
    expect(healthOf(healthy().cluster("eu", "draining", "True").state)).toMatchObject({
      tone: "ok",
      headline:
        "Cluster eu is draining. Everything else checked is healthy: 2 upstream nodes and 1 watch.",
      problems: [],
    });
  });

  test("tells a stalled watch from a quiet one, and knows when that is to be recorded", () => {
    const at = (seconds) =>
      freshen(healthy().state, isoTime(second(seconds)), { watches: [], clusters: [], nodes: [] });
    expect([10, 11].map(at).map(hasTurned)).toEqual([false, true]);
    expect(healthOf(healthy().heartbeat(10).state).tone).toBe("ok");
    const story = healthy().heartbeat(11);
    expect(headline(story)).toBe("Watch gw is stalled.");
    expect(hasTurned(story.state)).toBe(false);
    expect(healthOf(story.heartbeat(12, ["gw"]).state).tone).toBe("ok");
  });

  test("claims nothing for nodes that are not checked, and says what to add", () => {
    const unchecked = (story) => healthOf(story.upstream("docs", ["d:1"], { probed: false }).state);
    expect(unchecked(healthy())).toMatchObject({
      headline: "Everything checked is healthy: 2 upstream nodes, 1 cluster and 1 watch.",
      unchecked: [{ what: "Upstream docs", fix: expect.stringContaining("checks.active") }, {}],
    });
    expect(unchecked(new Story())).toMatchObject({
      tone: "unknown",
      headline: "Nothing is being checked.",
    });
    expect(healthOf(new Story().state)).toMatchObject({
      tone: "unknown",
      headline: "Nothing is being watched.",
    });
  });

  test("names the worst and counts the rest", () => {
    const story = healthy()
      .cluster("eu", "unreachable", "True")
      .upstream("new", ["c:1"])
      .node("pay", "a:1", "unhealthy")
      .node("pay", "b:1", "mostly_unhealthy");
    expect(headline(story.heartbeat(60))).toBe(
      "Upstream pay has no healthy node, cluster eu is failing probes and 2 more need attention.",
    );
  });

  test("inside a gap is not known, and quotes what was last known", () => {
    const gap = { cause: "restart", from: isoTime(second(5)), to: isoTime(second(50)) } as const;
    expect(healthOf(duringGap(healthy().state, gap))).toMatchObject({
      tone: "stale",
      headline: "The state at this moment is not known.",
      problems: [{ kind: "unobserved", since: gap.from }],
      lastKnown: { at: gap.from, tone: "ok", headline: headline(healthy()) },
    });
  });
});

describe("an upstream", () => {
  test("whose node has passed too few probes to be up says that it is recovering", () => {
    const passed = { reason: "HTTP 200", counters: { success: 1, http: 0, tcp: 0, timeout: 0 } };
    const story = dead(new Story(), "pay", "a:1").add({
      ...{ type: "node.status", upstream: "pay", address: "a:1", warning: false },
      ...{ from: "unhealthy", to: "mostly_unhealthy", ...passed },
    });
    expect(healthOf(story.state).problems.map(({ detail }) => detail)).toEqual([
      "recovering (HTTP 200)",
      "its only node is down; a:1: recovering (HTTP 200)",
    ]);
  });

  test("whose only healthy node has no weight is down", () => {
    const story = healthy().upstream("pay", ["a:1", "b:1"], { weights: { "b:1": 0 } });
    expect(headline(story.node("pay", "a:1", "unhealthy"))).toBe(
      "a:1 is down, so upstream pay has no healthy node.",
    );
  });

  test("with no nodes is an outage only while an enabled route uses it", () => {
    const emptied = (more) => healthOf(healthy().at(7).upstream("pay", [], more).state).problems;
    expect(emptied({ routes: [route("/pay")] })).toMatchObject([
      {
        id: "upstream_down:pay",
        tone: "bad",
        since: isoTime(second(7)),
        affects: [{ routes: ["/pay"] }],
      },
    ]);
    expect(emptied({ routes: [route("/pay", false)] })).toEqual([]);
  });
});

describe("one fault is one problem", () => {
  test("a dead address that five upstreams share has them and their routes under it", () => {
    const story = healthy();
    for (const id of "vwxyz") {
      story.upstream(id, ["a:1", "d:1"], { routes: [route(`/${id}`)] });
      story.node(id, "a:1", "healthy").node(id, "d:1", "unhealthy");
    }
    expect(healthOf(story.state)).toMatchObject({
      headline: "d:1 is down in 5 upstreams.",
      problems: [
        {
          id: "node_down:d:1",
          affects: [..."vwxyz"].map((name) => ({ name, routes: [`/${name}`] })),
        },
      ],
    });
  });

  test("a problem keeps its id and its start while its node wavers", () => {
    const story = healthy()
      .at(3)
      .node("pay", "a:1", "unhealthy")
      .at(9)
      .node("pay", "a:1", "mostly_unhealthy");
    expect(healthOf(story.state).problems).toMatchObject([
      { id: "node_down:a:1", since: isoTime(second(3)) },
    ]);
  });

  test("that no node can be reached is said once, and explains the nodes and their upstreams", () => {
    const story = dead(dead(new Story(), "pay", "a:1"), "cart", "b:1");
    expect(titles(story)).toEqual(["Watchglass can reach no node"]);
    expect(causes(story)).toEqual({
      "no_node_reachable:all": undefined,
      "node_down:a:1": "no_node_reachable:all",
      "node_down:b:1": "no_node_reachable:all",
      "upstream_down:pay": "node_down:a:1",
      "upstream_down:cart": "node_down:b:1",
    });
    expect(headline(story)).toBe(
      "Watchglass can reach no node, so 2 upstreams have no healthy node.",
    );
  });

  test("an upstream with every node down is one entry", () => {
    expect(titles(dead(new Story(), "pay", "a:1"))).toEqual(["a:1 is down"]);
    const both = healthy().node("pay", "a:1", "unhealthy").node("pay", "b:1", "unhealthy");
    expect(titles(both)).toEqual(["Upstream pay has no healthy node"]);
  });

  test("so are upstreams that share their nodes and have lost them all, until one has another", () => {
    const story = healthy();
    for (const id of "wxyz") {
      story.upstream(id, ["d:1", "e:1"]).node(id, "d:1", "unhealthy").node(id, "e:1", "unhealthy");
    }
    expect(titles(story)).toEqual(["4 upstreams have no healthy node"]);
    story.upstream("v", ["a:1", "d:1"]).node("v", "a:1", "healthy").node("v", "d:1", "unhealthy");
    expect(titles(story)).toEqual(["4 upstreams have no healthy node", "d:1 is down"]);
  });

  test("a dead API server explains its watches, but not one that is refused", () => {
    const story = healthy().cluster("eu", "unreachable", "False");
    turn(story.liveWatch("eu/pods", { cluster: "eu" }), "eu/pods", "retrying");
    turn(story.liveWatch("eu/secrets", { cluster: "eu" }), "eu/secrets", "failed");
    expect(causes(turn(story, "gw", "retrying"))).toEqual({
      "cluster_not_ready:eu": undefined,
      "watch_down:eu/pods": "cluster_not_ready:eu",
      "watch_down:eu/secrets": undefined,
      "watch_down:gw": undefined,
    });
  });
});

describe("the worst-first list", () => {
  test("puts an upstream with no node left before a lone dead node, and a warning last", () => {
    const story = healthy().cluster("eu", "unreachable", "True").node("pay", "a:1", "unhealthy");
    expect(entries(dead(story.at(5), "solo", "s:1"))).toMatchObject([
      { title: "s:1 is down" },
      { title: "a:1 is down" },
      {
        title: "Cluster eu is failing probes",
        detail: expect.stringContaining("Ready is still True"),
      },
    ]);
  });

  test("holds 5,000 failing nodes as one entry", () => {
    const story = new Story();
    for (let id = 0; id < 2500; id++) {
      story
        .upstream(`u${id}`, [`a:${id}`, `b:${id}`, "c:1"])
        .node(`u${id}`, "c:1", "healthy")
        .node(`u${id}`, `a:${id}`, "unhealthy", { reason: "connection refused" })
        .node(`u${id}`, `b:${id}`, "unhealthy", {
          reason: id < 10 ? "timeout" : "connection refused",
        });
    }
    expect(entries(story)).toMatchObject([
      {
        title: "5,000 upstream nodes are down",
        affects: { length: 2500 },
        detail: "connection refused (4,990), other reasons (10)",
        place: { view: "upstreams", show: "down" },
      },
    ]);
  });

  test("has one entry for a dead node that a gateway uses, and another for a gateway that is unreachable", () => {
    const story = healthy().node("pay", "a:1", "unhealthy");
    story.add({
      type: "gateway.status",
      gateway: "g",
      source: "gw",
      url: "http://g:9090",
      to: "unreachable",
    });
    raise(story, { id: "1", kind: "dead_node_in_use", object: "pay", address: "a:1", message: "" });
    expect(headline(story)).toBe(
      "A gateway is using the dead node a:1 and gateway g:9090 is unreachable.",
    );
  });

  test("holds many findings of a kind as one entry", () => {
    const story = new Story();
    for (const id of "abcde") raise(story, { id, kind: "invalid_value", object: id, message: id });
    expect([headline(story), ...titles(story)]).toEqual([
      "5 values are invalid.",
      "5 values are invalid",
    ]);
  });
});
