import { expect, test } from "vitest";
import { second, Story } from "@/test/story";
import { isoTime } from "../model/fields";
import { ruleOf } from "./rules";
import { failingIn } from "./tracker";
import { silencer } from "./silence";

const UP = "gw/upstreams/1";
const NODE = `${UP}@a:80`;
function is(story, kind, subject, at = 0) {
  const state = story.stateAt(at);
  return (
    failingIn(state, second(at)).get(`${kind}:${subject}`) ?? ruleOf(kind).ending(subject, state)
  ).is;
}
const restart = (story) => story.add({ type: "run.started", run: "two", demo: false });
const estate = () => new Story().liveWatch("gw").upstream(UP, ["a:80", "b:80"]);

function kube() {
  const spec = { kind: "kubernetes", cluster: "prod", target: "nodes", silenceLimitMs: 10_000 };
  return new Story()
    .cluster("prod", "ready", "True")
    .add({ type: "watch.added", watch: "prod/nodes", ...spec });
}

function watchTurns(story, to, confirmed = 0) {
  const seen = { reconnects: 0, confirmedAt: isoTime(second(confirmed)) };
  return story.add({ type: "watch.status", watch: "prod/nodes", from: "syncing", to, ...seen });
}

test.each([
  ["unhealthy", "failing"],
  ["mostly_unhealthy", "failing"],
  ["mostly_healthy", "unsure"],
  ["unknown", "unsure"],
  ["healthy", "well"],
  ["unchecked", "removed"],
])("a node that is %s is judged %s", (status, judged) => {
  expect(is(estate().node(UP, "a:80", status), "node_down", NODE)).toBe(judged);
});

test("a node that is stale, or answers an unlisted status, is not well", () => {
  expect(is(restart(estate().node(UP, "a:80", "healthy")), "node_down", NODE)).toBe("unsure");
  const unlisted = estate().node(UP, "a:80", "healthy", { warning: true });
  expect(is(unlisted, "node_down", NODE)).toBe("unsure");
});

test("a missing node was removed only if its source is being heard", () => {
  const story = new Story().liveWatch("gw");
  expect(is(story, "node_down", NODE)).toBe("removed");
  expect(is(restart(story), "node_down", NODE)).toBe("unsure");
});

test("an upstream is down when every node is, and well when one is healthy", () => {
  const story = estate().node(UP, "a:80", "unhealthy");
  expect(is(story, "upstream_down", UP)).toBe("unsure");
  expect(is(story.node(UP, "b:80", "unhealthy"), "upstream_down", UP)).toBe("failing");
  expect(is(story.node(UP, "b:80", "healthy"), "upstream_down", UP)).toBe("well");
});

test("an upstream that loses its last node is down for as long as a route uses it", () => {
  const routes = [{ id: "r", enabled: true }];
  const story = estate().upstream(UP, [], { routes });
  const ending = () => ruleOf("upstream_down").ending(UP, story.state);
  expect(is(story, "upstream_down", UP)).toBe("failing");
  expect(is(story.upstream(UP, ["c:80"], { routes }), "upstream_down", UP)).toBe("unsure");
  story.upstream(UP, ["d:80"], { routes, probed: false });
  expect(ending()).toEqual({ is: "removed", why: "its nodes are not probed" });
  expect(is(story.upstream(UP, []), "upstream_down", UP)).toBe("removed");
  expect(ending().why).toBe("it has no nodes, and no enabled route uses it");
});

test("a disagreement ends when the gateway agrees, and not when its finding merely goes", () => {
  const id = `dead_node_in_use:${NODE}`;
  const topic = { kind: "dead_node_in_use", source: "gw", object: UP, address: "a:80" };
  const gateway = { gateway: "gw@g", source: "gw", url: "g" };
  const story = estate()
    .node(UP, "a:80", "unhealthy")
    .add({ type: "finding.raised", id, ...topic, message: "in use", again: false });
  const judged = () => is(story, "gateway_disagreement", NODE);
  expect([...failingIn(story.state, 0).keys()]).toContain(`gateway_disagreement:${NODE}`);
  expect(judged()).toBe("failing");

  story.add({ type: "gateway.status", ...gateway, to: "unreachable" });
  story.add({ type: "finding.cleared", id });
  expect(judged()).toBe("unsure");

  const changes = [{ upstream: UP, address: "a:80", to: "unhealthy" }];
  story.add({ type: "gateway.status", ...gateway, to: "reachable" });
  story.add({ type: "gateway.verdicts", gateway: "gw@g", changes, gone: [] });
  expect(judged()).toBe("well");
});

test.each([
  ["notReady", "False", "failing"],
  ["draining", "True", "well"],
  ["draining", "False", "unsure"],
  ["unreachable", "True", "unsure"],
  ["unauthorized", "Unknown", "unsure"],
])("a cluster seen %s with Ready %s is judged %s", (observed, ready, judged) => {
  expect(is(new Story().cluster("c", observed, ready), "cluster_not_ready", "c")).toBe(judged);
});

test("a watch that retries, stalls or lists for ever is down", () => {
  expect(is(watchTurns(kube(), "retrying"), "watch_down", "prod/nodes")).toBe("failing");
  const live = watchTurns(kube(), "live");
  expect([5, 11].map((at) => is(live, "watch_down", "prod/nodes", at))).toEqual([
    "well",
    "failing",
  ]);
  expect([60, 301].map((at) => is(kube(), "watch_down", "prod/nodes", at))).toEqual([
    "unsure",
    "failing",
  ]);
});

test("a drain excuses a watch's reconnect, but not for ever, and not in an outage", () => {
  const story = watchTurns(kube().cluster("prod", "draining", "True"), "retrying");
  const judged = (at) => is(story, "watch_down", "prod/nodes", at);
  expect([judged(200), judged(301)]).toEqual(["unsure", "failing"]);
  story.at(10).cluster("prod", "unreachable", "True");
  expect([judged(100), judged(131)]).toEqual(["unsure", "failing"]);
  story.at(40).cluster("prod", "unreachable", "False");
  expect(judged(41)).toBe("failing");
});

test("five resyncs in ten minutes are a storm, unless drains or our own restarts made them", () => {
  function resyncs(story, cause) {
    for (let at = 1; at <= 5; at++) {
      story.at(at).add({ type: "watch.resynced", watch: "prod/nodes", cause, to: "1" });
    }
    return (at) => is(watchTurns(story, "live"), "resync_storm", "prod/nodes", at);
  }
  expect([6, 602].map(resyncs(kube(), "expired"))).toEqual(["failing", "well"]);
  expect(resyncs(kube(), "restart")(6)).toBe("well");
  expect(resyncs(kube().cluster("prod", "draining", "True"), "expired")(6)).toBe("well");
});

test.each([
  [{ kind: "node_down" }, true],
  [{ kind: "watch_down", subject: NODE }, false],
  [{ subject: NODE }, true],
  [{ subject: UP }, false],
  [{ subject: "gw/*@a:*" }, true],
  [{ subject: "*@b:*" }, false],
  [{ subject: `${NODE}*80` }, false],
  [{ subject: "gw.upstreams.*" }, false],
])("the silence %j covers a node: %s", (matcher, covers) => {
  const silence = { ...matcher, expiresAt: isoTime(second(1)) };
  const found = silencer([silence], second(0))({ kind: "node_down", subject: NODE });
  expect(found !== undefined).toBe(covers);
});
