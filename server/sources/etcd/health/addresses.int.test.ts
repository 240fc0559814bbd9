import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { requireBinary } from "@/lab/binaries";
import { startEtcd } from "@/lab/etcd";
import { startEtcdCluster } from "@/lab/etcd-cluster";
import { raiseAlarm } from "@/lab/etcd-space";
import { etcdWriter } from "@/lab/etcd-writer";
import { startFaultProxy } from "@/lab/fault-proxy";
import { freePort } from "@/lab/free-port";
import { startProcess } from "@/lab/process";
import { trySources } from "@/server/cli/connect/try-sources";
import { parseConfig } from "@/server/config/parse-config";
import { stopAfterTest } from "@/test/stop-after-test";
import { watchEtcdHealth } from "@/test/watch-etcd-health";

let cluster;
beforeAll(async () => void (cluster = await startEtcdCluster()));
afterAll(() => cluster?.stop());

const raw = (name, ...endpoints) => ({ name, layout: "raw", endpoints });
const check = (...etcd) =>
  trySources(parseConfig({ etcd }, { dir: "." }), new AbortController().signal);

/** Each new connection goes to the next member, whatever its health. */
async function startRoundRobin(members) {
  let turn = 0;
  const server = createServer((client) => {
    const upstream = connect(members[turn++ % members.length].port, "127.0.0.1");
    client.pipe(upstream).pipe(client);
    for (const socket of [client, upstream]) {
      socket
        .on("error", () => undefined)
        .on("close", () => [client, upstream].map((s) => s.destroy()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

async function startGrpcProxy(members) {
  const address = `127.0.0.1:${await freePort()}`;
  const writer = etcdWriter(`http://${address}`);
  const endpoints = `--endpoints=${members.map(({ url }) => url).join(",")}`;
  const proxy = await startProcess({
    binary: requireBinary("etcd"),
    args: ["grpc-proxy", "start", endpoints, `--listen-addr=${address}`],
    isReady: () => writer.revision().then(() => true),
  }).finally(() => writer.client.close());
  onTestFinished(proxy.kill);
  return `http://${address}`;
}

test("members that no endpoint names are not checked, and two entries with one address are one etcd", async () => {
  const [a] = cluster.members;
  const seen = await watchEtcdHealth([raw("gw", a.url), raw("again", a.url)]);
  await seen.untilHealthy();
  expect(await seen.members()).toEqual({ a: "up", b: "unlisted", c: "unlisted" });
  expect((await seen.unchecked()).join()).toMatch(/etcd member b of gw.*etcd member c of gw/);
  expect((await seen.state()).etcds).toMatchObject([{ name: "gw", watches: ["gw", "again"] }]);

  const [, unasked] = await check(raw("gw", a.url));
  expect(unasked.detail).toMatch(/not checked: [bc] and [bc]/);

  await seen.reload({});
  await expect.poll(seen.state).toMatchObject({ etcds: [], etcdMembers: [] });
});

test("behind a balancer or a grpc-proxy, a member that is cut off is no lost quorum", async () => {
  const leader = await cluster.leader();
  const [cutOff, other] = cluster.members.filter((member) => member !== leader);
  const proxy = await startGrpcProxy(cluster.members);
  cluster.isolate(cutOff);
  onTestFinished(cluster.heal);
  await expect.poll(async () => (await cutOff.client.maintenance.status()).leader).toBe("0");
  const seen = await watchEtcdHealth([
    raw("balanced", await startRoundRobin([cutOff, cutOff, leader, other])),
    raw("proxied", proxy),
    raw("direct", ...cluster.members.map(({ url }) => url)),
  ]);

  // The entry that asks each member shows that there has been time to go wrong.
  await seen.problem(`etcd_member_down:direct/${cutOff.name}`);
  const ofEtcd = (await seen.ids()).filter((id) => id.startsWith("etcd_"));
  expect(ofEtcd).toEqual([`etcd_member_down:direct/${cutOff.name}`]);
  expect((await seen.state()).etcds.map(({ status }) => status)).toEqual(
    Array(3).fill("has_leader"),
  );
  expect(await seen.unchecked()).toContain("The members of etcd proxied");
  expect((await seen.events("etcd.leader")).filter(({ election }) => election)).toEqual([]);
});

test("when no endpoint answers, that is one problem, and nothing is said of members or quorum", async () => {
  const links = await Promise.all(
    cluster.members.map(({ port }) => stopAfterTest(startFaultProxy(port))),
  );
  const [a, b, c] = links.map(({ port }) => `127.0.0.1:${port}`);
  const seen = await watchEtcdHealth([raw("one", a), raw("two", b, c), raw("three", b)]);
  await seen.untilHealthy();

  for (const link of links) link.cut();
  await seen.problem("etcd_unreachable:two");
  await expect.poll(seen.unchecked).toContainEqual(expect.stringContaining("size of etcd one"));
  expect(Object.fromEntries((await seen.problems()).map((p) => [p.id, p.explainedBy]))).toEqual({
    "watch_down:one": undefined,
    "etcd_unreachable:two": undefined,
    "watch_down:two": "etcd_unreachable:two",
    "watch_down:three": "etcd_unreachable:two",
  });
  expect(new Set(Object.values(await seen.members()))).toEqual(new Set(["unknown"]));
  expect(await seen.metrics()).not.toMatch(/^watchglass_etcd_(has_leader|member_up)/m);
});

test("with auth on, a user who may only read the prefix still hears of an alarm", async () => {
  const etcd = await stopAfterTest(startEtcd({ flags: ["--bcrypt-cost=4"] }));
  const { client } = etcd;
  await client.role("root").create();
  await (await client.user("root").create("root")).addRole("root");
  await (await client.role("reader").create()).grant({ permission: "Read", key: "/p/" });
  await (await client.user("reader").create("secret")).addRole("reader");
  await raiseAlarm(etcd, "Nospace");
  await client.auth.authEnable();

  const reader = { username: "reader", password: "secret", prefix: "/p/" };
  await (await watchEtcdHealth([{ ...raw("gw", etcd.url), ...reader }])).problem("etcd_alarm:gw");
});

test("a wrong scheme, port or TLS name is told apart, with what to mend", async () => {
  const secure = await stopAfterTest(startEtcd({ tls: true }));
  const { caFile: ca, certFile: cert, keyFile: key } = secure.tls;
  const [plain] = cluster.members;
  const detailOf = async (entry) => (await check(entry))[0].detail;

  expect(await detailOf(raw("x", `http://127.0.0.1:${secure.port}`))).toMatch(/Use https:\/\//);
  expect(await detailOf(raw("x", `https://127.0.0.1:${plain.port}`))).toMatch(/Use http:\/\//);
  expect(await detailOf(raw("x", plain.metricsUrl))).toMatch(/not as etcd.*client port/);
  expect(await detailOf({ name: "x", metrics: plain.metricsUrl })).toMatch(/^read the metrics/);

  const named = (sni) => ({ ...raw("x", secure.url), tls: { ca, cert, key, sni } });
  expect(await check(named("localhost"))).toEqual([
    { subject: expect.any(String), detail: expect.stringMatching(/^listed and watched/) },
  ]);
  expect(await detailOf(named("elsewhere"))).toMatch(/elsewhere.*tls\.sni/);
});
