import { expect, test } from "vitest";
import { healthOf } from "@/lib/core/health";
import { failingIn } from "@/lib/alerts/tracker";
import { second, Story } from "@/test/story";
import { Survey } from "./survey";

const list = ["a", "b", "c"].map((id) => ({ id, name: id, advertised: [], isLearner: false }));

function report(id, more = {}) {
  const raft = { hasLeader: true, leader: "a", term: 2, committed: 9, applied: 9 };
  const members = { list, isWhole: true };
  const said = { id, ...raft, alarms: [], size: 2 ** 20, quota: 2 ** 31, members, ...more };
  return { address: `${id}:2379`, is: "report", report: said };
}
const silent = (id, is = "failed") => ({ address: `${id}:2379`, is, error: "no" });

function surveyed(backs = []) {
  const story = new Story().add({ type: "etcd.configured", etcd: "gw", watches: [], backs });
  const survey = new Survey("gw", { emit: (event) => story.add(event) });
  let now = 0;
  return {
    story,
    hear(seconds, answers) {
      for (const end = now + seconds; now < end; now++) {
        story.at(now);
        survey.hear(typeof answers === "function" ? answers(now) : answers, now * 1000);
      }
      return healthOf(story.state);
    },
  };
}
const ids = ({ problems }) => problems.map(({ id }) => id);

test("a busy, healthy etcd records nothing after the first round", () => {
  const { story, hear } = surveyed();
  const busy = (now) =>
    ["a", "b", "c"].map((id, place) => {
      const committed = (now + 1) * 50_000;
      return report(id, { committed, applied: committed - place * 20_000, size: 2 ** 20 + now });
    });
  hear(1, busy);
  const recorded = story.events.length;
  expect(ids(hear(600, busy))).toEqual([]);
  expect(story.events).toHaveLength(recorded);
});

test("a member that was dead from the start is named when it is the only one left", () => {
  expect(ids(surveyed().hear(5, [report("a"), report("b"), silent("x")]))).toEqual([
    "etcd_member_down:gw/c",
  ]);
  const { problems } = surveyed().hear(5, [report("a"), silent("x")]);
  expect(problems).toMatchObject([{ id: "etcd_member_down:gw/x:2379" }]);
  expect(problems[0].detail).toContain(
    "1 of 3 members is up and 1 not checked, so at best no more",
  );
});

test("the address of a member that was removed is no dead member", () => {
  const { hear } = surveyed();
  hear(2, [report("a"), report("b"), report("c")]);
  const members = { list: list.slice(0, 2), isWhole: true };
  const health = hear(9, [report("a", { members }), report("b", { members }), silent("c")]);
  expect(ids(health)).toEqual([]);
  expect(health.unchecked).toMatchObject([{ what: "c:2379 of etcd gw" }]);
});

test("a status that auth refuses, and a quota that is not known, are unchecked and no problem", () => {
  const refused = surveyed();
  refused.story.liveWatch("other");
  const health = refused.hear(9, [silent("a", "refused")]);
  expect(ids(health)).toEqual([]);
  expect(health.unchecked).toMatchObject([{ fix: expect.stringContaining("metrics") }]);

  const blind = surveyed().hear(
    2,
    ["a", "b", "c"].map((id) => report(id, { quota: undefined })),
  );
  expect(blind).toMatchObject({ problems: [], unchecked: [{ what: "The quota of etcd gw" }] });
});

test("a dead member pages only once it has been away for longer than a restart", () => {
  const { story, hear } = surveyed();
  hear(5, [report("a"), report("b"), silent("c")]);
  const judged = (at) => [...failingIn(story.state, second(at)).values()].map(({ is }) => is);
  expect([judged(10), judged(20)]).toEqual([["unsure"], ["failing"]]);
});

test("a member that is dead and leaderless by turns is named, and one restart is not", () => {
  const { hear } = surveyed();
  const withC = (c) => [report("a"), report("b"), c];
  const starting = report("c", { hasLeader: false, leader: undefined });
  const looping = (now) => withC(now % 4 < 2 ? silent("c") : starting);
  hear(4, withC(report("c")));
  expect(ids(hear(4, looping))).toEqual([]);
  hear(4, withC(report("c")));
  expect(ids(hear(10, looping))).toEqual([]);
  expect(ids(hear(1, looping))).toEqual(["etcd_member_down:gw/c"]);
});

test("a balancer that gives a dead member and a leaderless one by turns is an outage", () => {
  const { story, hear } = surveyed();
  hear(2, [report("a")]);
  const alone = report("a", { hasLeader: false, leader: undefined });
  const byTurns = (now) => [now % 2 ? silent("a") : alone];
  expect(ids(hear(14, byTurns))).toEqual(["etcd_no_quorum:gw"]);
  const recorded = story.events.length;
  hear(60, byTurns);
  expect(story.events).toHaveLength(recorded);
});

test("the warning of leaders that keep changing ends by itself", () => {
  const { story, hear } = surveyed();
  const changing = (now) => [report("a", { leader: "abc"[now % 3], term: now + 2 })];
  expect(ids(hear(5, changing))).toEqual(["etcd_leader_flapping:gw"]);
  expect(ids(healthOf(story.stateAt(602)))).toEqual([]);
});

test("an etcd's outage explains the trouble of the cluster that it backs, and of no other", () => {
  const { story, hear } = surveyed(["prod"]);
  story.cluster("prod", "notReady", "False").cluster("other", "notReady", "False");
  const { problems } = hear(6, [report("a", { hasLeader: false, leader: undefined })]);
  expect(Object.fromEntries(problems.map(({ id, explainedBy }) => [id, explainedBy]))).toEqual({
    "etcd_no_quorum:gw": undefined,
    "cluster_not_ready:prod": "etcd_no_quorum:gw",
    "cluster_not_ready:other": undefined,
  });
});

test("after a restart of Watchglass, what was known is stale and not healthy", () => {
  const { story, hear } = surveyed();
  hear(2, [report("a"), report("b"), report("c")]);
  story.add({ type: "run.started", run: "two", demo: false });
  expect(healthOf(story.state)).toMatchObject({ tone: "stale", covers: [] });
});
