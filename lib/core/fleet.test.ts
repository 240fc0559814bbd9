import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { fleetOf } from "./fleet";

const estate = () => new Story().cluster("eu", "ready", "True").cluster("us", "ready", "True");
const lines = ({ state }) =>
  fleetOf(state).map(({ name, reading }) => `${name}: ${reading.label} (${reading.tone})`);

const scheduler = (story, cluster, status) =>
  story.add({
    type: "controller.observed",
    cluster,
    name: "kube-scheduler",
    watch: "leases",
    status,
  });

function etcd(story, backs, alarms) {
  story.add({ type: "etcd.configured", etcd: "store", watches: [], backs });
  return story.add({
    type: "etcd.observed",
    etcd: "store",
    status: "has_leader",
    alarms,
    strays: [],
  });
}

test("a cluster that is Ready over a dead controller is not green, and comes first", () => {
  const story = scheduler(estate(), "us", "lapsed");
  expect(lines(story)).toEqual(["us: Ready, 1 problem (bad)", "eu: Ready (ok)"]);
  expect(fleetOf(story.state)[0].reason).toBe("the kube-scheduler of us is down");
});

test("a handover leaves it green", () => {
  expect(lines(scheduler(estate(), "us", "released"))).toEqual([
    "eu: Ready (ok)",
    "us: Ready (ok)",
  ]);
});

test("an etcd's alarm is a problem of the cluster that it backs, and of no other", () => {
  const story = etcd(estate(), ["eu"], ["NOSPACE"]);
  expect(lines(story)).toEqual([
    "eu: Ready, 1 problem (bad)",
    "store: Out of space (bad)",
    "us: Ready (ok)",
  ]);
});

test("what a cluster's own word tells is listed only where it has a cause or an effect", () => {
  const story = new Story().cluster("eu", "notReady", "False");
  expect(fleetOf(story.state)[0].groups).toEqual([]);

  etcd(story, ["eu"], ["CORRUPT"]);
  const [{ problems, explained }] = fleetOf(story.state)[0].groups;
  expect([problems[0].id, explained[0].id]).toEqual(["etcd_alarm:store", "cluster_not_ready:eu"]);
});
