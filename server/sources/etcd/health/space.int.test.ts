import { expect, test } from "vitest";
import { startEtcd } from "@/lab/etcd";
import { disarmAlarms, dropBallast, fillEtcd, raiseAlarm, reclaimEtcd } from "@/lab/etcd-space";
import { stopAfterTest } from "@/test/stop-after-test";
import { watchEtcdHealth } from "@/test/watch-etcd-health";

const MIB = 2 ** 20;

/** `gw` is asked at its endpoint, and `kube` is the same etcd by its metrics alone. */
async function watchOne() {
  const etcd = await stopAfterTest(startEtcd({ quotaBytes: 16 * MIB }));
  const seen = await watchEtcdHealth([
    { name: "gw", layout: "raw", endpoints: [etcd.url] },
    { name: "kube", metrics: [etcd.metricsUrl] },
  ]);
  await seen.untilHealthy();
  return { etcd, seen };
}

test("a database that fills is a warning, then an outage though reads work, until it is mended", async () => {
  const { etcd, seen } = await watchOne();

  await fillEtcd(etcd, 13 * MIB);
  for (const name of ["gw", "kube"]) {
    expect(await seen.problem(`etcd_quota:${name}`)).toMatchObject({
      tone: "warn",
      detail: expect.stringMatching(/\d\d% of its 16 MiB quota.*--quota-backend-bytes/),
    });
  }
  await expect.poll(seen.firing).toEqual(["etcd_quota", "etcd_quota"]);

  await fillEtcd(etcd);
  for (const name of ["gw", "kube"]) {
    expect(await seen.problem(`etcd_alarm:${name}`)).toMatchObject({
      tone: "bad",
      title: `etcd ${name} is out of space`,
      detail: expect.stringContaining("NOSPACE"),
    });
    expect((await seen.problem(`etcd_quota:${name}`)).explainedBy).toBe(`etcd_alarm:${name}`);
  }
  expect((await seen.state()).watches[0].status).toBe("live");
  expect(await seen.metrics()).toContain('watchglass_etcd_alarm{etcd="gw",alarm="NOSPACE"} 1');
  await expect.poll(seen.firing).toContain("etcd_alarm");
  expect(await seen.timeline()).toContain("gw has a problem: out of space");

  await reclaimEtcd([etcd]);
  await seen.untilHealthy();
  await etcd.put("/a", "1");
});

test("a large file that is mostly free pages is a warning that says to defragment it", async () => {
  const { etcd, seen } = await watchOne();
  await fillEtcd(etcd, 6 * MIB);
  await dropBallast(etcd);
  // Pages are counted as free only by the commits that follow.
  const writeAndLook = () => etcd.put("/a", "1").then(seen.ids);
  await expect.poll(writeAndLook, { interval: 200 }).toEqual(["etcd_quota:gw", "etcd_quota:kube"]);
  expect((await seen.problem("etcd_quota:gw")).detail).toMatch(/free pages. Run etcdctl defrag/);

  await etcd.client.maintenance.defragment();
  await seen.untilHealthy();
});

test("CORRUPT is an outage, though the watch stays live", async () => {
  const { etcd, seen } = await watchOne();
  await raiseAlarm(etcd, "Corrupt");
  expect(await seen.problem("etcd_alarm:gw")).toMatchObject({ tone: "bad", status: "Corrupt" });
  expect(await seen.problem("etcd_alarm:kube")).toMatchObject({ tone: "bad", status: "Corrupt" });
  await expect(etcd.put("/a", "1")).rejects.toThrow(/corrupt/);
  expect((await seen.state()).watches[0].status).toBe("live");

  await disarmAlarms(etcd);
  await seen.untilHealthy();
});
