import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { z } from "zod";
import { ownApiServer } from "@/test/api-servers";
import { configMapsIn, write } from "@/test/watch-kube";
import { Refused } from "../watch/source";
import { createKubeApi } from "./create-kube-api";
import { discover } from "./discover";
import { getJson } from "./responses";

let server, real;
const options = { signal: new AbortController().signal, patienceMs: 60_000 };

beforeAll(async () => {
  server = await ownApiServer();
  real = createKubeApi({ kubeconfig: [server.kubeconfig()] });
  await write(server, "POST", "/apis/apiregistration.k8s.io/v1/apiservices", {
    metadata: { name: "v1beta1.metrics.k8s.io" },
    spec: {
      ...{ group: "metrics.k8s.io", version: "v1beta1" },
      ...{ groupPriorityMinimum: 100, versionPriority: 100 },
      service: { namespace: "kube-system", name: "metrics-server" },
    },
  });
  await vi.waitUntil(async () => (await connect().find("typo")).message.includes("Not searched"), {
    timeout: 60_000,
  });
});

afterAll(() => {
  real?.close();
  return server?.stop();
});

/** With `plain`, it is answered as by a server that has no aggregated discovery. */
function connect({ plain = false } = {}) {
  const [paths, encodings] = [[], []];
  async function get(path, request) {
    paths.push(path);
    const response = await real.get(path, plain ? { ...request, accept: undefined } : request);
    encodings.push(response.headers["content-encoding"]);
    return response;
  }
  const api = { get };
  const find = (wanted, own = options) => discover(api, wanted, own).catch((error) => error);
  return { api, find, paths, encodings };
}

test("any number of resources are found with two requests, at once or one after another", async () => {
  const { find, paths } = connect();
  const found = await Promise.all(["po", "deploy", "hpa", "leases"].map((name) => find(name)));
  found.push(await find("ClusterRole"));
  expect(found).toMatchObject([
    { root: "/api/v1", plural: "pods", kind: "Pod", namespaced: true },
    { root: "/apis/apps/v1", plural: "deployments", kind: "Deployment", namespaced: true },
    { root: "/apis/autoscaling/v2" },
    { root: "/apis/coordination.k8s.io/v1" },
    { plural: "clusterroles", namespaced: false },
  ]);
  expect(paths).toEqual(["/api/v1", "/apis"]);
});

test("with a metrics-server down, a typo is still a typo, and costs one request at each retry", async () => {
  const { find, paths } = connect();
  for (let retry = 0; retry < 3; retry++) expect(await find("deploymints")).toBeInstanceOf(Refused);
  expect(paths).toEqual(["/api/v1", "/apis", "/apis", "/apis"]);
  expect((await find("deploymints")).message).toMatch(/Not searched: metrics\.k8s\.io\/v1beta1/);

  const ofThatGroup = await find("pods.metrics.k8s.io");
  expect(ofThatGroup).not.toBeInstanceOf(Refused);
  expect(ofThatGroup.message).toContain("its server does not answer");
});

test("without aggregated discovery the groups are read one by one, and not again at each retry", async () => {
  const { find, paths } = connect({ plain: true });
  expect(await find("deploy")).toMatchObject({ root: "/apis/apps/v1" });
  expect((await find("deploymints")).message).toMatch(/Not searched: metrics.* \(HTTP 503/);
  const before = paths.length;
  expect(await find("deploymints")).toBeInstanceOf(Refused);
  expect(paths.slice(before)).toEqual(["/apis"]);
});

test("a caller who stops does not fail another that shared its request", async () => {
  const { find } = connect();
  const stopper = new AbortController();
  const both = [find("po", { ...options, signal: stopper.signal }), find("svc")];
  stopper.abort(new Error("stopped"));
  expect(await Promise.all(both)).toMatchObject([{ message: "stopped" }, { plural: "services" }]);
});

test("a large answer comes compressed, and is read whole", async () => {
  await configMapsIn(server, "large");
  const [path, data] = ["/api/v1/namespaces/large/configmaps", { text: "心跳".repeat(50_000) }];
  await write(server, "POST", path, { metadata: { name: "large" }, data });
  const { api, encodings } = connect();
  expect((await getJson(api, path, z.any(), options)).items[0].data).toEqual(data);
  expect(encodings).toEqual(["gzip"]);
});
