import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { startApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { Teardown } from "@/lab/teardown";
import { SERVICE_ACCOUNT_DIR } from "@/server/sources/kubernetes/credentials/kubeconfig";
import { serveForTest } from "@/test/serve-for-test";

// The one thing that only a kubelet can give: the folder where a pod finds its token.
vi.mock("@/server/sources/kubernetes/credentials/kubeconfig", async (original) => {
  const { scratchDir } = await import("@/server/util/folders");
  return { ...(await original()), SERVICE_ACCOUNT_DIR: scratchDir("account").path };
});

const objects = ["rbac.yaml", "kubernetes.yaml"]
  .flatMap((file) => parseAllDocuments(readFileSync(join(import.meta.dirname, file), "utf8")))
  .map((document) => document.toJS());
const the = (kind) => objects.find((object) => object.kind === kind);
const pod = the("Deployment").spec.template;
const [container] = pod.spec.containers;
const ours = "/api/v1/namespaces/watchglass";

const teardown = new Teardown();
let server, token;

function create(object) {
  const { apiVersion, kind, metadata } = object;
  const group = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
  const path = `${group}${scope}/${kind.toLowerCase()}s?fieldValidation=Strict`;
  return server.request("POST", path, object);
}

beforeAll(async () => {
  server = await teardown.keep(startApiServer({ etcd: await teardown.keep(startEtcd()) }));
  for (const object of objects) expect(await create(object)).toMatchObject({ status: 201 });
  const account = `${ours}/serviceaccounts/${pod.spec.serviceAccountName}`;
  token = (await server.request("POST", `${account}/token`, { spec: {} })).body.status.token;
});
afterAll(() => teardown.run());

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

  // The kubelet has no token, and nobody else gets in without one.
  for (const probe of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
    expect((await fetch(url + probe.httpGet.path)).status).toBe(200);
  }
  expect((await fetch(`${url}/api/v1/state`)).status).toBe(401);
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
