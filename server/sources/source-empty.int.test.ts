import { Range } from "etcd3";
import { expect, test } from "vitest";
import { startEtcd } from "@/lab/etcd";
import { sharedApiServer } from "@/test/api-servers";
import { ask, askSocket } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { allowWatching, configMapsIn } from "@/test/watch-kube";

const emptyIn = (server) => async () =>
  Object.fromEntries(
    (await server.get("health")).problems
      .filter(({ kind }) => kind === "source_empty")
      .map(({ subject, detail }) => [subject, detail]),
  );

test("a prefix with no keys is a problem with a hint, which no card gets, until it has a key", async () => {
  const etcd = await stopAfterTest(startEtcd());
  await etcd.put("/edge-7/routes/", "init_dir");
  const [endpoints, token] = [[etcd.url], "a-token-that-nobody-would-guess"];
  const server = await serveForTest({
    auth: { mode: "token", token },
    etcd: [
      { name: "typo", endpoints, prefix: "/egde" },
      { name: "right", endpoints, prefix: "/edge-7" },
      { name: "raw", endpoints, prefix: "/none/", layout: "raw" },
    ],
  });
  await expect.poll(emptyIn(server)).toEqual({ typo: expect.stringContaining("/edge-7 has keys") });

  const body = { label: "a", card: { view: "overview", q: "typo" }, lifetime: "1h" };
  const authorization = `Bearer ${token}`;
  const minted = await ask(server, "POST /api/v1/embed-tokens", { body, authorization });
  const { snapshot } = await askSocket(server, {}, { query: { token: minted.body.token } });
  expect(snapshot.findings).toMatchObject([{ kind: "source_empty" }]);
  expect(JSON.stringify(snapshot)).not.toContain("edge-7");

  await etcd.put("/egde/routes/", "init_dir");
  await expect.poll(emptyIn(server)).toEqual({});
});

test("a prefix without its leading slash gets a hint, and a role that may look nowhere else gets none", async () => {
  const etcd = await stopAfterTest(startEtcd({ flags: ["--bcrypt-cost=4"] }));
  const { client } = etcd;
  await etcd.put("/apisix/routes/", "init_dir");
  await client.role("root").create();
  await (await client.user("root").create("root")).addRole("root");
  await (
    await client.role("narrow").create()
  ).grant({ permission: "Read", range: Range.prefix("apisix/") });
  await (await client.user("narrow").create("narrow")).addRole("narrow");
  await client.auth.authEnable();
  const as = (name) => ({
    name,
    endpoints: [etcd.url],
    prefix: "apisix",
    username: name,
    password: name,
  });
  const server = await serveForTest({ etcd: [as("root"), as("narrow")] });
  await expect.poll(emptyIn(server)).toEqual({
    root: expect.stringContaining("/apisix has keys"),
    narrow: expect.stringContaining("deployment.etcd.prefix"),
  });
});

test("a namespace that does not exist is a problem until it is made; an empty or hidden one is none", async () => {
  const api = await sharedApiServer();
  await configMapsIn(api, "source-empty-shop");
  await allowWatching(api, "source-empty", "source-empty-shop", { resources: ["secrets"] });
  const secrets = (id, namespace) => ({ id, resource: "secrets", namespace });
  const clientCertificate = await api.authority.issueClient({ name: "source-empty" });
  const clusters = [
    {
      name: "admin",
      kubeconfig: api.kubeconfig(),
      watch: [
        secrets("typo", "source-empty-shpo"),
        secrets("empty", "source-empty-shop"),
        { id: "global", resource: "csidrivers", namespace: "source-empty-none" },
      ],
    },
    {
      name: "narrow",
      kubeconfig: api.kubeconfig({ clientCertificate }),
      watch: [secrets("empty", "source-empty-shop")],
    },
  ];
  const server = await serveForTest({ clusters });
  const typo = { "admin/typo": expect.stringContaining("Did you mean source-empty-shop?") };
  await expect.poll(emptyIn(server)).toEqual(typo);
  await server.reload({ clusters, upstreams: [{ id: "a", nodes: {} }] });
  expect(await emptyIn(server)()).toEqual(typo);

  await configMapsIn(api, "source-empty-shpo");
  await expect.poll(emptyIn(server)).toEqual({});
  expect((await server.state()).watches.filter(({ status }) => status === "live")).toHaveLength(4);
  expect(await server.events("finding.raised")).toHaveLength(1);
});
