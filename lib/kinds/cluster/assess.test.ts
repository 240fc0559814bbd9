import { expect, test } from "vitest";
import { healthOf } from "@/lib/core/health";
import { Story } from "@/test/story";
import { assessCluster } from "./assess";

const times = { intervalMs: 1000, failureThresholdMs: 0, successThresholdMs: 0 };
const ready = () => new Story().cluster("eu", "ready", "True");

function assessed(story, seconds = 1) {
  const { reading, reason } = assessCluster(story.stateAt(seconds).clusters.get("eu"));
  return `${reading.tone} ${reading.label}: ${reason}`;
}

function breakWatch(story, watch) {
  const change = { from: "live", to: "retrying", reconnects: 1, confirmedAt: null };
  return story.add({ type: "watch.status", watch, ...change });
}

function karmadaSays(story, status, reason = undefined, probed = true) {
  const view = { hub: "hub", watch: "members", probed, taints: [], ready: { status, reason } };
  return story.liveWatch("members").add({ type: "cluster.karmada", cluster: "eu", ...view });
}

test("a cluster that fails two probes in three is flapping, until it has been calm for 5 minutes", () => {
  const story = ready();
  for (const round of [0, 15, 30]) {
    expect(assessed(story, round)).toMatch(/^ok Ready/);
    story.at(round + 5).cluster("eu", "notReady", "True");
    story.at(round + 10).cluster("eu", "unreachable", "True");
    if (round === 30) expect(assessed(story, 40)).toMatch(/^warn Flapping/);
    story.at(round + 15).cluster("eu", "ready", "True");
  }
  expect(assessed(story, 45)).toBe(
    "warn Flapping: probes have gone from passing to failing 3 times in 30 s",
  );
  expect(assessed(story, 306)).toMatch(/^ok Ready/);
});

test("a rolling update is not flapping", () => {
  const story = ready();
  for (let step = 1; step <= 10; step++) {
    story.at(step).cluster("eu", step % 2 ? "draining" : "ready", "True");
  }
  expect(assessed(story, 11)).toMatch(/^ok Ready/);
});

test("draining is stuck after 5 minutes in which it was observed", () => {
  const story = ready().at(10).cluster("eu", "draining", "True");
  expect(assessed(story, 310)).toMatch(/^busy Draining/);
  expect(assessed(story, 311)).toMatch(/^warn Stuck draining/);
  story.at(400).add({ type: "cluster.stale", cluster: "eu", observedAt: null });
  expect(assessed(story, 400)).toMatch(/^stale/);
  expect(assessed(story.at(500).cluster("eu", "draining", "True"), 501)).toMatch(/^busy/);
});

test("nodes that are not ready are named, and once their watch dies that is said instead", () => {
  const nodes = { watch: "w", filtered: false, ready: 1, total: 6, notReady: [..."abcde"] };
  const story = ready()
    .liveWatch("w", { cluster: "eu" })
    .add({ type: "cluster.nodes", cluster: "eu", nodes });
  expect(assessed(story)).toBe(
    "warn Short of nodes: 5 of 6 nodes are not ready: a, b, c and 2 more",
  );
  const draining = story.cluster("eu", "draining", "True").state.clusters.get("eu");
  const { others } = assessCluster(draining);
  expect(others).toMatchObject([{ reading: { label: "Draining" } }]);
  expect(assessed(breakWatch(story, "w"))).toBe("warn Partly unwatched: 1 watch is not live: /");
  expect(assessed(story.cluster("eu", "unreachable", "False"))).toMatch(/^bad Not ready/);
});

test.each([
  [
    "False",
    "ClusterNotReachable",
    "draining",
    "not reachable; the API server is draining and serving",
  ],
  ["Unknown", "ClusterStatusUnknown", "ready", "its status is unknown; the API server is ready"],
  ["True", "ClusterReady", "unreachable", "ready; the API server cannot be reached from here ()"],
  ["True", "ClusterReady", "draining", undefined],
  ["False", "ClusterNotReachable", "notReady", undefined],
])("Karmada's %s (%s) against our %s is told as: %s", (status, reason, observed, words) => {
  const story = karmadaSays(ready(), status, reason).cluster("eu", observed, "True");
  const karmada = () => story.state.clusters.get("eu").karmada;
  expect(karmada().disagreement).toBe(words && `Karmada says ${words}`);
  breakWatch(story, "members");
  expect(karmada()).toMatchObject({ stale: true, disagreement: undefined });
});

test("Karmada's word alone is marked as such, and is never green", () => {
  const unprobed = (status) =>
    karmadaSays(
      new Story().add({ type: "cluster.configured", cluster: "eu", ...times }),
      status,
      undefined,
      false,
    );
  expect(assessed(unprobed("True"))).toMatch(
    /^off Ready per Karmada: Karmada says ready; not probed/,
  );
  expect(assessed(unprobed("False"))).toMatch(/^bad Not ready per Karmada/);
  expect(assessed(breakWatch(unprobed("True"), "members"))).toMatch(/^stale Stale: .*not live/);

  expect(healthOf(unprobed("True").state)).toMatchObject({
    headline: "Everything checked is healthy: 1 watch.",
    unchecked: [{ what: "Cluster eu" }],
  });
  expect(healthOf(unprobed("False").state).headline).toBe("Cluster eu is not ready per Karmada.");
});

test("a cluster that is given another address is stale until that has been probed", () => {
  const story = ready().add({ type: "cluster.configured", cluster: "eu", server: "b", ...times });
  expect(assessed(story)).toMatch(/^stale/);
  expect(assessed(story.cluster("eu", "ready", "True"))).toMatch(/^ok/);
});

test("while a threshold runs, the reading, its reason and the count of Ready clusters agree", () => {
  const around = (observed, isReady, reason) => {
    const cluster = ready().cluster("eu", observed, isReady).state.clusters.get("eu");
    return assessCluster({ ...cluster, reason });
  };
  expect(around("ready", "False", "/readyz passes")).toMatchObject({
    reading: { tone: "warn", label: "Recovering" },
    reason: "/readyz passes again; Ready turns True if that lasts",
    isUp: false,
  });
  expect(around("unreachable", "True", "connection refused")).toMatchObject({
    reading: { tone: "warn", label: "Failing probes" },
    reason: "connection refused; Ready is still True",
    isUp: true,
  });
});
