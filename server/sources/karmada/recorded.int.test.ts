import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { startFaultProxy } from "@/lab/fault-proxy";
import { freePort } from "@/lab/free-port";
import { ownApiServer } from "@/test/api-servers";
import { watchControlPlane } from "@/test/control-plane";
import { karmadaHub } from "@/test/karmada-hub";
import { write } from "@/test/watch-kube";

const recorded = (name) => JSON.parse(readFileSync(`test/data/karmada/${name}.json`, "utf8"));
const leasesIn = (namespace) => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
const secrets = "/api/v1/namespaces/karmada-cluster/secrets";
const [MANAGER, AGENT] = ["prod/karmada-controller-manager", "prod/pull1/karmada-agent"];

let server, hub;

beforeAll(async () => {
  server = await ownApiServer();
  await write(server, "POST", "/api/v1/namespaces", { metadata: { name: "karmada-system" } });
});
beforeEach(async () => void (hub ??= await karmadaHub(server)));
afterEach(async () => {
  await hub.clear();
  for (const namespace of ["karmada-system", "karmada-cluster"]) {
    await write(server, "DELETE", leasesIn(namespace));
  }
});
afterAll(() => server?.stop());

/** A recorded member, at an address of ours. */
async function join(name, file, apiEndpoint) {
  const { spec, status } = recorded(file);
  await hub.join(name, server, {
    spec: { ...spec, apiEndpoint, secretRef: { namespace: "karmada-cluster", name } },
    status,
  });
}
const behindFirewall = async () => `https://127.0.0.1:${await freePort()}`;

/** Writes recorded Leases with a short duration. Gives the set of those that are kept renewed. */
async function holdLeases(file, ...renewed) {
  const held = new Set(renewed);
  const { items } = recorded(file);
  for (const {
    metadata: { name, namespace },
    spec,
  } of items) {
    const lease = { metadata: { name }, spec: { ...spec, leaseDurationSeconds: 3 } };
    await write(server, "POST", leasesIn(namespace), lease);
  }
  const timer = setInterval(() => {
    const spec = { renewTime: new Date().toISOString().replace("Z", "000Z") };
    for (const {
      metadata: { name, namespace },
    } of items) {
      if (held.has(name))
        server.request("PATCH", `${leasesIn(namespace)}/${name}`, { spec }).catch(() => undefined);
    }
  }, 400);
  onTestFinished(() => clearInterval(timer));
  return held;
}

const watchHub = (probe = {}, options = {}) =>
  watchControlPlane(
    { kubeconfig: server.kubeconfig(), karmada: true, probe: { failureThreshold: 0, ...probe } },
    options,
  );

test("a Pull member behind a firewall pages nobody until its agent's Lease lapses", async () => {
  await join("pull1", "cluster-pull-ready", await behindFirewall());
  const held = await holdLeases("leases-all-running", "pull1", "karmada-controller-manager");
  const { cluster, problems, health, paged } = await watchHub();
  await expect
    .poll(cluster("prod/pull1"))
    .toMatchObject({ observed: "unreachable", ready: "Unknown", karmada: { stale: false } });
  await expect.poll(problems).toEqual({});
  expect((await health()).unchecked).toContainEqual(
    expect.objectContaining({
      what: "Cluster prod/pull1",
      why: expect.stringContaining("never reached"),
    }),
  );

  held.delete("pull1");
  await expect.poll(paged).toEqual([`controller_down:${AGENT}`]);
  await hub.patch("pull1", { status: recorded("cluster-pull-agent-gone").status });
  await expect
    .poll(problems)
    .toMatchObject({ "cluster_not_ready:prod/pull1": `controller_down:${AGENT}` });
  expect(paged()).toEqual([`controller_down:${AGENT}`]);

  held.add("pull1");
  await hub.patch("pull1", { status: recorded("cluster-pull-ready").status });
  await expect.poll(problems).toEqual({});
});

test("a Pull member that we have reached pages when we no longer do, even after a restart", async () => {
  const link = await startFaultProxy(server.port);
  onTestFinished(() => link.stop());
  await join("pull1", "cluster-pull-ready", `https://127.0.0.1:${link.port}`);
  const first = await watchHub();
  await expect.poll(first.cluster("prod/pull1")).toMatchObject({ ready: "True" });
  await first.stop();

  link.cut();
  const second = await watchHub({}, { dir: first.dir });
  await expect.poll(second.paged).toEqual(["cluster_not_ready:prod/pull1"]);
});

test("with Karmada's controller manager stopped, its verdicts are stale from the start", async () => {
  await hub.register("pull1", recorded("cluster-pull-ready").status);
  await join("push1", "cluster-push-ready", server.url);
  const held = await holdLeases("leases-controller-manager-stopped");
  const { cluster, problems, paged } = await watchHub();
  const frozen = { stale: true, frozen: true, ready: { status: "True" } };
  await expect.poll(cluster("prod/pull1")).toMatchObject({ stale: true, karmada: frozen });
  await expect.poll(problems).toMatchObject({
    [`controller_down:${MANAGER}`]: null,
    "cluster_stale:prod/pull1": `controller_down:${MANAGER}`,
  });
  await expect.poll(paged).toContain(`controller_down:${MANAGER}`);
  expect(await cluster("prod/push1")()).toMatchObject({
    ready: "True",
    stale: false,
    karmada: frozen,
  });

  // A Pull member's agent writes its verdict itself.
  held.add("pull1");
  await expect.poll(cluster("prod/pull1")).toMatchObject({ stale: false });
  expect(await cluster("prod/push1")()).toMatchObject({ karmada: frozen });
  held.add("karmada-controller-manager");
  await expect.poll(cluster("prod/push1")).toMatchObject({ karmada: { stale: false } });
});

test("a Secret that is missing at the start is named as the cause", async () => {
  await join("push1", "cluster-push-ready", server.url);
  await write(server, "DELETE", `${secrets}/push1`);
  const { problems } = await watchHub();
  const missing = "karmada_secret_missing:prod/push1";
  await expect
    .poll(problems)
    .toEqual({ [missing]: null, "cluster_unauthorized:prod/push1": missing });
  const stringData = { token: server.adminToken, caBundle: server.authority.cert };
  await write(server, "POST", secrets, { metadata: { name: "push1" }, stringData });
  await expect.poll(problems).toEqual({});
});
