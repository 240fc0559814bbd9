import { dirname } from "node:path";
import { expect, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { createAuthority, writeKeyPair } from "@/lab/certificates";
import { startEtcd } from "@/lab/etcd";
import { ownApiServer } from "@/test/api-servers";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";

const inDays = (days) => ({ notAfter: new Date(Date.now() + days * 86_400_000) });

async function expiring({ get }) {
  const { problems } = await get("health");
  return problems
    .filter(({ kind }) => kind === "certificate_expiring")
    .map(({ tone, title }) => `${tone}: ${title}`)
    .sort();
}

async function serveWithAlerts(config) {
  const receiver = await stopAfterTest(startReceiver());
  const receivers = [
    { name: "pager", type: "webhook", url: receiver.url, kinds: ["certificate_expiring"] },
  ];
  const server = await serveForTest({
    ...config,
    alerts: { fireAfter: "0s", groupWait: "0s", receivers },
  });
  const paged = () =>
    receiver.bodies
      .flatMap(({ alerts }) => alerts)
      .map(({ name }) => name)
      .sort();
  return { ...server, paged };
}

test("an API server's and our own are named, only the nearer pages, and a renewal is quiet", async () => {
  const api = await stopAfterTest(ownApiServer());
  async function restartWith(validity) {
    await writeKeyPair(dirname(api.caFile), "server", await api.authority.issueServer(validity));
    await api.kill();
    await api.start();
  }
  await restartWith(inDays(2));
  const clientCertificate = await api.authority.issueClient({ name: "watchglass", ...inDays(10) });
  const cluster = {
    name: "prod",
    kubeconfig: api.kubeconfig({ clientCertificate }),
    probe: { interval: "100ms" },
  };
  const server = await serveWithAlerts({ clusters: [cluster] });

  const ours = "warn: Our client certificate for prod ends within 14 days";
  await expect
    .poll(() => expiring(server))
    .toEqual(["bad: The API server certificate of prod ends within 3 days", ours]);
  await expect.poll(server.paged).toEqual(["the API server certificate of prod"]);

  await restartWith(inDays(365));
  await expect.poll(() => expiring(server)).toEqual([ours]);
  expect((await server.state()).certificates.map(({ role }) => role).sort()).toEqual([
    "apiServer",
    "client",
  ]);
  expect(server.paged()).toHaveLength(1);
});

test("etcd's, ours for it, an HTTPS node's and an SSL object's are named, and sound ones are not", async () => {
  const etcd = await stopAfterTest(startEtcd({ tls: true }));
  const { authority, caFile } = etcd.tls;
  await writeKeyPair(dirname(caFile), "server", await authority.issueServer(inDays(2)));
  const ours = await writeKeyPair(
    scratchForTest(),
    "ours",
    await authority.issueClient({ name: "root", ...inDays(2) }),
  );

  const site = await createAuthority();
  const [ending, sound] = [await site.issueServer(inDays(10)), await site.issueServer()];
  const backends = [
    await stopAfterTest(startBackend({ tls: ending })),
    await stopAfterTest(startBackend({ tls: sound })),
  ];
  const checks = {
    active: {
      type: "https",
      https_verify_certificate: false,
      healthy: { interval: 1 },
      unhealthy: { interval: 1 },
    },
  };
  const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
  const ssls = {
    1: ending,
    2: sound,
    3: { ...ending, status: 0 },
    4: { cert: "$secret://vault/1/site/cert" },
  };
  await etcd.put("/apisix/upstreams/1", JSON.stringify({ nodes, checks }));
  await etcd.put("/apisix/routes/1", JSON.stringify({ upstream_id: 1 }));
  for (const [id, value] of Object.entries(ssls))
    await etcd.put(`/apisix/ssls/${id}`, JSON.stringify(value));

  const tls = { ca: caFile, cert: ours.certFile, key: ours.keyFile };
  const server = await serveWithAlerts({ etcd: [{ name: "gw", endpoints: [etcd.url], tls }] });
  const named = [
    "bad: Our client certificate for gw ends within 3 days",
    "bad: The certificate of etcd gw ends within 3 days",
    `warn: The certificate of ${backends[0].address} ends within 14 days`,
    "warn: The gateway certificate in gw/ssls/1 ends within 14 days",
  ];
  await expect.poll(() => expiring(server)).toEqual(named);
  expect((await server.get("health")).unchecked).toContainEqual(
    expect.objectContaining({ what: "The gateway certificate in gw/ssls/4" }),
  );

  await etcd.put("/apisix/ssls/1", JSON.stringify(sound));
  await etcd.delete("/apisix/upstreams/1");
  await expect.poll(() => expiring(server)).toEqual(named.slice(0, 2));
  expect(JSON.stringify([await server.events(), await server.state()])).not.toMatch(/BEGIN|vault/);
});

test("the certificates of an etcd that is given by its metrics alone are read too", async () => {
  const authority = await createAuthority();
  const tls = await authority.issueServer(inDays(2));
  const { address } = await stopAfterTest(startBackend({ tls }));
  const client = await authority.issueClient({ name: "root", ...inDays(10) });
  const { certFile: cert, keyFile: key } = await writeKeyPair(scratchForTest(), "ours", client);
  const server = await serveForTest({
    etcd: [{ name: "db", metrics: [`https://${address}`], tls: { cert, key } }],
  });
  await expect
    .poll(() => expiring(server))
    .toEqual([
      "bad: The certificate of etcd db ends within 3 days",
      "warn: Our client certificate for db ends within 14 days",
    ]);
});
