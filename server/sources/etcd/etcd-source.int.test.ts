import { expect, onTestFinished, test, vi } from "vitest";
import { runWatch } from "@/test/run-watch";
import { etcdBehindLink } from "@/test/watch-etcd";
import { freePort } from "@/lab/free-port";
import { EtcdConnection } from "./etcd-connection";
import { EtcdSource } from "./etcd-source";

function spyOnReads() {
  const real = EtcdConnection.prototype.range;
  const spy = vi.spyOn(EtcdConnection.prototype, "range");
  onTestFinished(() => spy.mockRestore());
  return { spy, real };
}

async function putMany(etcd, count, value = "v", name = (i) => `/p/${String(i).padStart(5, "0")}`) {
  for (let start = 0; start < count; start += 50) {
    const batch = Array.from({ length: Math.min(50, count - start) }, (_, i) => start + i);
    await Promise.all(batch.map((i) => etcd.put(name(i), value)));
  }
}

test("the first list is a baseline, and later writes under the prefix arrive in order", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  await etcd.put("/p/a", "1");
  const watch = watchIt();
  await watch.until("live");
  expect(watch.state().objects).toBe(1);

  await etcd.put("/p/a", "2");
  await etcd.put("/p0", "outside");
  await etcd.client.kv.txn({
    success: ["/p/b", "/p/c"].map((key) => ({ request_put: { key: Buffer.from(key) } })),
  });
  const revision = await etcd.delete("/p/a");

  await expect
    .poll(watch.changes)
    .toEqual(["modified /p/a", "added /p/b", "added /p/c", "deleted /p/a"]);
  expect(watch.state()).toMatchObject({ revision, objects: 2, resyncs: 0, reconnects: 0 });
});

test("a long catch-up is taken in a slice at a time, with no revision cut in two", async () => {
  const { etcd, link } = await etcdBehindLink();
  const source = new EtcdSource({ endpoints: [`http://127.0.0.1:${link.port}`], prefix: "/p/" });
  const slices = [];
  let turns = 0;
  const update = (updates) => {
    slices.push({ turns, revisions: updates.map(({ item }) => item.revision) });
    setImmediate(() => turns++);
  };
  const watch = runWatch(source, { consumer: { replace() {}, update } });
  await watch.until("live");
  link.cut();
  for (let revision = 0; revision < 8; revision++) {
    const keys = Array.from({ length: 90 }, (_, i) => Buffer.from(`/p/${revision}/${i}`));
    await etcd.client.kv.txn({ success: keys.map((key) => ({ request_put: { key } })) });
  }
  link.heal();

  await expect.poll(() => watch.state().objects).toBe(720);
  expect(slices.map(({ revisions }) => revisions.length)).toEqual([270, 270, 180]);
  expect(slices.map(({ turns }) => turns)).toEqual([0, 1, 2]);
  expect(watch.state()).toMatchObject({ revision: await etcd.revision(), resyncs: 0 });
});

test("a resync summarises only the values that have changed", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  for (const key of ["same", "edited"]) await etcd.put(`/p/${key}`, "1");
  const summarise = vi.fn((_key, value) => ({ text: value.toString() }));
  const watch = watchIt({ summarise });
  await watch.until("live");
  link.cut();
  summarise.mockClear();
  await etcd.put("/p/edited", "2");
  await etcd.compact();
  link.heal();

  await expect.poll(watch.changes).toEqual(["modified /p/edited?"]);
  expect(summarise.mock.calls.map(([key]) => key)).toEqual(["/p/edited"]);
  expect(watch.objects().map(({ summary }) => summary.text)).toEqual(["2", "1"]);
});

test("a compaction past the cursor gives one resync, with the diff and the compaction point", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  for (const key of ["same", "edited", "gone", "remade"]) await etcd.put(`/p/${key}`, "1");
  const watch = watchIt();
  await watch.until("live");
  const from = watch.state().revision;

  link.cut();
  await watch.until("retrying");
  await etcd.put("/p/edited", "2");
  await etcd.delete("/p/gone");
  await etcd.delete("/p/remade");
  await etcd.put("/p/remade", "1");
  await etcd.put("/p/new", "1");
  const to = await etcd.compact();
  link.heal();
  await watch.until("live");

  expect(watch.changes()).toEqual([
    "modified /p/edited?",
    "deleted /p/remade?",
    "added /p/remade?",
    "added /p/new?",
    "deleted /p/gone?",
  ]);
  expect(watch.resyncs()).toMatchObject([
    { cause: "compacted", from, to, compactedAt: to, added: 2, modified: 1, deleted: 2 },
  ]);
  expect(watch.state()).toMatchObject({ revision: to, objects: 4, resyncs: 1, reconnects: 1 });
});

test("a delete on the compaction revision is not lost", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  await etcd.put("/p/a", "1");
  const watch = watchIt();
  await watch.until("live");

  link.cut();
  await etcd.compact(await etcd.delete("/p/a"));
  link.heal();

  await expect.poll(watch.changes).toEqual(["deleted /p/a?"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "compacted", deleted: 1 }]);
});

test("a compaction up to the cursor itself needs no resync and repeats nothing", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const watch = watchIt();
  await watch.until("live");
  await etcd.put("/p/a", "1");
  await expect.poll(watch.changes).toHaveLength(1);
  await etcd.compact();

  link.cut();
  await etcd.put("/p/b", "1");
  link.heal();

  await expect.poll(watch.changes).toEqual(["added /p/a", "added /p/b"]);
  expect(watch.resyncs()).toEqual([]);
});

test("a link that drops again and again during catch-up loses and repeats nothing", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const watch = watchIt();
  await watch.until("live");
  link.cut();
  await putMany(etcd, 2500, "x".repeat(200));

  // Enough for `created`, whose header is at the newest revision, but not for one batch.
  const before = link.accepted;
  link.cutAfter(20_000);
  await expect.poll(() => link.accepted).toBeGreaterThan(before + 1);
  expect(watch.changes()).toEqual([]);
  // Enough for one batch of 1,000 revisions, whose header is there too, but not for two.
  link.cutAfter(300_000);

  await expect.poll(() => watch.changes().length).toBe(2500);
  const revisions = watch.reporter.ofType("object.changed").map(({ revision }) => Number(revision));
  expect(revisions).toEqual(Array.from({ length: 2500 }, (_, i) => i + 2));
  expect(watch.state()).toMatchObject({ resyncs: 0 });
  expect(watch.state().reconnects).toBeGreaterThanOrEqual(3);
});

test("a link that is down is dialled once for each attempt that the watch shows", async () => {
  const { link, watchIt } = await etcdBehindLink();
  link.cut();
  const watch = watchIt({ loop: {} });

  // Three pauses outlast the 1 s after which gRPC would dial again by itself.
  await expect.poll(() => watch.errors().length).toBeGreaterThanOrEqual(4);
  await expect.poll(() => link.accepted - watch.errors().length).toBe(0);
});

test("a silent link stops being live within 10 s, recovers, and leaves no socket behind", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const watch = watchIt();
  await watch.until("live");

  const silenced = Date.now();
  link.silence();
  await etcd.put("/p/a", "1");
  await expect.poll(() => watch.errors().length).toBeGreaterThanOrEqual(2);
  expect(watch.liveAfter(silenced)).toBeLessThan(10_000);
  expect(watch.state().error).toMatch(/no answer within 4 s/);

  link.heal();
  await expect.poll(watch.changes).toEqual(["added /p/a"]);
  await expect.poll(() => link.open).toBe(1);
  await watch.stop();
  await expect.poll(() => link.open).toBe(0);
});

test("an idle prefix on a busy etcd stays live, on one connection and one read every 3 s", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const watch = watchIt();
  await watch.until("live");
  const { revision } = watch.state();
  const connections = link.accepted;
  const requests = async () => {
    const metrics = await (await fetch(`${etcd.url}/metrics`)).text();
    const started = metrics.matchAll(/^grpc_server_started_total\{grpc_method="(\w+)".* (\d+)$/gm);
    return [...started].reduce((sum, [, method, n]) => sum + (method === "Put" ? 0 : Number(n)), 0);
  };
  const [since, requestsBefore] = [Date.now(), await requests()];

  await putMany(etcd, 200, "v", (i) => `/elsewhere/${i}`);
  await expect.poll(() => watch.reporter.sightings.length).toBeGreaterThanOrEqual(6);

  const made = (await requests()) - requestsBefore;
  expect(made).toBeGreaterThan(0);
  expect(made).toBeLessThanOrEqual(Math.ceil((Date.now() - since) / 3000));
  expect(link.accepted).toBe(connections);
  expect(watch.statuses().map(({ to }) => to)).toEqual(["live"]);
  expect(watch.state()).toMatchObject({ revision, changedAt: null });
});

test("a paged list is of one revision, whatever is written between its pages", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  await putMany(etcd, 300);
  const revision = await etcd.revision();
  const { spy, real } = spyOnReads();
  let written = false;
  spy.mockImplementation(async function (request, timeout) {
    const reply = await real.call(this, request, timeout);
    if (request.limit && !written) written = Boolean(await etcd.delete("/p/00299"));
    return reply;
  });

  const watch = watchIt();
  await expect.poll(watch.changes).toEqual(["deleted /p/00299"]);
  expect(watch.reporter.ofType("watch.listed")).toMatchObject([{ revision, objects: 300 }]);
});

test("a compaction during a paged list starts the list again", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  await putMany(etcd, 300);
  const { spy, real } = spyOnReads();
  let compactedAt;
  spy.mockImplementation(async function (request, timeout) {
    const reply = await real.call(this, request, timeout);
    if (request.limit) compactedAt ??= await etcd.compact(await etcd.delete("/p/00000"));
    return reply;
  });

  const watch = watchIt();
  await watch.until("live");
  expect(watch.errors()).toEqual([expect.stringMatching(/required revision has been compacted/)]);
  expect(watch.state()).toMatchObject({ revision: compactedAt, objects: 299 });
  expect(watch.keys()).not.toContain("/p/00000");
});

test("a 50 MB prefix is listed, and as much again is caught up on", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const value = "x".repeat(250_000);
  await putMany(etcd, 200, value);
  const watch = watchIt();
  await watch.until("live");
  expect(watch.state().objects).toBe(200);

  link.cut();
  await putMany(etcd, 200, value);
  link.heal();
  await expect.poll(() => watch.changes().length).toBe(200);
  expect(watch.resyncs()).toEqual([]);
});

test("on a slow link a long catch-up is `syncing`, and ends with every change and no resync", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const watch = watchIt({ auditMs: 1000 });
  await watch.until("live");
  link.cut();
  await watch.until("retrying");
  await putMany(etcd, 30, "x".repeat(100_000), (i) => `/p/${i % 3}`);

  // Longer than the silence limit, and the liveness read waits behind it for more than its 4 s.
  link.throttle(240_000);
  await watch.until("syncing");
  await expect.poll(() => watch.changes().length).toBe(30);
  const [firstChange] = watch.reporter.ofType("object.changed");
  const since = watch
    .statuses()
    .filter(({ seq }) => seq < firstChange.seq)
    .map(({ to }) => to);
  expect(since.slice(since.lastIndexOf("retrying"))).toEqual(["retrying", "syncing", "live"]);
  expect(watch.resyncs()).toEqual([]);
});

test("a proxy in the environment is not followed", async () => {
  const { link, watchIt } = await etcdBehindLink();
  vi.stubEnv("http_proxy", `http://127.0.0.1:${await freePort()}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  await watchIt().until("live");
  expect(link.open).toBeGreaterThan(0);
});

test("keys and values that are not UTF-8 stay apart, and no value is in any event", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  const key = (...bytes) => Buffer.concat([Buffer.from("/p/"), Buffer.of(...bytes)]);
  await etcd.put(key(0xff), Buffer.of(0xc3, 0x28));
  const watch = watchIt();
  await watch.until("live");
  await etcd.put(key(0xfe), Buffer.of(0x80));
  await etcd.put("/p/\\xff", "hunter2");
  await etcd.put("/p/é", "hunter2");

  await expect.poll(watch.keys).toEqual(["/p/\\x5cxff", "/p/\\xfe", "/p/\\xff", "/p/é"]);
  expect(JSON.stringify(watch.reporter.events)).not.toContain("hunter2");
});

test("an empty prefix watches every key", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  await etcd.put("a", "1");
  const watch = watchIt({ prefix: "" });
  await watch.until("live");
  await etcd.put("/z", "1");
  await expect.poll(watch.keys).toEqual(["/z", "a"]);
});
