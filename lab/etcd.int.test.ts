import { Etcd3 } from "etcd3";
import { expect, onTestFinished, test, vi } from "vitest";
import { processesWith } from "@/test/processes";
import { stopAfterTest } from "@/test/stop-after-test";
import { startEtcd } from "./etcd";
import { startEtcdCluster } from "./etcd-cluster";
import * as ports from "./free-port";

const etcdForTest = (options?) => stopAfterTest(startEtcd(options));
const clusterId = async (etcd) => (await etcd.client.maintenance.status()).header.cluster_id;
const read = (etcd, request = {}, options?) =>
  etcd.client.kv.range({ key: Buffer.from("/a"), ...request }, options);

test("writes give their revisions, and work again straight after a restart", async () => {
  const etcd = await etcdForTest();
  expect(await etcd.put("/a", "1")).toBe("2");
  await etcd.kill();
  for (let attempt = 0; attempt < 5; attempt++) await expect(etcd.put("/a", "x")).rejects.toThrow();
  await etcd.start();
  expect(await etcd.delete("/a")).toBe("3");
  expect(await etcd.compact()).toBe("3");
  await expect(read(etcd, { revision: "2" })).rejects.toThrow("compacted");
});

test("a restore lowers the revision under the same cluster id, and a replacement has another", async () => {
  const etcd = await etcdForTest();
  const id = await clusterId(etcd);
  const kept = await etcd.put("/a", "kept");
  const snapshot = await etcd.snapshot();
  await etcd.put("/a", "lost");

  await etcd.restore(snapshot);
  expect([await etcd.revision(), await clusterId(etcd)]).toEqual([kept, id]);
  expect(await etcd.client.get("/a")).toBe("kept");

  await etcd.replace();
  expect(await etcd.revision()).toBe("1");
  expect(await clusterId(etcd)).not.toBe(id);
});

test("a frozen etcd answers nothing until it thaws", async () => {
  const etcd = await etcdForTest();
  etcd.freeze();
  // A signal takes hold a moment after it is sent.
  const states = () =>
    processesWith(`--listen-client-urls=${etcd.url}`).map(({ state }) => state[0]);
  await expect.poll(states).toContain("T");
  await expect(read(etcd, {}, { deadline: Date.now() + 300 })).rejects.toThrow("DEADLINE");
  etcd.thaw();
  expect(await etcd.revision()).toBe("1");
});

test("with TLS, a client without a certificate is refused", async () => {
  const etcd = await etcdForTest({ tls: true });
  expect(await etcd.put("/a", "1")).toBe("2");
  const stranger = new Etcd3({
    hosts: etcd.url,
    credentials: { rootCertificate: Buffer.from(etcd.tls.authority.cert) },
    grpcOptions: { "grpc.ssl_target_name_override": "localhost" },
  });
  onTestFinished(() => stranger.close());
  await expect(stranger.get("/a").string()).rejects.toThrow();
});

test("it restarts with auth enabled", async () => {
  const etcd = await etcdForTest();
  await (await etcd.client.user("root").create("secret")).addRole("root");
  await etcd.client.auth.authEnable();
  await etcd.kill();
  await etcd.start();
  await expect(etcd.revision()).rejects.toThrow("user name is empty");
});

test("a failed start reports the end of the log", async () => {
  await expect(startEtcd({ flags: ["--election-timeout=1"] })).rejects.toThrow(
    /etcd exited while starting[^]*should be at least/,
  );
});

test("an isolated leader loses its quorum, hears nothing, and catches up after a heal", async () => {
  const cluster = await stopAfterTest(startEtcdCluster());
  const first = await cluster.leader();
  await first.put("/a", "before");

  cluster.isolate(first);
  const second = await cluster.leader();
  expect(second).not.toBe(first);
  await second.put("/a", "after");
  await expect.poll(async () => (await first.client.maintenance.status()).leader).toBe("0");
  const local = async () => String((await read(first, { serializable: true })).kvs[0].value);
  expect(await local()).toBe("before");

  cluster.heal();
  await expect.poll(local).toBe("after");
});

test("a port that is taken between its choice and the start is chosen again", async () => {
  const { port } = await stopAfterTest(startEtcd());
  const peerPort = await ports.freePort();
  const choose = vi.spyOn(ports, "freePort");
  choose.mockResolvedValueOnce(peerPort).mockResolvedValueOnce(port);
  onTestFinished(() => choose.mockRestore());

  const etcd = await etcdForTest();
  // Each try takes a peer, a client and a metrics port.
  expect(choose).toHaveBeenCalledTimes(6);
  expect(etcd.port).not.toBe(port);
});

test("the user's ETCD_ variables do not reach it", async () => {
  vi.stubEnv("ETCD_NAME", "mine");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await (await etcdForTest()).revision()).toBe("1");
});
