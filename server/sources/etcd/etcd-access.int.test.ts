import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { dirname, join } from "node:path";
import { Etcd3, Range } from "etcd3";
import { expect, onTestFinished, test } from "vitest";
import { startEtcd } from "@/lab/etcd";
import { runWatch } from "@/test/run-watch";
import { stopAfterTest } from "@/test/stop-after-test";
import { etcdBehindLink } from "@/test/watch-etcd";
import { EtcdSource } from "./etcd-source";

const reader = { username: "reader", password: "open-sesame" };
const readPrefix = { permission: "Read", range: Range.prefix("/p/") };

/** `reader` may read `/p/` and nothing else. */
async function etcdWithAuth(flags = []) {
  const lab = await etcdBehindLink({ flags: ["--bcrypt-cost=4", ...flags] });
  const { client, url } = lab.etcd;
  await client.role("root").create();
  await (await client.user("root").create("root")).addRole("root");
  await (await client.role("watcher").create()).grant(readPrefix);
  await (await client.user(reader.username).create(reader.password)).addRole("watcher");
  await client.auth.authEnable();

  const root = new Etcd3({ hosts: url, auth: { username: "root", password: "root" } });
  onTestFinished(() => root.close());
  return { ...lab, root };
}

test("an expired token is renewed without the watch ever leaving live", async () => {
  const { etcd, root, watchIt } = await etcdWithAuth(["--auth-token-ttl=1"]);
  const signIns = async () => {
    const metrics = await (await fetch(`${etcd.url}/metrics`)).text();
    return Number(
      /^grpc_server_started_total\{grpc_method="Authenticate".* (\d+)$/m.exec(metrics)[1],
    );
  };
  const watch = watchIt(reader);
  await watch.until("live");

  const before = await signIns();
  await expect.poll(signIns).toBeGreaterThanOrEqual(before + 2);
  await root.put("/p/a").value("1");
  await expect.poll(watch.changes).toEqual(["added /p/a"]);
  expect(watch.errors()).toEqual([]);
});

test("a wrong or missing password fails the watch in etcd's words, without the password", async () => {
  const { watchIt } = await etcdWithAuth();
  const wrong = watchIt({ ...reader, password: "hunter2" });
  const missing = watchIt();
  await Promise.all([wrong.until("failed"), missing.until("failed")]);

  expect(wrong.state().error).toMatch(/^127.0.0.1:\d+: etcdserver: authentication failed/);
  expect(missing.state().error).toMatch(/etcdserver: user name is empty/);
  expect(JSON.stringify(wrong.reporter.events)).not.toContain("hunter2");
});

test("a revoked permission fails the watch, and it resumes with nothing lost when granted again", async () => {
  const { root, watchIt } = await etcdWithAuth();
  const watch = watchIt(reader);
  await watch.until("live");

  await root.role("watcher").revoke(readPrefix);
  await watch.until("failed");
  expect(watch.state().error).toMatch(/etcdserver: permission denied/);
  await root.put("/p/a").value("1");
  await root.role("watcher").grant(readPrefix);

  await expect.poll(watch.changes).toEqual(["added /p/a"]);
  expect(watch.state()).toMatchObject({ status: "live", resyncs: 0 });
});

test("a password for an etcd that asks for none does no harm", async () => {
  const { watchIt } = await etcdBehindLink();
  await watchIt(reader).until("live");
});

test("TLS works with a client certificate, and fails by name without trust", async () => {
  const etcd = await stopAfterTest(startEtcd({ tls: true }));
  const { caFile: ca, certFile: cert, keyFile: key } = etcd.tls;
  const watchWith = (tls) =>
    runWatch(new EtcdSource({ endpoints: [etcd.url], prefix: "/p/", tls }));
  const trusting = watchWith({ ca, cert, key });
  const pinning = watchWith({ ca: join(dirname(ca), "server.crt"), cert, key });
  const untrusting = watchWith({ cert, key });
  const anonymous = watchWith({ ca });

  await Promise.all([trusting.until("live"), pinning.until("live")]);
  await etcd.put("/p/a", "1");
  await expect.poll(trusting.changes).toEqual(["added /p/a"]);
  await Promise.all([untrusting.until("failed"), anonymous.until("failed")]);
  expect(untrusting.state().error).toMatch(/certificate/);
  expect(anonymous.state().error).toMatch(/certificate/);
});

test("a trusted certificate for another name is refused", async () => {
  const { tls } = await stopAfterTest(startEtcd({ tls: true }));
  const identity = await tls.authority.issueServer({ names: ["etcd"] });
  const stranger = createSecureServer(identity).listen(0, "127.0.0.1");
  onTestFinished(() => void stranger.close());
  await once(stranger, "listening");
  const endpoints = [`https://127.0.0.1:${stranger.address().port}`];

  const watch = runWatch(new EtcdSource({ endpoints, prefix: "/p/", tls: { ca: tls.caFile } }));
  await watch.until("failed");
  expect(watch.state().error).toMatch(/does not match certificate's altnames/);
});
