import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasControllers } from "@/lab/binaries";
import { startControllerManager } from "@/lab/controllers";
import { freePort } from "@/lab/free-port";
import { ownApiServer } from "@/test/api-servers";
import { crashLoop, is } from "@/test/kube-objects";
import { serveForTest } from "@/test/serve-for-test";
import { write } from "@/test/watch-kube";

let api;
beforeAll(async () => {
  api = await ownApiServer();
});
afterAll(() => api.stop());

const ALL_TIME = "from=2020-01-01T00:00:00Z&to=2099-01-01T00:00:00Z";
const WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const read = async (path) => (await api.request("GET", path)).body;
const template = (app, spec = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: "app", image: "app:1" }], ...spec },
});

/** Makes something that has no namespace, until the test ends. */
async function make(path, object) {
  await write(api, "POST", path, object);
  onTestFinished(() => api.request("DELETE", `${path}/${object.metadata.name}`));
}

/** Watchglass on a new namespace. No kubelet runs, so `kubelet` reports on pods in its place. */
async function watching(namespace, resources, { page = undefined, ...more } = {}) {
  await write(api, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const watch = resources.map((resource) => ({ resource, namespace, page }));
  const server = await serveForTest({
    clusters: [{ name: "eu", kubeconfig: api.kubeconfig(), watch, ...more }],
    alerts: { fireAfter: "0s", resolveAfter: "0s" },
  });
  const statuses = async () => {
    const { watches, clusters } = await server.state();
    const all = [...watches, ...Object.values(clusters[0]?.builtIns ?? {})];
    return [...new Set(all.map(({ status }) => status))];
  };
  await expect.poll(statuses).toEqual(["live"]);

  const isOurs = ({ kind }) => /^(object|kube_node|webhook)_/.test(kind);
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  const jobs = `/apis/batch/v1/namespaces/${namespace}/jobs`;
  return {
    ...server,
    ...{ pods, deployments, jobs },
    problems: async () => (await server.get("health")).problems.filter(isOurs),
    firing: async () =>
      (await server.get("alerts")).alerts
        .filter((alert) => isOurs(alert) && alert.firedAt && !alert.ended)
        .map(({ kind, subject }) => `${kind} ${subject}`),
    raised: () => server.events("object.unhealthy", "webhook.failing"),
    metrics: async () => (await fetch(`${server.url}/metrics`)).text(),
    deploy: (name, spec = {}) =>
      write(api, "POST", deployments, {
        metadata: { name },
        spec: {
          replicas: 3,
          selector: { matchLabels: { app: name } },
          template: template(name),
          ...spec,
        },
      }),
    runJob: (name, backoffLimit) =>
      write(api, "POST", jobs, {
        metadata: { name },
        spec: { backoffLimit, template: template(name, { restartPolicy: "Never" }) },
      }),
    /** Gives each Pending pod a status, and says how many there were. */
    async kubelet(status = { phase: "Running", conditions: [is("Ready=True")] }) {
      const { items } = await read(`${pods}?fieldSelector=status.phase=Pending`);
      for (const { metadata } of items) {
        await api.request("PATCH", `${pods}/${metadata.name}/status`, { status });
      }
      return items.length;
    },
  };
}

test("a cluster node is named when it is not ready or under pressure, and not as it joins and leaves", async () => {
  const eu = await watching("nodes", ["nodes"]);
  const report = (name, ...conditions) =>
    write(api, "PATCH", `/api/v1/nodes/${name}/status`, {
      status: { conditions: conditions.map((text) => is(text)) },
    });
  const counts = async () => (await eu.state()).clusters[0].nodes;
  for (const name of ["a", "b", "c"]) await make("/api/v1/nodes", { metadata: { name } });
  await expect.poll(counts).toMatchObject({ ready: 0, total: 3 });
  for (const name of ["a", "b", "c"]) await report(name, "Ready=True");
  await write(api, "PATCH", "/api/v1/nodes/c", { spec: { unschedulable: true } });
  await report("c", "Ready=Unknown/NodeStatusUnknown");
  await expect.poll(counts).toMatchObject({ ready: 2, total: 3, notReady: ["c"] });
  expect(await eu.problems()).toEqual([]);
  await write(api, "DELETE", "/api/v1/nodes/c");
  await expect.poll(counts).toMatchObject({ ready: 2, total: 2 });
  expect(await eu.raised()).toEqual([]);

  await report("a", "Ready=Unknown/NodeStatusUnknown");
  await report("b", "Ready=True", "DiskPressure=True/KubeletHasDiskPressure");
  await expect
    .poll(eu.problems)
    .toMatchObject([
      { title: "Cluster node a of eu is not ready", detail: "NodeStatusUnknown" },
      { title: "Cluster node b of eu is under disk pressure" },
    ]);
  await expect
    .poll(eu.firing)
    .toEqual(
      expect.arrayContaining(["kube_node_not_ready eu/Node/a", "kube_node_pressure eu/Node/b"]),
    );
  expect(await eu.metrics()).toContain('problem{kind="kube_node_not_ready",subject="eu/Node/a"');

  for (const name of ["a", "b"]) await report(name, "Ready=True");
  await expect.poll(eu.firing).toEqual([]);
  const { entries, lanes } = await eu.get(`timeline?${ALL_TIME}`);
  expect(entries.map(({ subject, happened }) => `${subject} ${happened}`)).toEqual(
    expect.arrayContaining([
      "cluster node c of eu was cordoned",
      "cluster node a of eu is not ready",
      "cluster node a of eu is no longer unhealthy",
    ]),
  );
  expect(lanes.map(({ name }) => name)).toContain("Cluster nodes of eu");
});

test("an APIService that is down pages with no watch in the config, and the server's own do not", async () => {
  const eu = await watching("apis", []);
  expect(await eu.raised()).toEqual([]);
  const [path, name] = ["/apis/apiregistration.k8s.io/v1/apiservices", "v1.metrics.example.com"];
  const service = { namespace: "apis", name: "metrics" };
  const served = { group: "metrics.example.com", version: "v1", insecureSkipTLSVerify: true };
  const spec = { ...served, service, groupPriorityMinimum: 100, versionPriority: 100 };
  await make(path, { metadata: { name }, spec });
  await expect.poll(eu.firing).toEqual([`object_unhealthy eu/APIService/${name}`]);
  expect(await eu.problems()).toMatchObject([
    { detail: expect.stringMatching(/^ServiceNotFound/) },
  ]);
  await write(api, "DELETE", `${path}/${name}`);
  await expect.poll(eu.problems).toEqual([]);
});

test("with eventMessages off, a warning is listed and its webhook named, but its words are nowhere", async () => {
  const eu = await watching("quiet", ["events"], { eventMessages: false });
  const events = "/api/v1/namespaces/quiet/events";
  for (const type of ["Normal", "Warning"]) {
    await make(events, {
      metadata: { name: type.toLowerCase() },
      involvedObject: { kind: "StatefulSet", namespace: "quiet", name: "db" },
      ...{ type, reason: "FailedCreate", count: 2 },
      message: 'failed calling webhook "policy.example.com": swordfish',
    });
  }
  const recent = [{ reason: "FailedCreate", object: { key: "quiet/db" }, count: 2 }];
  await expect.poll(eu.state).toMatchObject({
    warnings: [{ cluster: "eu", recent }],
    webhooks: [{ name: "policy.example.com" }],
    watches: [{ objects: 2 }],
  });
  expect(JSON.stringify(await eu.events())).not.toContain("swordfish");
});

describe.skipIf(!hasControllers())("under a real controller manager", () => {
  let manager;
  beforeAll(async () => {
    const controllers = ["deployment", "replicaset", "job"];
    manager = await startControllerManager({ server: api, controllers, leaseSeconds: 5 });
  });
  afterAll(() => manager.stop());

  async function rollOut(eu, name) {
    const isDone = async () => {
      await eu.kubelet();
      const { metadata, spec, status } = await read(`${eu.deployments}/${name}`);
      const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
      const isSeen = status.observedGeneration === metadata.generation;
      return isSeen && counts.every((count = 0) => count === spec.replicas);
    };
    // Slower than Watchglass's tick, so that it judges each step.
    await expect.poll(isDone, { interval: 300 }).toBe(true);
  }

  test("an ordinary rollout, a scale-up and a Job that retries raise nothing", async () => {
    const eu = await watching("calm", ["deployments", "replicasets", "pods", "jobs"], {
      page: true,
    });
    await eu.runJob("retried", 3);
    await expect.poll(() => eu.kubelet({ phase: "Failed" })).toBe(1);
    await expect.poll(async () => (await read(`${eu.jobs}/retried`)).status.failed).toBe(1);
    await eu.deploy("web");
    await rollOut(eu, "web");
    const next = template("web", { containers: [{ name: "app", image: "app:2" }] });
    for (const spec of [{ template: next }, { replicas: 0 }, { replicas: 5 }]) {
      await write(api, "PATCH", `${eu.deployments}/web`, { spec });
      await rollOut(eu, "web");
    }
    await expect
      .poll(async () => (await eu.get("objects?watch=eu/deployments")).objects[0].summary.replicas)
      .toMatchObject({ available: 5 });
    expect(await eu.raised()).toEqual([]);
  });

  test("a stuck rollout is one problem with its crashing pods under it, and pages nobody", async () => {
    const eu = await watching("stuck", ["deployments", "replicasets", "pods"]);
    await eu.deploy("web", { progressDeadlineSeconds: 1 });
    const containerStatuses = [{ name: "app", ...crashLoop }];
    await expect.poll(async () => (await read(eu.pods)).items).toHaveLength(3);
    await eu.kubelet({ phase: "Running", containerStatuses });
    await expect.poll(eu.problems).toMatchObject([
      {
        subject: "eu/Deployment/stuck/web",
        detail: expect.stringMatching(/^ProgressDeadlineExceeded/),
      },
      { status: "Crash-looping", explainedBy: "object_unhealthy:eu/Deployment/stuck/web" },
    ]);
    expect((await eu.get("alerts")).alerts).toEqual([]);
  });

  test("a failed Job and a Deployment with no replica page where the config asks", async () => {
    const eu = await watching("failed", ["deployments", "jobs"], { page: true, grace: "1s" });
    await eu.runJob("once", 0);
    await expect.poll(() => eu.kubelet({ phase: "Failed" })).toBe(1);
    await expect.poll(eu.firing).toEqual(["object_unhealthy eu/Job/failed/once"]);
    await eu.deploy("web");
    await expect.poll(eu.problems).toMatchObject([
      {
        title: "Job failed/once of eu has failed",
        detail: expect.stringMatching(/^BackoffLimitExceeded/),
      },
      { detail: "no replica is available, of 3" },
    ]);
    await rollOut(eu, "web");
    await expect.poll(eu.firing).toEqual(["object_unhealthy eu/Job/failed/once"]);
  });

  test("a webhook that cannot be called explains what it blocks, and one that denies is not failing", async () => {
    const eu = await watching("hooked", ["deployments"], { grace: "2s" });
    const port = await freePort();
    const rule = {
      apiGroups: [""],
      apiVersions: ["v1"],
      resources: ["pods"],
      operations: ["CREATE"],
    };
    const webhook = {
      name: "policy.example.com",
      clientConfig: { url: `https://127.0.0.1:${port}/`, caBundle: btoa(api.authority.cert) },
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "hooked" } },
      ...{ rules: [rule], sideEffects: "None", admissionReviewVersions: ["v1"] },
    };
    await make(WEBHOOKS, { metadata: { name: "policy" }, webhooks: [webhook] });
    const trial = { metadata: { name: "trial" }, spec: template("trial").spec };
    await expect
      .poll(async () => (await api.request("POST", `${eu.pods}?dryRun=All`, trial)).status)
      .toBe(500);

    await eu.deploy("web");
    await expect.poll(eu.problems).toMatchObject([
      {
        kind: "webhook_failing",
        detail: expect.stringMatching(/hooked\/web: .*connection refused/),
      },
      {
        detail: expect.stringMatching(/^FailedCreate/),
        explainedBy: "webhook_failing:eu/policy.example.com",
      },
    ]);
    await expect.poll(eu.firing).toEqual(["webhook_failing eu/policy.example.com"]);
    expect((await eu.state()).warnings[0].recent).toContainEqual(
      expect.objectContaining({
        reason: "FailedCreate",
        message: expect.stringContaining("policy.example.com"),
      }),
    );

    const policy = createServer(await api.authority.issueServer(), async (request, response) => {
      const {
        apiVersion,
        kind,
        request: { uid },
      } = await json(request);
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ apiVersion, kind, response: { uid, allowed: false } }));
    });
    onTestFinished(() => void policy.close().closeAllConnections());
    await once(policy.listen(port, "127.0.0.1"), "listening");
    await write(api, "PATCH", `${eu.deployments}/web`, { spec: { replicas: 4 } });
    await expect.poll(eu.firing).toEqual([]);
    const problems = await eu.problems();
    expect(problems.map(({ status }) => status)).toEqual(["Unable to create pods"]);
  });

  test("with the controller manager dead, it explains a generation that nobody picks up", async () => {
    const eu = await watching("frozen", ["deployments"], { grace: "1s" });
    await eu.deploy("web");
    await rollOut(eu, "web");
    await manager.kill();
    await write(api, "PATCH", `${eu.deployments}/web`, { spec: { replicas: 4 } });
    await expect.poll(eu.problems).toMatchObject([
      {
        status: "Not picked up, possibly frozen",
        detail: expect.stringContaining("no controller has picked up generation 2"),
        explainedBy: "controller_down:eu/kube-controller-manager",
      },
    ]);
  });
});
