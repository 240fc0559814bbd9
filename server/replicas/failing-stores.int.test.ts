import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startBackend } from "@/lab/backend";
import { sql } from "@/lab/postgres";
import { upstreamAt } from "@/test/release/built-server";
import { emptyDatabase, replicaForTest } from "@/test/replicas";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";
import { Database } from "../store/postgres/database";
import { migrateSchema } from "../store/postgres/schema";
import { LEASE_MS, SharedLog } from "../store/postgres/shared-log";
import { Rehearsals } from "./log-writer";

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
  "replicas that can read PostgreSQL and have lost %s stay alone, page once, and come back with it",
  async (privilege) => {
    const [backend, receiver, { url }] = await Promise.all([
      stopAfterTest(startBackend()),
      stopAfterTest(startReceiver()),
      emptyDatabase(),
    ]);
    const receivers = [{ name: "hook", type: "webhook", url: receiver.url }];
    const config = {
      upstreams: [upstreamAt({ url: `http://${backend.address}` }, "shop", backend.address)],
      alerts: { fireAfter: "5s", groupWait: "0s", receivers },
    };
    const both = [await replicaForTest(url, config), await replicaForTest(url, config)];
    await sql(url, `REVOKE ${privilege} FROM CURRENT_USER`);

    const areAlone = () => Promise.all(both.map(async ({ self }) => (await self()).alone));
    await expect.poll(areAlone).toEqual([true, true]);
    const runs = () => Promise.all(both.map(async ({ state }) => (await state()).run.id));
    const alone = await runs();
    // `fireAfter` is longer than two tries of the database.
    backend.status = 500;
    const pages = () => receiver.bodies.filter(({ kind }) => kind === "upstream_down");
    await expect.poll(pages).toHaveLength(2);
    expect(await runs()).toEqual(alone);

    await sql(url, `GRANT ${privilege} TO CURRENT_USER`);
    await expect.poll(areAlone).toEqual([undefined, undefined]);
    expect(await sql(url, "SELECT FROM watchglass_log WHERE position < 0")).toEqual([]);
    expect(pages()).toHaveLength(2);
  },
);

test("a rehearsal that passes where appends then fail is not soon repeated", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const rehearsals = new Rehearsals({ rehearseAppend: () => Promise.resolve() });
  rehearsals.noteUnwritable();
  expect(await rehearsals.pass()).toBe(true);
  rehearsals.noteUnwritable();
  vi.advanceTimersByTime(119_000);
  expect(await rehearsals.pass()).toBe(false);
  vi.advanceTimersByTime(2000);
  expect(await rehearsals.pass()).toBe(true);
});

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
