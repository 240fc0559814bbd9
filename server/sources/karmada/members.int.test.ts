import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { ownApiServer } from "@/test/api-servers";
import { karmadaHub, karmadaSays } from "@/test/karmada-hub";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { write } from "@/test/watch-kube";
import { createKubeApi } from "../kubernetes/create-kube-api";
import { createAuthority } from "@/lab/certificates";
import { startFaultProxy } from "@/lab/fault-proxy";
import { MemberCredentials } from "./member-credentials";

let server, hub;

// One API server plays the hub and each of its members.
beforeAll(async () => {
  server = await ownApiServer({ shutdownDelaySeconds: 60 });
});
// Waiting for the CRD needs a test to be running.
beforeEach(async () => void (hub ??= await karmadaHub(server)));
afterEach(() => hub.clear());
afterAll(() => server?.stop());

const probe = { interval: "200ms" };
const ready = { observed: "ready", ready: "True", stale: false };

async function watchHub({ kubeconfig = server.kubeconfig(), dir = undefined, ...keys } = {}) {
  const clusters = [{ name: "hub", kubeconfig, karmada: true, probe, ...keys }];
  const watchglass = await serveForTest({ clusters }, { dir });
  const all = async () => (await watchglass.state()).clusters;
  return {
    ...watchglass,
    change: (keys, rest = {}) =>
      watchglass.reload({ clusters: [{ ...clusters[0], ...keys }], ...rest }),
    names: async () => (await all()).map(({ name }) => name).sort(),
    cluster: (name) => async () => (await all()).find((each) => each.name === name),
  };
}

test("a member has its hub's labels and the listed ones of its own, as they change", async () => {
  await hub.register("edge", karmadaSays("False", "ClusterNotReady"));
  await hub.patch("edge", { metadata: { labels: { team: "pay", "cost-centre": "unlisted" } } });
  const { get, events, cluster } = await watchHub({
    labels: { env: "prod", team: "sre" },
    labelsFrom: ["team"],
  });
  const labels = async () =>
    (await get("health")).problems.find(({ subject }) => subject === "hub/edge")?.labels;
  await expect.poll(labels).toEqual({ env: "prod", team: "pay" });
  await hub.patch("edge", { metadata: { labels: { team: null } } });
  await expect.poll(labels).toEqual({ env: "prod", team: "sre" });
  expect(JSON.stringify(await events("cluster.karmada"))).not.toContain("unlisted");
  await expect.poll(cluster("hub")).toMatchObject({ version: expect.stringMatching(/^v1\.\d+/) });
});

test("members come, change and go live, and their Secrets reach no event or log", async () => {
  await hub.join("one", server);
  const { cluster, names, events, logged } = await watchHub();
  await expect.poll(cluster("hub/one")).toMatchObject({
    ...ready,
    server: server.url,
    karmada: { hub: "hub", probed: true, stale: false, ready: { status: "True" }, taints: [] },
  });

  const proxyURL = "ftp://user:hunter2@127.0.0.1";
  await hub.join("two", server, { spec: { proxyURL } });
  await expect
    .poll(cluster("hub/two"))
    .toMatchObject({ reason: expect.stringMatching(/proxyURL/) });
  await hub.patch("two", { spec: { proxyURL: null } });
  await expect.poll(cluster("hub/two")).toMatchObject(ready);

  const taints = [{ key: "cluster.karmada.io/not-ready", effect: "NoSchedule" }];
  await hub.patch("one", { spec: { taints }, status: karmadaSays("False", "ClusterNotReady") });
  await expect.poll(cluster("hub/one")).toMatchObject({
    ...ready,
    karmada: { taints, disagreement: "Karmada says not ready; the API server is ready" },
  });

  await hub.remove("one");
  await expect.poll(names).toEqual(["hub", "hub/two"]);
  const said = JSON.stringify([await events(), logged]);
  for (const secret of [server.adminToken, btoa(server.adminToken), "hunter2", "BEGIN CERT"]) {
    expect(said).not.toContain(secret);
  }
});

test("a Secret is read again after a 401", async () => {
  await hub.join("one", server, { secret: { token: "expired" } });
  const { cluster } = await watchHub();
  await expect
    .poll(cluster("hub/one"))
    .toMatchObject({ observed: "unauthorized", ready: "Unknown" });
  await hub.rotate("one", { token: server.adminToken });
  await expect.poll(cluster("hub/one")).toMatchObject(ready);
});

test("a Secret is read again from time to time, and outlasts its hub but not its deletion", async () => {
  await hub.join("one", server, { secret: { token: "first" } });
  const link = await stopAfterTest(startFaultProxy(server.port));
  const api = createKubeApi({
    kubeconfig: [server.kubeconfig({ server: `https://127.0.0.1:${link.port}` })],
  });
  onTestFinished(() => api.close());
  let failures = 0;
  const get = (path, options) =>
    api.get(path, options).catch((error) => {
      failures += 1;
      throw error;
    });
  const secret = { namespace: "karmada-cluster", name: "one" };
  const access = { endpoint: server.url, secret, insecure: false };
  const credentials = new MemberCredentials({ get }, access, () => false, {
    retryMs: 20,
    routineMs: 20,
  });
  const current = () =>
    credentials.current(AbortSignal.timeout(30_000)).then(
      ({ identity }) => identity.authorization,
      ({ message }) => message,
    );

  expect(await current()).toBe("Bearer first");
  await hub.rotate("one", { token: "second" });
  await expect.poll(current).toBe("Bearer second");
  link.cut();
  await expect.poll(async () => [await current(), failures > 1]).toEqual(["Bearer second", true]);
  link.heal();
  await hub.clear();
  await expect.poll(current).toMatch(/^Secret karmada-cluster\/one cannot be read .* HTTP 404/);
});

test("a Secret that goes missing is named, and its last copy serves through the failure threshold", async () => {
  await hub.join("one", server, { secret: { token: "first" } });
  const api = createKubeApi({ kubeconfig: [server.kubeconfig()] });
  onTestFinished(() => api.close());
  const access = { endpoint: server.url, secret: { namespace: "karmada-cluster", name: "one" } };
  const [patient, hasty] = [60_000, 200].map((outliveMs) => {
    const told = [];
    const options = { retryMs: 20, routineMs: 20, outliveMs, onMissing: (name) => told.push(name) };
    const credentials = new MemberCredentials(api, access, () => false, options);
    return () =>
      credentials.current(AbortSignal.timeout(30_000)).then(
        ({ identity }) => [identity.authorization, ...told],
        () => ["none", ...told],
      );
  });
  expect([await patient(), await hasty()]).toEqual([["Bearer first"], ["Bearer first"]]);

  await hub.clear();
  const missing = "Secret karmada-cluster/one";
  await expect.poll(hasty).toEqual(["none", missing]);
  await expect.poll(patient).toEqual(["Bearer first", missing]);
  await hub.join("one", server, { secret: { token: "second" } });
  await expect.poll(patient).toEqual(["Bearer second", missing, undefined]);
});

test("a member is trusted by its caBundle, unless it skips verification", async () => {
  await hub.join("one", server, { secret: { caBundle: (await createAuthority()).cert } });
  const { cluster } = await watchHub();
  await expect
    .poll(cluster("hub/one"))
    .toMatchObject({ ready: "Unknown", reason: expect.stringContaining("is not trusted") });
  await hub.patch("one", { spec: { insecureSkipTLSVerification: true } });
  await expect.poll(cluster("hub/one")).toMatchObject(ready);
});

test("a Pull member without credentials has Karmada's verdict, and none of ours", async () => {
  await hub.register("edge");
  await hub.join("was-push", server);
  const { cluster, events } = await watchHub();
  await expect.poll(cluster("hub/was-push")).toMatchObject(ready);
  await hub.patch("was-push", { spec: { syncMode: "Pull", secretRef: null } });

  for (const member of [cluster("hub/edge"), cluster("hub/was-push")]) {
    await expect.poll(member).toMatchObject({
      ready: "Unknown",
      reason: expect.stringMatching(/^not probed/),
      observedAt: null,
      stale: false,
      karmada: { syncMode: "Pull", probed: false, ready: { status: "True" } },
    });
    expect(await member()).not.toHaveProperty("observed");
  }
  expect((await events("cluster.observed")).map((event) => event.cluster)).not.toContain(
    "hub/edge",
  );
});

test("while the hub is down, what it said is stale and its members are still probed", async () => {
  await hub.join("one", server);
  await hub.register("edge");
  const link = await stopAfterTest(startFaultProxy(server.port));
  const kubeconfig = server.kubeconfig({ server: `https://127.0.0.1:${link.port}` });
  const { cluster } = await watchHub({ kubeconfig, watch: [{ resource: "nodes" }] });
  await expect.poll(cluster("hub/one")).toMatchObject({ ...ready, karmada: { stale: false } });
  await expect.poll(cluster("hub")).toMatchObject({ nodes: { stale: false } });

  link.cut();
  await expect.poll(cluster("hub/edge")).toMatchObject({ stale: true, karmada: { stale: true } });
  await expect.poll(cluster("hub")).toMatchObject({ nodes: { stale: true } });
  const { observedAt } = await cluster("hub/one")();
  await expect.poll(async () => (await cluster("hub/one")()).observedAt > observedAt).toBe(true);
  expect(await cluster("hub/one")()).toMatchObject({ ...ready, karmada: { stale: true } });

  link.heal();
  await expect.poll(cluster("hub/edge")).toMatchObject({ stale: false, karmada: { stale: false } });
});

test("after a reload of a hub that is down, its members are stale until they are probed again", async () => {
  await Promise.all([hub.join("one", server), hub.register("edge")]);
  const link = await stopAfterTest(startFaultProxy(server.port));
  const kubeconfig = server.kubeconfig({ server: `https://127.0.0.1:${link.port}` });
  const { cluster, change, events } = await watchHub({ kubeconfig });
  await expect.poll(cluster("hub/one")).toMatchObject(ready);
  const first = (await cluster("hub/one")()).observedAt;
  await expect.poll(async () => (await cluster("hub/one")()).observedAt > first).toBe(true);
  const { observedAt } = await cluster("hub/one")();

  link.cut();
  await change({ watch: [{ resource: "nodes" }] });
  await expect.poll(cluster("hub/one")).toMatchObject({ stale: true });
  await expect.poll(cluster("hub/edge")).toMatchObject({ stale: true });
  expect((await cluster("hub/one")()).observedAt >= observedAt).toBe(true);
  await change({ watch: [{ resource: "pods" }] });
  const marked = (await events("cluster.stale")).filter((event) => event.cluster !== "hub");
  expect(marked).toMatchObject([{ cluster: "hub/one" }]);

  link.heal();
  await expect.poll(cluster("hub/one")).toMatchObject(ready);
  await expect.poll(cluster("hub/edge")).toMatchObject({ stale: false });
});

test("probes.deny covers a member's endpoint and proxy, after DNS, and follows a reload", async () => {
  let dialled = 0;
  const listener = createServer((socket) => ((dialled += 1), socket.destroy()));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  const { port } = listener.address();
  // The endpoint behind each proxy is outside the list, and never reached.
  const apiEndpoint = `https://127.0.0.2:${port}`;
  const specs = {
    address: { apiEndpoint: `https://127.0.0.1:${port}` },
    name: { apiEndpoint: `https://localhost:${port}` },
    "proxy-address": { apiEndpoint, proxyURL: `http://127.0.0.1:${port}` },
    "proxy-name": { apiEndpoint, proxyURL: `http://localhost:${port}` },
    "socks-name": { apiEndpoint, proxyURL: `socks5://localhost:${port}` },
    "behind-proxy": { proxyURL: `http://127.0.0.2:${port}` },
  };
  const reason = "not probed: 127.0.0.1 is in probes.deny";
  const denied = { observed: "unauthorized", ready: "Unknown", reason };
  await hub.join("one", server, { spec: { apiEndpoint: `https://localhost:${server.port}` } });
  const { cluster, change } = await watchHub();
  await expect.poll(cluster("hub/one")).toMatchObject(ready);

  await change({}, { probes: { deny: ["127.0.0.0/31", "::1"] } });
  await expect.poll(cluster("hub/one")).toMatchObject(denied);
  for (const [name, spec] of Object.entries(specs)) {
    await hub.join(name, server, { spec });
    await expect.poll(cluster(`hub/${name}`)).toMatchObject(denied);
  }
  expect(dialled).toBe(0);
  expect(await cluster("hub")()).toMatchObject(ready);

  await change({});
  await expect.poll(cluster("hub/one")).toMatchObject(ready);
  await expect.poll(() => dialled).toBeGreaterThan(0);
});

test("a member that left while Watchglass was not running is removed", async () => {
  await Promise.all([hub.register("stays"), hub.register("leaves"), hub.join("one", server)]);
  const kubeconfig = server.kubeconfig();
  const first = await watchHub({ kubeconfig });
  await expect.poll(first.cluster("hub/one")).toMatchObject(ready);
  await first.stop();

  await hub.remove("leaves");
  const second = await watchHub({ kubeconfig, dir: first.dir });
  await expect.poll(second.names).toEqual(["hub", "hub/one", "hub/stays"]);
  await expect.poll(second.cluster("hub/stays")).toMatchObject({ stale: false });
  await expect.poll(second.cluster("hub/one")).toMatchObject(ready);
});

test("nodes are counted by a watch of any name, for as long as there is one", async () => {
  const status = (ready) => ({ conditions: [{ type: "Ready", status: ready }] });
  for (const name of ["a", "b"]) {
    await write(server, "POST", "/api/v1/nodes", { metadata: { name }, status: status("True") });
  }
  const watch = [
    { resource: "nodes", name: "a" },
    { id: "machines", resource: "no" },
  ];
  const first = await watchHub({ watch });
  await expect
    .poll(first.cluster("hub"))
    .toMatchObject({ nodes: { watch: "hub/machines", ready: 2, total: 2, filtered: false } });
  await write(server, "PATCH", "/api/v1/nodes/b/status", { status: status("Unknown") });
  await write(server, "DELETE", "/api/v1/nodes/a");
  await expect
    .poll(first.cluster("hub"))
    .toMatchObject({ ready: "True", nodes: { ready: 0, total: 1, notReady: ["b"] } });
  await first.stop();

  const second = await watchHub({ dir: first.dir, watch: [{ id: "machines", resource: "pods" }] });
  await expect.poll(second.cluster("hub")).toMatchObject(ready);
  expect(await second.cluster("hub")()).not.toHaveProperty("nodes");
});

// Last, since the API server does not come back from it.
test("a draining member that Karmada calls unreachable stays Ready, and the difference is told", async () => {
  await hub.join("one", server);
  const { cluster } = await watchHub();
  await expect.poll(cluster("hub/one")).toMatchObject(ready);
  void server.drain();
  await hub.patch("one", { status: karmadaSays("False", "ClusterNotReachable") });
  await expect.poll(cluster("hub/one")).toMatchObject({
    observed: "draining",
    ready: "True",
    karmada: { disagreement: "Karmada says not reachable; the API server is draining and serving" },
  });
});
