import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { sharedApiServer } from "@/test/api-servers";
import { ask } from "@/test/ask";
import { debianProgram } from "@/test/debian-program";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "@/lab/backend";
import { startFaultProxy } from "@/lab/fault-proxy";
import { freePort, onFreePorts } from "@/lab/free-port";
import { startProcess } from "@/lab/process";

const QUICK = { fireAfter: 0, resolveAfter: 0, groupWait: 0 };

function upstreamOf(backends) {
  const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
  const pace = { healthy: { interval: 0.2 }, unhealthy: { interval: 0.2, http_failures: 1 } };
  return { id: "pay", nodes, checks: { active: { timeout: 10, ...pace } } };
}

/** A real Alertmanager, which groups by name and tells `receiver`. */
async function startAlertmanager(receiver) {
  const binary = await debianProgram("alertmanager");
  const dir = scratchForTest();
  const route = { receiver: "r", group_by: ["alertname"], group_wait: "0s", group_interval: "1s" };
  const receivers = [{ name: "r", webhook_configs: [{ url: receiver.url, send_resolved: true }] }];
  writeFileSync(join(dir, "config.yml"), stringify({ route, receivers }));
  return onFreePorts(async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const started = await startProcess({
      binary,
      args: [
        `--config.file=${join(dir, "config.yml")}`,
        `--storage.path=${dir}`,
        `--web.listen-address=${address}`,
        "--cluster.listen-address=",
      ],
      isReady: async () => (await fetch(`http://${address}/-/ready`)).ok,
    });
    onTestFinished(() => started.kill());
    return `http://${address}`;
  });
}

test("a real Alertmanager groups and resolves our alerts, and misses our heartbeat", async () => {
  const pager = await stopAfterTest(startReceiver());
  const url = await startAlertmanager(pager);
  const backends = await Promise.all(
    [500, 500, 200].map((status) => stopAfterTest(startBackend({ status }))),
  );
  const server = await serveForTest({
    server: { publicUrl: "https://ops.example.com" },
    upstreams: [upstreamOf(backends)],
    alerts: {
      ...QUICK,
      receivers: [{ name: "am", type: "alertmanager", url, labels: { team: "sre" } }],
      heartbeat: { interval: "1s" },
    },
  });
  const last = (name) =>
    pager.bodies.findLast(({ groupLabels }) => groupLabels.alertname === `Watchglass${name}`);

  await expect.poll(() => last("NodeDown")?.alerts).toHaveLength(2);
  expect(last("NodeDown")).toMatchObject({
    status: "firing",
    commonLabels: { kind: "node_down", severity: "warning", team: "sre" },
  });
  expect(last("NodeDown").alerts[0].generatorURL).toContain("https://ops.example.com/timeline?at=");
  await expect.poll(() => last("Heartbeat")?.status).toBe("firing");

  for (const backend of backends) backend.status = 200;
  await expect.poll(() => last("NodeDown").status).toBe("resolved");
  expect(last("NodeDown").commonAnnotations.resolution).toBe("recovered");

  await server.stop();
  await expect.poll(() => last("Heartbeat").status).toBe("resolved");
});

test("a real Alertmanager is left with no old copy: the last release's, a relabelled or a removed one", async () => {
  const url = await startAlertmanager(await stopAfterTest(startReceiver()));
  const backend = await stopAfterTest(startBackend({ status: 500 }));
  const firing = async () =>
    (await (await fetch(`${url}/api/v2/alerts`)).json()).map(({ labels }) => labels);
  const configWith = (name, site) => ({
    upstreams: [{ ...upstreamOf([backend]), labels: { team: "pay" } }],
    alerts: {
      ...QUICK,
      receivers: name
        ? [{ name, type: "alertmanager", url, labels: { site }, kinds: ["upstream_down"] }]
        : [],
    },
  });

  // As fdc3383 posted it, and wrote it down.
  const about = { kind: "upstream_down", subject: "static/pay" };
  const since = new Date(Date.now() - 60_000).toISOString();
  const old = { severity: "critical", site: "eu", alertname: "WatchglassUpstreamDown", ...about };
  const endsAt = new Date(Date.now() + 86_400_000).toISOString();
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify([{ labels: old, startsAt: since, endsAt }]);
  await fetch(`${url}/api/v2/alerts`, { method: "POST", headers, body });
  expect(await firing()).toEqual([old]);
  const alert = { ...about, name: "static/pay", reason: "HTTP 500", since, firedAt: since };
  const items = [{ alert, owed: [], owedSince: 0, heard: ["am"], silenced: false }];
  const dir = scratchForTest();
  mkdirSync(join(dir, "data"));
  writeFileSync(join(dir, "data/alerts.json"), JSON.stringify({ version: 1, items }));

  const server = await serveForTest(configWith("am", "eu"), { dir });
  const labelled = { ...old, team: "pay", source: "static", upstream: "static/pay" };
  await expect.poll(firing).toEqual([labelled]);
  await server.reload(configWith("pager", "us"));
  await expect.poll(firing).toEqual([{ ...labelled, site: "us" }]);

  // It takes a repeated resolution, and a test, as it takes any other.
  backend.status = 200;
  await expect.poll(firing).toEqual([]);
  await server.reload(configWith("pager", "ap"));
  await expect.poll(async () => (await server.get("alerts")).receivers[0].queued).toBe(0);
  backend.status = 500;
  await expect.poll(firing).toEqual([{ ...labelled, site: "ap" }]);
  await ask(server, "POST /api/v1/receivers/pager/test");
  expect((await server.get("alerts")).receivers[0].failed).toBe(0);

  await server.stop();
  await serveForTest(configWith(), { dir });
  await expect.poll(firing).toMatchObject([{ alertname: "WatchglassTest", site: "ap" }]);
});

test("silences and what was told survive a restart, and a receiver's secrets stay secret", async () => {
  const receiver = await stopAfterTest(startReceiver());
  const backend = await stopAfterTest(startBackend({ status: 500 }));
  const secrets = { url: `${receiver.url}/s3cret`, headers: { Authorization: "Bearer s3cret" } };
  const receivers = [{ name: "hook", type: "webhook", ...secrets }];
  const config = { upstreams: [upstreamOf([backend])], alerts: { ...QUICK, receivers } };
  const post = (server, path, body) => ask(server, `POST /api/v1/${path}`, { body });
  const titles = () => receiver.bodies.map(({ title }) => title);

  const first = await serveForTest();
  const draft = { kind: "node_down", duration: "1h", reason: "rebuild", author: "on call" };
  for (const [wrong, detail] of [
    [{ duration: undefined }, "duration must be a duration"],
    [{ duration: "31d" }, "to 30d"],
    [{ kind: undefined }, "kind or subject is required"],
    [{ subjet: "a" }, "subjet"],
    [{ reason: " " }, "reason must be text"],
    [{ author: undefined }, "author must be text"],
  ]) {
    const { status, body } = await post(first, "silences", { ...draft, ...wrong });
    expect([status, body.detail]).toEqual([400, expect.stringContaining(detail)]);
  }
  const { body: silence } = await post(first, "silences", draft);

  receiver.answer.status = 503;
  await first.reload(config);
  const hook = async () => (await first.get("alerts")).receivers[0];
  await expect.poll(async () => (await hook()).failure?.error).toBe("it answered HTTP 503");
  const shown = JSON.stringify([await first.get("alerts"), await first.events(), first.logged]);
  expect(shown).toContain("alerts cannot be delivered");
  expect(shown).not.toContain("s3cret");
  receiver.answer.status = 200;
  await expect.poll(titles).toEqual(["Firing: No healthy node (1)"]);
  expect(receiver.requests[0].headers.authorization).toBe("Bearer s3cret");
  await first.stop();

  const again = await serveForTest(config, { dir: first.dir });
  expect((await again.get("alerts")).counts).toEqual({ firing: 1, pending: 0, silenced: 1 });
  const end = () => post(again, `silences/${silence.id}/end`, { author: "next shift" });
  expect((await end()).body).toMatchObject({ author: "on call", ended: { by: "next shift" } });
  expect((await end()).status).toBe(409);
  // The receiver was told of the upstream before the restart, so its only node is no news.
  await expect.poll(async () => (await again.get("alerts")).heldBack).toBe(1);
  expect(titles()).toEqual(["Firing: No healthy node (1)"]);
});

test("a real API server that is cut off is one page, and one resolution", async () => {
  const api = await sharedApiServer();
  const link = await stopAfterTest(startFaultProxy(api.port));
  const receiver = await stopAfterTest(startReceiver());
  const server = await serveForTest({
    clusters: [
      {
        name: "prod",
        kubeconfig: api.kubeconfig({ server: `https://127.0.0.1:${link.port}` }),
        probe: { interval: "200ms", failureThreshold: "3s", successThreshold: 0 },
        watch: ["configmaps", "services"].map((resource) => ({ resource, namespace: "default" })),
      },
    ],
    alerts: {
      ...{ ...QUICK, fireAfter: "1s" },
      receivers: [{ name: "hook", type: "webhook", url: receiver.url }],
    },
  });
  await expect
    .poll(server.state)
    .toMatchObject({ clusters: [{ ready: "True" }], watches: Array(2).fill({ status: "live" }) });

  link.cut();
  await expect.poll(() => receiver.bodies).toMatchObject([{ kind: "cluster_not_ready" }]);
  expect(receiver.bodies[0].alerts[0].explains).toContain("2 watches are retrying");
  expect(await server.get("alerts")).toMatchObject({ counts: { firing: 3 }, heldBack: 2 });

  link.heal();
  await expect
    .poll(() => server.get("alerts"), { timeout: 30_000 })
    .toMatchObject({ alerts: [], receivers: [{ queued: 0 }] });
  expect(receiver.bodies.map(({ title }) => title)).toEqual([
    "Firing: Cluster not Ready (1)",
    "Resolved: Cluster not Ready (1 recovered)",
  ]);
});

test.each([
  [undefined, true],
  ["https://ops.example.com", false],
])("on every address, with the publicUrl %s, dead links are warned of: %s", async (url, warns) => {
  const { logged } = await serveForTest({
    server: { host: "0.0.0.0", publicUrl: url },
    auth: { mode: "token", token: randomUUID() },
    alerts: { receivers: [{ name: "hook", type: "webhook", url: "http://127.0.0.1:1" }] },
  });
  expect(logged.join().includes("set server.publicUrl")).toBe(warns);
});
