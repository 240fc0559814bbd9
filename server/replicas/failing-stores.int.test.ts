import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { sql } from "@/lab/postgres";
import { upstreamAt } from "@/test/release/built-server";
import { emptyDatabase, replicaForTest } from "@/test/replicas";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";
import { Database } from "../store/postgres/database";
import { migrateSchema } from "../store/postgres/schema";
import { LEASE_MS, SharedLog } from "../store/postgres/shared-log";

test("the log is as old as its last append, however recently the lease was taken", async () => {
  const db = new Database((await emptyDatabase()).url);
  onTestFinished(() => db.close());
  await migrateSchema(db);
  const log = new SharedLog(db);
  const lease = await log.claim("heir", 0);
  const before = (await log.standing()).ageMs;
  expect(before).toBeGreaterThan(LEASE_MS);
  await log.append(lease, { last: { seq: 0, at: 0 }, aliveAt: 0 });
  expect((await log.standing()).ageMs).toBeLessThan(before);
});

test.for(["INSERT ON watchglass_log", "UPDATE ON watchglass_lease"])(
  "replicas that can read PostgreSQL and have lost %s stay alone for long enough to page",
  async (privilege) => {
    const [backend, receiver, { url }] = await Promise.all([
      stopAfterTest(startBackend()),
      stopAfterTest(startReceiver()),
      emptyDatabase(),
    ]);
    const receivers = [{ name: "hook", type: "webhook", url: receiver.url }];
    const config = {
      upstreams: [upstreamAt({ url: `http://${backend.address}` }, "shop", backend.address)],
      alerts: { fireAfter: "1s", groupWait: "0s", receivers },
    };
    const both = [await replicaForTest(url, config), await replicaForTest(url, config)];
    await sql(url, `REVOKE ${privilege} FROM CURRENT_USER`);

    const areAlone = () => Promise.all(both.map(async ({ self }) => (await self()).alone));
    await expect.poll(areAlone).toEqual([true, true]);
    backend.status = 500;
    const pages = () => receiver.bodies.filter(({ kind }) => kind === "upstream_down");
    await expect.poll(pages).toHaveLength(2);
  },
);

test("a leader that loses its own copy of the history fetches it again, and leads on", async () => {
  const leader = await replicaForTest((await emptyDatabase()).url, { history: { dir: "kept" } });
  await expect.poll(() => leader.events("run.started")).toHaveLength(1);
  const before = await leader.events();
  const file = join(leader.dir, "kept", "replica", "history.db");
  rmSync(file);

  await expect.poll(() => existsSync(file)).toBe(true);
  await expect.poll(() => leader.events("run.started")).toHaveLength(2);
  await leader.leads();
  expect((await leader.events()).slice(0, before.length)).toEqual(before);
  expect(leader.logged.join()).toContain("history.db or its lock was deleted");
});
