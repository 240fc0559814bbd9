import { expect, test } from "vitest";
import { startEtcd } from "@/lab/etcd";
import { briefPauses } from "@/test/run-watch";
import { stopAfterTest } from "@/test/stop-after-test";
import { etcdBehindLink } from "@/test/watch-etcd";

test("a restore to a lower revision is one `rewound` resync, and the watch goes on from there", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  const to = await etcd.put("/p/a", "1");
  const snapshot = await etcd.snapshot();
  const watch = watchIt();
  await watch.until("live");
  await etcd.put("/p/a", "2");
  const from = await etcd.put("/p/b", "1");
  await expect.poll(watch.changes).toHaveLength(2);

  await etcd.restore(snapshot);
  await expect.poll(watch.resyncs).toHaveLength(1);
  await etcd.put("/p/c", "1");

  await expect
    .poll(() => watch.changes().slice(2))
    .toEqual(["modified /p/a?", "deleted /p/b?", "added /p/c"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "rewound", from, to }]);
});

test("another cluster id is `rewound`, even at a higher revision and with the same revisions", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  const other = await stopAfterTest(startEtcd());
  await etcd.put("/p/a", "ours");
  await other.put("/p/a", "theirs");
  await other.put("/p/b", "theirs");
  const watch = watchIt();
  await watch.until("live");

  link.retarget(other.port);
  link.cut();
  link.heal();
  await expect.poll(watch.resyncs).toHaveLength(1);
  await other.put("/p/c", "theirs");

  await expect.poll(watch.changes).toEqual(["modified /p/a?", "added /p/b?", "added /p/c"]);
  expect(watch.resyncs()).toMatchObject([
    { cause: "rewound", detail: expect.stringMatching(/cluster id/) },
  ]);
});

test("a restore that has overtaken the cursor is found by the audit that follows an outage", async () => {
  const { etcd, link, watchIt } = await etcdBehindLink();
  await etcd.put("/p/kept", "1");
  const snapshot = await etcd.snapshot();
  await etcd.put("/p/undone", "1");
  const watch = watchIt({
    auditMs: 3_600_000,
    timing: { auditAfterOutageMs: 1000 },
    loop: { ...briefPauses, auditTiming: { secondLookMs: 1000 } },
  });
  await watch.until("live");

  link.cut();
  await etcd.restore(snapshot);
  await etcd.put("/p/unseen", "1");
  await etcd.put("/p/later", "1");
  link.heal();

  await expect.poll(watch.resyncs).toMatchObject([{ cause: "drift", added: 1, deleted: 1 }]);
  expect(watch.changes()).toEqual(["added /p/later", "added /p/unseen?", "deleted /p/undone?"]);
  expect(watch.keys()).toEqual(["/p/kept", "/p/later", "/p/unseen"]);
});

test("audits beside a steady stream of writes find nothing", async () => {
  const { etcd, watchIt } = await etcdBehindLink();
  const watch = watchIt({ auditMs: 1 });
  await watch.until("live");

  const audits = () => watch.reporter.ofType("watch.audited");
  for (let i = 0; audits().length < 8 && i < 100_000; i++) {
    await (i % 3 === 0 ? etcd.delete(`/p/${i % 7}`) : etcd.put(`/p/${i % 7}`, String(i)));
  }
  expect(audits().map(({ error }) => error)).toEqual(Array(8).fill(undefined));
  expect(watch.errors()).toEqual([]);
});
