import { readFileSync } from "node:fs";
import { get } from "node:https";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { startApiServer } from "./api-server";
import { startEtcd } from "./etcd";

let etcd, api;
const configMaps = "/api/v1/namespaces/default/configmaps";

beforeAll(async () => {
  etcd = await startEtcd({ tls: true });
  api = await startApiServer({ etcd, users: ["viewer"], auditLog: true, shutdownDelaySeconds: 2 });
});
afterAll(async () => {
  await api?.stop();
  await etcd?.stop();
});

test("an extra user is known, has no permissions, and shows in the audit log", async () => {
  const answer = await api.request("GET", configMaps, undefined, { token: api.tokens.viewer });
  expect(answer).toMatchObject({ status: 403, body: { reason: "Forbidden" } });
  expect(await api.auditEvents()).toContainEqual(
    expect.objectContaining({
      verb: "list",
      user: expect.objectContaining({ username: "viewer" }),
    }),
  );
});

test("a kubeconfig with a client certificate is accepted", async () => {
  const clientCertificate = await api.authority.issueClient({
    name: "operator",
    groups: ["system:masters"],
  });
  const { clusters, users } = parse(readFileSync(api.kubeconfig({ clientCertificate }), "utf8"));
  const tls = {
    ca: readFileSync(clusters[0].cluster["certificate-authority"]),
    cert: atob(users[0].user["client-certificate-data"]),
    key: atob(users[0].user["client-key-data"]),
    agent: false,
  };
  const response = await new Promise((resolve, reject) =>
    get(clusters[0].cluster.server + configMaps, tls, resolve).on("error", reject),
  );
  expect(await json(response)).toMatchObject({ kind: "ConfigMapList" });
});

test("it drains, exits, and comes back with its port, tokens and data", async () => {
  expect((await api.request("POST", configMaps, { metadata: { name: "a" } })).status).toBe(201);
  const drained = api.drain();
  await expect
    .poll(async () => (await api.request("GET", "/readyz")).body)
    .toContain("[-]shutdown failed");
  await drained;
  await expect(api.request("GET", "/readyz")).rejects.toThrow("ECONNREFUSED");

  await api.start();
  const patched = await api.request("PATCH", `${configMaps}/a`, { data: { b: "é" } });
  expect(patched).toMatchObject({ status: 200, body: { data: { b: "é" } } });
});
