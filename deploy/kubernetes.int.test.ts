import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { startApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { Teardown } from "@/lab/teardown";
import { loadConfig } from "@/server/cli/load-config";
import { SERVICE_ACCOUNT_DIR } from "@/server/sources/kubernetes/credentials/kubeconfig";
import { watchControlPlane } from "@/test/control-plane";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";

// The one thing that only a kubelet can give: the folder where a pod finds its token.
vi.mock("@/server/sources/kubernetes/credentials/kubeconfig", async (original) => {
  const { scratchDir } = await import("@/server/util/folders");
  return { ...(await original()), SERVICE_ACCOUNT_DIR: scratchDir("account").path };
});

const read = (...files) =>
  files
    .flatMap((file) => parseAllDocuments(readFileSync(join(import.meta.dirname, file), "utf8")))
    .map((document) => document.toJS());
const objects = read("rbac.yaml", "kubernetes.yaml");
const the = (kind) => objects.find((object) => object.kind === kind);
const pod = the("Deployment").spec.template;
const [container] = pod.spec.containers;
const ours = "/api/v1/namespaces/watchglass";

const teardown = new Teardown();
let server, token;

function create(object, query = "") {
  const { apiVersion, kind, metadata } = object;
  const group = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
  const path = `${group}${scope}/${kind.toLowerCase()}s?fieldValidation=Strict${query}`;
  return server.request("POST", path, object);
}

const statusesOf = ({ builtIns }) => [
  ...new Set(Object.values(builtIns).map(({ status }) => status)),
];

beforeAll(async () => {
  server = await teardown.keep(startApiServer({ etcd: await teardown.keep(startEtcd()) }));
  for (const object of objects) expect(await create(object)).toMatchObject({ status: 201 });
  const account = `${ours}/serviceaccounts/${pod.spec.serviceAccountName}`;
  token = (await server.request("POST", `${account}/token`, { spec: {} })).body.status.token;
});
afterAll(() => teardown.run());

test("the manifests for replicas are valid, and their pod is admitted as restricted", async () => {
  const all = read("kubernetes-replicas.yaml");
  for (const object of all) {
    const metadata = { ...object.metadata, name: "replicas" };
    expect(await create({ ...object, metadata }, "&dryRun=All")).toMatchObject({ status: 201 });
  }
  const {
    spec,
    metadata: { labels },
  } = all.find(({ kind }) => kind === "Deployment").spec.template;
  const metadata = { generateName: "replica-", namespace: "watchglass" };
  expect(await create({ apiVersion: "v1", kind: "Pod", metadata, spec })).toMatchObject({
    status: 201,
  });
  const budget = all.find(({ kind }) => kind === "PodDisruptionBudget");
  expect(budget.spec.selector.matchLabels).toEqual(labels);
});

test("the configs for replicas, on Kubernetes and in Compose, are ones that Watchglass takes", async () => {
  const dir = scratchForTest();
  const env = { WATCHGLASS_TOKEN: "a-token-for-this-test-only", DATABASE_URL: "postgres://db/w" };
  const [[{ data }], [{ configs }]] = [read("kubernetes-replicas.yaml"), read("compose.yaml")];
  for (const text of [data["watchglass.yaml"], configs.watchglass.content.replaceAll("$$", "$")]) {
    writeFileSync(join(dir, "w.yaml"), text);
    const { history } = await loadConfig({ config: "w.yaml" }, { dir, env });
    expect(history.postgres).toBe(env.DATABASE_URL);
  }
});

test("the namespace admits our pod as restricted, and would refuse it with less care", async () => {
  const metadata = { generateName: "watchglass-", namespace: "watchglass" };
  const asPod = (spec) => create({ apiVersion: "v1", kind: "Pod", metadata, spec });
  expect(await asPod(pod.spec)).toMatchObject({ status: 201 });
  expect(await asPod({ ...pod.spec, securityContext: {} })).toMatchObject({
    status: 403,
    body: { message: expect.stringContaining('violates PodSecurity "restricted') },
  });
});

test("the ConfigMap's config, under the service account, has every watch live and the cluster Ready", async () => {
  writeFileSync(join(SERVICE_ACCOUNT_DIR, "token"), token);
  copyFileSync(server.caFile, join(SERVICE_ACCOUNT_DIR, "ca.crt"));
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  vi.stubEnv("KUBERNETES_SERVICE_PORT", String(server.port));
  const text = the("ConfigMap").data["watchglass.yaml"];
  const config = parse(text.replace(`\${${container.env[0].name}}`, "the-token-from-the-secret"));
  expect(config.auth.token).toBe("the-token-from-the-secret");
  expect(config.server.port).toBe(container.ports[0].containerPort);
  expect(container.volumeMounts).toContainEqual({ name: "data", mountPath: config.history.dir });

  const { url, state } = await serveForTest({
    ...config,
    server: { ...config.server, host: "127.0.0.1", port: 0 },
    history: { ...config.history, dir: "data" },
  });
  await create({ apiVersion: "v1", kind: "Node", metadata: { name: "worker" } });
  await expect.poll(state).toMatchObject({
    watches: expect.arrayContaining([
      expect.objectContaining({ id: "local/nodes", objects: 1 }),
      expect.objectContaining({ id: "local/deployments.apps", objects: 1 }),
    ]),
  });
  await expect.poll(state).toMatchObject({
    watches: config.clusters[0].watch.map(() => ({ status: "live" })),
    clusters: [{ name: "local", observed: "ready", ready: "True" }],
  });

  await expect.poll(async () => statusesOf((await state()).clusters[0])).toEqual(["live"]);

  // The kubelet has no token, and nobody else gets in without one.
  for (const probe of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
    expect((await fetch(url + probe.httpGet.path)).status).toBe(200);
  }
  expect((await fetch(`${url}/api/v1/state`)).status).toBe(401);
});

test("with the last release's RBAC all is quiet, and the rule that it names is enough", async () => {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const metadata = { name: "earlier" };
  async function allow(kind, where, rules) {
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind, ...metadata };
    const common = { apiVersion, metadata: { ...metadata, ...where } };
    await create({ ...common, kind, rules });
    await create({
      ...common,
      kind: `${kind}Binding`,
      roleRef,
      subjects: [{ kind: "User", ...metadata }],
    });
  }
  await allow("ClusterRole", {}, [
    { apiGroups: [""], resources: ["nodes"], verbs: ["list", "watch"] },
    { apiGroups: ["apps"], resources: ["deployments"], verbs: ["list", "watch"] },
  ]);
  const kubeconfig = server.kubeconfig({
    clientCertificate: await server.authority.issueClient(metadata),
  });
  const watch = [
    { resource: "nodes", name: "none" },
    { resource: "deployments.apps", namespace: "default" },
  ];
  const { cluster, health, problems, paged, state, change } = await watchControlPlane({
    kubeconfig,
    watch,
  });
  await expect.poll(async () => statusesOf(await cluster()())).toEqual(["refused"]);
  await expect.poll(problems).toEqual({});
  expect((await state()).watches).toMatchObject([{ status: "live" }, { status: "live" }]);

  const leases = async () =>
    (await health()).unchecked.find(({ what }) => /controllers/.test(what));
  const [, namespace, rule] = /^Add to a Role in (\S+): (.*)$/.exec((await leases()).fix);
  await allow("Role", { namespace }, [parse(rule)]);
  await expect.poll(cluster()).toMatchObject({ builtIns: { leases: { status: "live" } } });
  expect(await leases()).toBeUndefined();

  await change({ builtInWatches: false });
  await expect.poll(async () => statusesOf(await cluster()())).toEqual(["off"]);
  expect((await state()).controllers).toEqual([]);
  expect(paged()).toEqual([]);
});

test("on a Karmada hub, the manifests apply before any member joins, and spread no namespace", async () => {
  const [namespace, ...rules] = read("karmada-namespace.yaml", "rbac-karmada.yaml");
  for (const object of [namespace, ...rules])
    expect(await create(object)).toMatchObject({ status: 201 });
  for (const { metadata } of [namespace, the("Namespace")]) {
    expect(metadata.labels).toMatchObject({ "namespace.karmada.io/skip-auto-propagation": "true" });
  }
  // Deleting these must not take the members' Secrets with it.
  expect(rules.map(({ kind }) => kind)).not.toContain("Namespace");
});

test.each([
  ["GET", "/api/v1/secrets"],
  ["GET", `${ours}/secrets/watchglass`],
  ["GET", `${ours}/configmaps`],
  ["POST", `${ours}/pods`],
  ["POST", "/api/v1/nodes"],
  ["PATCH", "/apis/apps/v1/namespaces/watchglass/deployments/watchglass"],
  ["DELETE", "/apis/apps/v1/namespaces/watchglass/deployments/watchglass"],
])("the service account may not %s %s", async (method, path) => {
  expect(
    await server.request(method, path, method === "GET" ? undefined : {}, { token }),
  ).toMatchObject({
    status: 403,
    body: { message: expect.stringContaining("system:serviceaccount:watchglass:watchglass") },
  });
});
