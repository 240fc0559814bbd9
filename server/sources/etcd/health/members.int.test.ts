import { expect, test } from "vitest";
import { startEtcdCluster } from "@/lab/etcd-cluster";
import { stopAfterTest } from "@/test/stop-after-test";
import { watchEtcdHealth } from "@/test/watch-etcd-health";

/** `gw` is asked at its endpoints, and `kube` is the same etcd by its metrics alone. */
async function watchCluster() {
  const cluster = await stopAfterTest(startEtcdCluster());
  const leader = await cluster.leader();
  const [follower, other] = cluster.members.filter((member) => member !== leader);
  const seen = await watchEtcdHealth([
    { name: "gw", layout: "raw", endpoints: [leader, follower, other].map(({ url }) => url) },
    { name: "kube", metrics: cluster.members.map(({ metricsUrl }) => metricsUrl) },
  ]);
  await seen.untilHealthy();
  await expect.poll(async () => (await seen.health()).headline).toContain("2 etcd clusters");
  return { cluster, leader, follower, other, seen };
}

const byMetrics = ({ metricsUrl }) => `etcd_member_down:kube/${new URL(metricsUrl).host}`;

test("a dead member is named with the margin that is left, and a second one is a lost quorum", async () => {
  const { follower, other, seen } = await watchCluster();
  expect(await seen.unchecked()).toEqual([]);

  await follower.kill();
  const down = await seen.problem(`etcd_member_down:gw/${follower.name}`);
  expect(down).toMatchObject({ tone: "warn", title: `etcd member ${follower.name} of gw is down` });
  expect(down.detail).toContain("2 of 3 members are up, and no more can fail");
  expect((await seen.problem(byMetrics(follower))).detail).toContain("no more can fail");
  expect(await seen.metrics()).toContain(
    `watchglass_etcd_member_up{etcd="gw",member="${follower.name}"} 0`,
  );
  await expect.poll(seen.firing).toContain("etcd_member_down");

  await other.kill();
  expect(await seen.problem("etcd_no_quorum:gw")).toMatchObject({ tone: "bad" });
  await Promise.all(["etcd_no_quorum:kube", "watch_down:gw"].map(seen.problem));
  const causes = (await seen.problems()).filter(({ explainedBy }) => !explainedBy);
  expect(causes.map(({ id }) => id).sort()).toEqual(["etcd_no_quorum:gw", "etcd_no_quorum:kube"]);
  expect(await seen.metrics()).toContain('watchglass_etcd_has_leader{etcd="gw"} 0');
  await expect.poll(seen.firing).toContain("etcd_no_quorum");

  await Promise.all([follower.start(), other.start()]);
  await seen.untilHealthy();
  await expect.poll(seen.firing).toEqual([]);
  expect(await seen.timeline()).toEqual(
    expect.arrayContaining([
      `etcd member ${follower.name} of gw is down`,
      "etcd gw has no quorum",
      "etcd gw has a quorum",
      `etcd member ${follower.name} of gw is up`,
    ]),
  );
});

test("a member that lags or is cut off is named, and is no lost quorum", async () => {
  const { cluster, leader, follower, seen } = await watchCluster();
  const both = [`etcd_member_down:gw/${follower.name}`, byMetrics(follower)];
  const statuses = async () => (await seen.problems()).map(({ status }) => status);

  cluster.starve(follower);
  await leader.put("/a", "1");
  await expect.poll(statuses).toEqual(["Lagging", "Lagging"]);
  expect(await seen.ids()).toEqual(both);

  cluster.isolate(follower);
  await expect.poll(statuses).toEqual(["Cut off", "Cut off"]);
  expect(await seen.ids()).toEqual(both);

  cluster.heal();
  await seen.untilHealthy();
});

test("each election is on the timeline, and the fourth change of leader is a warning", async () => {
  const { cluster, seen } = await watchCluster();
  const leaders = [];
  for (let change = 1; change <= 4; change++) {
    expect(await seen.ids()).toEqual([]);
    leaders.push((await cluster.moveLeader()).name);
    const counts = async () => (await seen.state()).etcds.map((etcd) => etcd.leaderChanges.length);
    await expect.poll(counts).toEqual([change, change]);
  }

  expect(await seen.ids()).toEqual(["etcd_leader_flapping:gw", "etcd_leader_flapping:kube"]);
  expect((await seen.health()).tone).toBe("warn");
  expect((await seen.timeline()).filter((entry) => entry.startsWith("etcd gw elected"))).toEqual(
    leaders.map((name) => `etcd gw elected ${name} as leader`),
  );
  await expect.poll(seen.firing).toContain("etcd_leader_flapping");
});

test("a rolling restart that deposes every leader pages nobody, and warns of nothing", async () => {
  const cluster = await stopAfterTest(startEtcdCluster());
  const endpoints = cluster.members.map(({ url }) => url);
  const seen = await watchEtcdHealth([{ name: "gw", layout: "raw", endpoints }], {
    // The watch itself reconnects, which takes it a moment.
    alerts: { fireAfter: "5s" },
  });
  await seen.untilHealthy();

  const waiting = new Set(cluster.members);
  while (waiting.size > 0) {
    const leader = await cluster.leader();
    const [member] = waiting.has(leader) ? [leader] : waiting;
    waiting.delete(member);
    await member.terminate();
    await seen.problem(`etcd_member_down:gw/${member.name}`);
    expect(await seen.firing()).toEqual([]);
    await member.start();
    await seen.untilHealthy();
  }

  expect(await seen.firing()).toEqual([]);
  expect((await seen.events("etcd.leader")).length).toBeGreaterThan(1);
  expect(new Set((await seen.events("etcd.observed")).map(({ status }) => status))).toEqual(
    new Set(["has_leader"]),
  );
});
