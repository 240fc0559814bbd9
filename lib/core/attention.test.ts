import { describe, expect, test } from "vitest";
import { second, Story } from "@/test/story";
import { clusterSubject, nodeSubjects, watchSubject } from "./subjects";
import { verdict } from "./verdict";
import { worstFirst } from "./worst-first";

function subjectsOf({ state }: Story, now = second(1)) {
  return [
    ...[...state.clusters.values()].map((cluster) => clusterSubject(cluster, [], now)),
    ...[...state.watches.values()].map((watch) => watchSubject(watch, now)),
    ...nodeSubjects(state),
  ];
}

const healthy = () =>
  new Story()
    .liveWatch("gw")
    .cluster("eu", "ready", "True")
    .upstream("pay", ["a:1", "b:1"])
    .node("pay", "a:1", "healthy")
    .node("pay", "b:1", "healthy");

describe("the verdict", () => {
  test("is green when everything has been seen healthy, and lists nothing", () => {
    const subjects = subjectsOf(healthy());
    expect(verdict(subjects)).toEqual({ tone: "ok", sentence: "Everything is healthy." });
    expect(worstFirst(subjects)).toEqual([]);
  });

  test.each<[string, (story: Story) => Story]>([
    ["A node of new is not known yet.", (story) => story.upstream("new", ["c:1"])],
    [
      "A node of pay is in doubt.",
      (story) => story.node("pay", "a:1", "healthy", { warning: true }),
    ],
    [
      "A node of pay is stale.",
      (story) =>
        story.add({ type: "node.stale", upstream: "pay", address: "a:1", observedAt: null }),
    ],
    ["Cluster eu is draining.", (story) => story.cluster("eu", "draining", "True")],
    ["Cluster eu is failing probes.", (story) => story.cluster("eu", "unreachable", "True")],
    ["Cluster eu is not ready.", (story) => story.cluster("eu", "ready", "False")],
    ["Cluster eu is unauthorized.", (story) => story.cluster("eu", "unauthorized", "Unknown")],
    [
      "Cluster eu is stale.",
      (story) => story.add({ type: "cluster.stale", cluster: "eu", observedAt: null }),
    ],
    [
      "Watch gw is unaudited.",
      (story) => story.add({ type: "watch.audited", watch: "gw", error: "denied" }),
    ],
  ])("is not green when it says: %s", (sentence, happen) => {
    const said = verdict(subjectsOf(happen(healthy())));
    expect(said.sentence).toBe(sentence);
    expect(said.tone).not.toBe("ok");
  });

  test("tells a stalled watch from a quiet one", () => {
    expect(verdict(subjectsOf(healthy(), second(10))).tone).toBe("ok");
    expect(verdict(subjectsOf(healthy(), second(11))).sentence).toBe("Watch gw is stalled.");
  });

  test("claims nothing for nodes that are not checked", () => {
    const unchecked = (story: Story) =>
      subjectsOf(story.upstream("docs", ["d:1"], { probed: false }));
    expect(verdict(unchecked(healthy())).sentence).toBe(
      "Everything checked is healthy; 1 node is not checked.",
    );
    expect(verdict(unchecked(new Story())).tone).toBe("off");
  });

  test("names the worst and counts the rest", () => {
    const story = healthy()
      .cluster("eu", "draining", "True")
      .upstream("new", ["c:1"])
      .node("pay", "a:1", "unhealthy")
      .node("pay", "b:1", "mostly_unhealthy");
    expect(verdict(subjectsOf(story, second(60))).sentence).toBe(
      "2 nodes are down, watch gw is stalled and 2 more need attention.",
    );
  });
});

describe("the worst-first list", () => {
  test("puts an upstream with no node left before a lone dead node, and draining last", () => {
    const story = healthy()
      .cluster("eu", "draining", "True")
      .node("pay", "a:1", "unhealthy")
      .at(5)
      .upstream("solo", ["s:1"])
      .node("solo", "s:1", "unhealthy");
    expect(
      worstFirst(subjectsOf(story)).map(({ name, consequence }) => [name, consequence]),
    ).toEqual([
      ["s:1", "no healthy node is left in this upstream"],
      ["a:1", undefined],
      ["eu", "Ready is still True"],
    ]);
  });

  test("holds 5,000 failing nodes as one entry", () => {
    const story = new Story();
    for (let id = 0; id < 2500; id++) {
      story
        .upstream(`u${id}`, ["a:1", "b:1"])
        .node(`u${id}`, "a:1", "unhealthy", { reason: "connection refused" })
        .node(`u${id}`, "b:1", "unhealthy", { reason: id < 10 ? "timeout" : "connection refused" });
    }
    expect(worstFirst(subjectsOf(story))).toMatchObject([
      {
        name: "5,000 nodes",
        context: "in 2,500 upstreams",
        reason: "connection refused (4,990), other reasons (10)",
        consequence: "no healthy node is left in 2,500 upstreams",
        place: { view: "upstreams", show: "down" },
      },
    ]);
  });
});
