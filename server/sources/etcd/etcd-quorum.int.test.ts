import { expect, test } from "vitest";
import { startEtcdCluster } from "@/lab/etcd-cluster";
import { freePort } from "@/lab/free-port";
import { briefPauses, runWatch } from "@/test/run-watch";
import { stopAfterTest } from "@/test/stop-after-test";
import { EtcdSource } from "./etcd-source";

async function startCluster() {
  const cluster = await stopAfterTest(startEtcdCluster());
  const leader = await cluster.leader();
  const [follower, other] = cluster.members.filter((member) => member !== leader);
  return { cluster, leader, follower, other };
}

function watchMembers(...members) {
  const endpoints = members.map(({ url }) => url);
  return runWatch(new EtcdSource({ endpoints, prefix: "/p/" }), briefPauses);
}

test("a dead first endpoint is passed over, and so is a leader that dies", async () => {
  const { cluster, leader, follower, other } = await startCluster();
  const nobody = { url: `http://127.0.0.1:${await freePort()}` };
  const watch = watchMembers(nobody, leader, follower, other);
  await watch.until("live");
  await leader.put("/p/a", "1");

  await leader.kill();
  await (await cluster.leader()).put("/p/b", "1");

  await expect.poll(watch.changes).toEqual(["added /p/a", "added /p/b"]);
  expect(watch.errors()[0]).toContain(`127.0.0.1:${leader.port}`);
  expect(watch.resyncs()).toEqual([]);
});

test("a member cut off from quorum is not live for long, and the watch moves to another", async () => {
  const { cluster, leader, follower } = await startCluster();
  const watch = watchMembers(follower, leader);
  const pinned = watchMembers(follower);
  await Promise.all([watch.until("live"), pinned.until("live")]);

  const isolated = Date.now();
  cluster.isolate(follower);
  await leader.put("/p/a", "1");

  await expect.poll(watch.changes).toEqual(["added /p/a"]);
  await expect.poll(() => pinned.state().error).toMatch(/no leader/);
  expect(pinned.liveAfter(isolated)).toBeLessThan(10_000);

  cluster.heal();
  await expect.poll(pinned.changes).toEqual(["added /p/a"]);
  expect([...watch.resyncs(), ...pinned.resyncs()]).toEqual([]);
});

test("a lagging member is not taken for a restore", async () => {
  const { cluster, leader, follower } = await startCluster();
  const watch = watchMembers(leader, follower);
  await watch.until("live");

  cluster.isolate(follower);
  const revision = await leader.put("/p/a", "1");
  await expect.poll(watch.changes).toHaveLength(1);
  const { header } = await follower.client.maintenance.status();
  expect(Number(header.revision)).toBeLessThan(Number(revision));

  await leader.kill();
  await expect.poll(() => watch.errors().join()).toContain(`127.0.0.1:${follower.port}`);
  cluster.heal();
  await (await cluster.leader()).put("/p/b", "1");

  await expect.poll(watch.changes).toEqual(["added /p/a", "added /p/b"]);
  expect(watch.resyncs()).toEqual([]);
});
