import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startFaultProxy } from "@/lab/fault-proxy";
import { ownApiServer } from "@/test/api-servers";
import { briefPauses, runWatch } from "@/test/run-watch";
import { stopAfterTest } from "@/test/stop-after-test";
import {
  allowWatching,
  configMapsIn,
  crdPath,
  installCrd,
  watchKube,
  write,
} from "@/test/watch-kube";
import { createKubeApi } from "./create-kube-api";
import { KubeSource } from "./kube-source";

let server, admin;

beforeAll(async () => {
  server = await ownApiServer({ watchCache: false, users: ["viewer", "narrow"] });
  admin = server.kubeconfig();
});

afterAll(() => server?.stop());

async function breakableLink(options = {}) {
  const link = await stopAfterTest(startFaultProxy(server.port));
  const kubeconfig = server.kubeconfig({ server: `https://127.0.0.1:${link.port}`, ...options });
  return { link, kubeconfig };
}

test("changes arrive in order, and only those that the namespace and selector let through", async () => {
  const maps = await configMapsIn(server, "order");
  const elsewhere = await configMapsIn(server, "elsewhere");
  await maps.create("old", { app: "shop" });
  const watch = watchKube(admin, { ...maps.selection, labelSelector: "app in (shop, till)" });
  await watch.until("live");

  await elsewhere.create("stranger", { app: "shop" });
  await maps.create("new", { app: "other" });
  await maps.label("new", { app: "shop" });
  await maps.label("new", { app: "till" });
  await maps.remove("old");

  await expect
    .poll(watch.changes)
    .toEqual(["added order/new", "modified order/new", "deleted order/old"]);
  expect(watch.reporter.ofType("object.changed")[1]).toMatchObject({
    before: { kind: "ConfigMap", labels: { app: "shop" } },
    after: { kind: "ConfigMap", labels: { app: "till" } },
  });
});

test("a stream that the server ends on time is renewed, and the watch never leaves live", async () => {
  const maps = await configMapsIn(server, "renewed");
  const watch = watchKube(admin, maps.selection, { timing: { streamSeconds: 2 } });
  const streams = () => watch.requests.filter((path) => path.endsWith("timeoutSeconds=2"));
  await expect.poll(() => streams().length).toBeGreaterThan(1);
  await maps.create("later");

  await expect.poll(watch.changes).toEqual(["added renewed/later"]);
  expect(watch.statuses().map(({ to }) => to)).toEqual(["live"]);
});

test.each([
  ["ns", "/api/v1/namespaces"],
  ["Deployment", "/apis/apps/v1/deployments"],
  ["deploy", "/apis/apps/v1/deployments"],
  ["deployments.apps", "/apis/apps/v1/deployments"],
  ["events", "/api/v1/events"],
  ["events.events.k8s.io", "/apis/events.k8s.io/v1/events"],
  ["ingresses.networking", "/apis/networking.k8s.io/v1/ingresses"],
  ["hpa", "/apis/autoscaling/v2/horizontalpodautoscalers"],
  ["hpa.v1.autoscaling", "/apis/autoscaling/v1/horizontalpodautoscalers"],
])("%s is found as kubectl finds it", async (resource, path) => {
  const watch = watchKube(admin, { resource });
  await watch.until("live");
  expect(watch.requests.at(-1).split("?")[0]).toBe(path);
});

test.each([
  [{ resource: "deploymints" }, /doesn't have a resource type "deploymints"/],
  [{ resource: "componentstatuses" }, /does not let "componentstatuses" be watched/],
  [{ resource: "pods", labelSelector: "a in b" }, /^HTTP 400: .*unable to parse requirement/],
  [{ resource: "pods", fieldSelector: "spec.colour=red" }, /^HTTP 400: .*spec.colour/],
])("%j fails with the cause", async (selection, words) => {
  const watch = watchKube(admin, selection);
  await watch.until("failed");
  expect(watch.state().error).toMatch(words);
});

test("one object is watched through its collection, under a role that allows only its name", async () => {
  const maps = await configMapsIn(server, "single");
  const rule = { resources: ["configmaps"], resourceNames: ["it"] };
  await allowWatching(server, "narrow", "single", rule);
  const { link, kubeconfig } = await breakableLink({ token: server.tokens.narrow });
  const watch = watchKube(kubeconfig, { ...maps.selection, name: "it" });
  await watch.until("live");

  link.cut();
  await maps.create("other");
  await maps.create("it");
  link.heal();

  await expect.poll(watch.changes).toEqual(["added single/it"]);
  const selector = /^\/api\/v1\/namespaces\/single\/configmaps\?.*fieldSelector=metadata.name%3Dit/;
  for (const path of watch.requests.slice(1)) expect(path).toMatch(selector);
});

test("a 410 gives one `expired` resync, where a re-created object is deleted and then added", async () => {
  const maps = await configMapsIn(server, "expired");
  for (const name of ["same", "edited", "remade"]) await maps.create(name);
  const { link, kubeconfig } = await breakableLink();
  const watch = watchKube(kubeconfig, maps.selection, briefPauses);
  await watch.until("live");

  link.cut();
  await maps.label("edited", { a: "b" });
  await maps.remove("remade");
  await maps.create("remade");
  await server.etcd.compact();
  link.heal();

  await expect
    .poll(watch.changes)
    .toEqual(["modified expired/edited?", "deleted expired/remade?", "added expired/remade?"]);
  await watch.until("live");
  expect(watch.resyncs()).toMatchObject([{ cause: "expired", added: 1, modified: 1, deleted: 1 }]);
});

test("a long list is paged, and an expired `continue` ends in one unpaged list", async () => {
  const maps = await configMapsIn(server, "paged");
  for (let i = 0; i < 510; i += 30) {
    await Promise.all(Array.from({ length: 30 }, (_, j) => maps.create(`m${i + j}`)));
  }
  const lists = ({ requests }) =>
    requests
      .filter((path) => path.includes("configmaps") && !path.includes("watch="))
      .map((path) => [...new URLSearchParams(path.split("?")[1]).keys()].join());

  const paged = watchKube(admin, maps.selection);
  await paged.until("live");
  expect(paged.state().objects).toBe(510);
  expect(lists(paged)).toEqual(["limit", "limit,continue"]);

  const audited = watchKube(admin, maps.selection, { auditMs: 1 });
  await expect.poll(() => audited.state().audit).toEqual({ at: expect.any(String) });
  await audited.stop();
  expect(audited.errors()).toEqual([]);

  const before = async (path) => {
    if (!path.includes("continue=")) return;
    await maps.remove("m0");
    await server.etcd.compact();
  };
  const interrupted = watchKube(admin, maps.selection, { before });
  await interrupted.until("live");
  expect(interrupted.state().objects).toBe(509);
  expect(lists(interrupted)).toEqual(["limit", "limit,continue", ""]);
});

test("a 403 shows in the server's words, and the watch resumes from its cursor once allowed", async () => {
  const maps = await configMapsIn(server, "rbac");
  const allow = () => allowWatching(server, "viewer", "rbac", { resources: ["configmaps"] });
  const revoke = await allow();
  const { link, kubeconfig } = await breakableLink({ token: server.tokens.viewer });
  const watch = watchKube(kubeconfig, maps.selection, briefPauses);
  await watch.until("live");

  await revoke();
  link.cut();
  link.heal();
  await watch.until("failed");
  expect(watch.state().error).toMatch(
    /^HTTP 403: .*User "viewer" cannot \w+ resource "configmaps"/,
  );

  await maps.create("meanwhile");
  await allow();
  await expect.poll(watch.changes).toEqual(["added rbac/meanwhile"]);
  expect(watch.resyncs()).toEqual([]);
});

test("after a 401, a rotated token is picked up and nothing is lost", async () => {
  const maps = await configMapsIn(server, "rotate");
  const { link, kubeconfig } = await breakableLink();
  const watch = watchKube(kubeconfig, maps.selection, briefPauses);
  await watch.until("live");

  const valid = readFileSync(kubeconfig, "utf8");
  writeFileSync(kubeconfig, valid.replace(server.adminToken, "expired"));
  link.cut();
  link.heal();
  await expect
    .poll(watch.state)
    .toMatchObject({ status: "failed", error: "HTTP 401: Unauthorized" });

  await maps.create("meanwhile");
  writeFileSync(kubeconfig, valid);
  await expect.poll(watch.changes).toEqual(["added rotate/meanwhile"]);
});

test("a kubeconfig that comes to name another server is `rewound`, whatever that one's versions", async () => {
  const maps = await configMapsIn(server, "moved");
  const { link, kubeconfig } = await breakableLink();
  const watch = watchKube(kubeconfig, maps.selection, briefPauses);
  await watch.until("live");

  writeFileSync(kubeconfig, readFileSync(admin));
  link.cut();
  await expect.poll(watch.resyncs).toMatchObject([{ cause: "rewound", store: server.url }]);
});

test("a CRD is followed as it is installed, removed and installed again at another version", async () => {
  const crd = { group: "example.com", version: "v1", kind: "Widget", shortNames: ["wd"] };
  const create = async (version, name) => {
    const path = await installCrd(server, { ...crd, version });
    await write(server, "POST", path, {
      apiVersion: `example.com/${version}`,
      kind: "Widget",
      metadata: { name },
    });
  };
  const absent = {
    status: "failed",
    error: `the server doesn't have a resource type "wd.example.com"`,
  };
  const watch = watchKube(admin, { resource: "wd.example.com" }, briefPauses);
  await expect.poll(watch.state).toMatchObject(absent);

  await create("v1", "first");
  await expect.poll(watch.state).toMatchObject({ status: "live", objects: 1 });

  await write(server, "DELETE", `${crdPath}/widgets.example.com`);
  await expect.poll(watch.state).toMatchObject({ ...absent, objects: 0 });

  await create("v2", "second");
  await expect.poll(watch.keys).toEqual(["second"]);
});

test("nothing of a Secret's data or annotations becomes an event", async () => {
  await configMapsIn(server, "secret");
  const watch = watchKube(admin, { resource: "secrets", namespace: "secret" });
  await watch.until("live");
  await write(server, "POST", "/api/v1/namespaces/secret/secrets", {
    metadata: { name: "db", annotations: { note: "hunter2" } },
    stringData: { password: "hunter2" },
  });

  await expect.poll(watch.changes).toEqual(["added secret/db"]);
  const told = JSON.stringify([watch.reporter.events, watch.objects()]);
  expect(told).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
});

test("watches of one server share their check for a restore, which reads one name", async () => {
  const maps = await configMapsIn(server, "shared");
  const api = createKubeApi({ kubeconfig: [admin] });
  onTestFinished(() => api.close());
  const get = vi.spyOn(api, "get");
  const timing = { streamSeconds: 2, versionHoldsMs: 3_600_000 };
  const selections = [maps.selection, { resource: "pods" }, { resource: "nodes" }];
  const watches = selections.map((selection) => runWatch(new KubeSource(api, selection, timing)));
  const asked = (words) =>
    get.mock.calls.map(([path]) => path).filter((path) => path.includes(words));
  await expect.poll(() => asked("watch=true").length).toBeGreaterThanOrEqual(12);

  expect(asked("limit=1&").length).toBeLessThanOrEqual(selections.length);
  expect(asked("limit=1&")[0]).toMatch(
    /(namespaces\/\w+\/\w+|nodes)\?limit=1&fieldSelector=metadata.name/,
  );
  expect(watches.flatMap(({ errors }) => errors())).toEqual([]);
});

test("a quiet watch on Events keeps up with the store, so a compaction costs it no list", async () => {
  const maps = await configMapsIn(server, "quiet-events");
  const selection = {
    resource: "events",
    namespace: "quiet-events",
    fieldSelector: "type=Warning",
  };
  const watch = watchKube(admin, selection, { timing: { streamSeconds: 2 } });
  await watch.until("live");
  const { resourceVersion } = (await maps.create("elsewhere")).metadata;
  const streams = () => watch.requests.filter((path) => path.includes("watch=true"));
  const from = () => Number(/resourceVersion=(\d+)/.exec(streams().at(-1))[1]);
  await expect.poll(from).toBeGreaterThanOrEqual(Number(resourceVersion));

  await server.etcd.compact(resourceVersion);
  const before = streams().length;
  await expect.poll(() => streams().length).toBeGreaterThan(before + 1);
  await write(server, "POST", "/api/v1/namespaces/quiet-events/events", {
    metadata: { name: "late" },
    involvedObject: { namespace: "quiet-events" },
    type: "Warning",
  });
  await expect.poll(watch.changes).toEqual(["added quiet-events/late"]);
  expect(watch.resyncs()).toEqual([]);
});

test("an audit asks for metadata alone, and gets each object's version and UID", async () => {
  const maps = await configMapsIn(server, "audited");
  const { metadata } = await maps.create("one");
  const api = createKubeApi({ kubeconfig: [admin] });
  onTestFinished(() => api.close());
  const get = vi.spyOn(api, "get");
  const { items } = await new KubeSource(api, maps.selection).versions(
    new AbortController().signal,
  );

  expect(items).toEqual([
    { key: "audited/one", revision: metadata.resourceVersion, identity: metadata.uid },
  ]);
  expect((await get.mock.results.at(-1).value).headers["content-type"]).toContain("protobuf");
  expect(get.mock.lastCall[1]).toMatchObject({
    accept: expect.stringContaining("as=PartialObjectMetadataList"),
    gzip: true,
  });
});
