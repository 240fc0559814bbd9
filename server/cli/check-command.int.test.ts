import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Range } from "etcd3";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { karmadaHub } from "@/test/karmada-hub";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { startControlApi } from "@/test/control-api";
import { runBin } from "@/test/run-bin";
import { serveForTest } from "@/test/serve-for-test";
import { allowWatching, write } from "@/test/watch-kube";
import { startApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { builtInsOf } from "@/server/sources/kubernetes/built-in";
import { freePort } from "@/lab/free-port";

const reader = { username: "watchglass", password: "open-sesame" };
let etcd, guarded, server, hub;

beforeAll(async () => {
  [etcd, guarded] = await Promise.all([
    startEtcd({ tls: true }),
    startEtcd({ flags: ["--bcrypt-cost=4"] }),
  ]);
  server = await startApiServer({ etcd, users: ["lister"] });

  // The role of docs/reference/permissions.md.
  const { client } = guarded;
  await guarded.put("/apisix/upstreams/1", JSON.stringify({ nodes: { "127.0.0.1:1": 1 } }));
  await client.role("root").create();
  await (await client.user("root").create("root")).addRole("root");
  const role = await client.role("watchglass").create();
  await role.grant({ permission: "Read", range: Range.prefix("/apisix/") });
  await (await client.user(reader.username).create(reader.password)).addRole("watchglass");
  await client.auth.authEnable();
});
afterAll(async () => {
  await server?.stop();
  await Promise.all([etcd?.stop(), guarded?.stop()]);
});

async function check(config) {
  const { dir, write } = kubeconfigDir();
  write("w.yaml", config);
  const ended = await runBin(["check", "--config", "w.yaml", "--connect"], dir).ended;
  const ofBuiltIns = /^\w+ +built-in .*\n( .*\n)?/gm;
  const lines = ended.stdout.replace(ofBuiltIns, "").trimEnd().split("\n").slice(1);
  return { ...ended, lines, builtIns: ended.stdout.match(ofBuiltIns) ?? [] };
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

async function withMembers() {
  if (hub) return;
  hub = await karmadaHub(server);
  await Promise.all([hub.join("push", server), hub.register("pull")]);
}

async function apply(file) {
  for (const object of parseAllDocuments(readFileSync(file, "utf8")).map((each) => each.toJS())) {
    const { apiVersion, kind, metadata } = object;
    const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
    await write(server, "POST", `${root}${scope}/${kind.toLowerCase()}s`, object);
  }
}

test("each etcd endpoint is told apart: TLS, credentials, permission or no answer", async () => {
  const { caFile: ca, certFile: cert, keyFile: key } = etcd.tls;
  const nobody = `127.0.0.1:${await freePort()}`;
  const { code, lines, stdout, stderr } = await check({
    etcd: [
      { name: "half", endpoints: [etcd.url, nobody], tls: { ca, cert, key } },
      { name: "untrusted", endpoints: [etcd.url], tls: { cert, key } },
      { name: "wrong", endpoints: [guarded.url], ...reader, password: "hunter2" },
      { name: "narrow", endpoints: [guarded.url], ...reader, prefix: "/other" },
    ],
  });
  expect(lines).toEqual(
    matching(
      /^ok {4}etcd half at https:.*: listed and watched 0 keys under \/apisix\/$/,
      /^FAIL {2}etcd half at https:.*: unreachable: .*ECONNREFUSED/,
      /^FAIL {2}etcd untrusted at .*: TLS: .*certificate/,
      /^FAIL {2}etcd wrong at .*: credentials: .*authentication failed/,
      /^FAIL {2}etcd narrow at .*: RBAC: .*permission denied/,
      /^ +missing permission: etcdctl role grant-permission ROLE --prefix=true read \/other\/$/,
    ),
  );
  expect({ code, stderr }).toEqual({ code: 1, stderr: "error: 4 of 5 checks failed\n" });
  expect(stdout).not.toContain("hunter2");
});

test("each gateway is polled once, and what is not a Control API is told apart", async () => {
  const node = { ip: "127.0.0.1", port: 1, status: "healthy" };
  const control = createServer(({ url }, response) => {
    response.statusCode = url.startsWith("/guarded") ? 401 : 200;
    const report = [{ name: "/apisix/upstreams/1", nodes: [node] }];
    response.end(url === "/v1/healthcheck" ? JSON.stringify(report) : "<html>");
  });
  await once(control.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void control.close());
  const at = `127.0.0.1:${control.address().port}`;
  const gateways = [at, `${at}/page`, `${at}/guarded`, server.url, `127.0.0.1:${await freePort()}`];
  const { lines } = await check({
    etcd: [{ name: "gw", endpoints: guarded.url, ...reader, gateways }],
  });
  expect(lines.slice(1)).toEqual(
    matching(
      /^ok {4}gateway http:\S+: is checking 1 upstream$/,
      /^FAIL {2}gateway \S+\/page: invalid: /,
      /^FAIL {2}gateway \S+\/guarded: credentials: .*401/,
      /^FAIL {2}gateway https:\S+: TLS: /,
      /^FAIL {2}gateway \S+: unreachable: /,
    ),
  );
});

test("a gateway's metrics are tried too, and must hold its revisions", async () => {
  const index = 'apisix_etcd_modify_indexes{key="routes"} 7\n';
  const replies = { "/good": index, "/cut": `${index}apisix_etcd_reachable 0\n` };
  const api = await startControlApi((response, url) => response.end(replies[url] ?? "{}"));
  onTestFinished(api.stop);
  const gateways = ["good", "cut", "off"].map((name) => ({
    control: `${api.url}/${name}`,
    metrics: `${api.url}/${name}`,
  }));
  const { lines } = await check({
    etcd: [{ name: "gw", endpoints: guarded.url, ...reader, gateways }],
  });
  expect(lines.filter((line) => line.includes("metrics http"))).toEqual(
    matching(
      /^ok {4}metrics \S+: its config is at revision 7$/,
      /^FAIL {2}metrics \S+: not ready: .*cannot reach etcd$/,
      /^FAIL {2}metrics \S+: invalid: .*prometheus plugin$/,
    ),
  );
});

test("a cluster's fault is told apart, and an exec plugin may speak to the terminal", async () => {
  const { kubeconfig, write } = kubeconfigDir();
  write("plugin", "#!/bin/sh\necho 'your session has expired' >&2\nexit 3", 0o700);
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./plugin" };
  const { code, lines, stderr } = await check({
    clusters: Object.entries({
      untrusted: kubeconfig({ server: server.url }, {}, "untrusted"),
      wrong: server.kubeconfig({ token: "hunter2" }),
      down: server.kubeconfig({ server: `https://127.0.0.1:${await freePort()}` }),
      plugin: kubeconfig({ server: server.url }, { exec }),
    }).map(([name, kubeconfig]) => ({ name, kubeconfig })),
  });
  expect(lines).toEqual(
    matching(
      /^FAIL {2}cluster untrusted: TLS: the server's certificate is not trusted/,
      /^FAIL {2}cluster wrong: credentials: our credentials are refused \(401\)$/,
      /^FAIL {2}cluster down: unreachable: connection refused$/,
      /^FAIL {2}cluster plugin: credentials: exec plugin plugin exited with code 3$/,
    ),
  );
  expect(stderr).toContain("your session has expired");
  expect(code).toBe(1);
});

test("a watch that may be listed and not watched fails, with the rule that is missing", async () => {
  await allowWatching(server, "lister", "default", { resources: ["pods"], verbs: ["list"] });
  await allowWatching(server, "lister", "kube-public", {
    resources: ["configmaps"],
    verbs: ["watch"],
  });
  const watch = [
    { resource: "po", namespace: "default" },
    { resource: "cm", namespace: "kube-public" },
    { resource: "deploy" },
    { resource: "widgets" },
  ];
  const kubeconfig = server.kubeconfig({ token: server.tokens.lister });
  const { code, lines } = await check({ clusters: [{ name: "a", kubeconfig, watch }] });
  expect(lines).toEqual(
    matching(
      /^ok {4}cluster a: \/readyz passes$/,
      /^FAIL {2}watch a\/po: RBAC: .*cannot watch resource "pods"/,
      /in a Role in default: { apiGroups: \[""\], resources: \[pods\], verbs: \[watch\] }$/,
      /^FAIL {2}watch a\/cm: RBAC: .*cannot list resource "configmaps"/,
      /resources: \[configmaps\], verbs: \[list\] }$/,
      /^FAIL {2}watch a\/deploy: RBAC: .*cannot list resource "deployments"/,
      /in a ClusterRole: { apiGroups: \[apps\], resources: \[deployments\], verbs: \[list, watch\] }$/,
      /^FAIL {2}watch a\/widgets: unknown resource: .* \(Kubernetes v1\.\d+\.\S+\)$/,
    ),
  );
  expect(code).toBe(1);
});

test("a built-in watch that is refused names its rule and fails no check, unless it is turned off", async () => {
  const kubeconfig = server.kubeconfig({ token: server.tokens.lister });
  const { code, builtIns } = await check({
    clusters: [
      { name: "a", kubeconfig },
      { name: "b", kubeconfig, builtInWatches: false },
    ],
  });
  const leases = builtIns.find((line) => line.includes("a/leases"));
  expect(leases).toMatch(/^warn {2}built-in a\/leases: RBAC: .*cannot list resource "leases"/);
  expect(leases).toContain(
    "a Role in kube-system: { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch] }",
  );
  expect(builtIns.join()).not.toContain("built-in b/");
  expect(code).toBe(0);
});

test("each of a cluster's API servers is probed by itself", async () => {
  const apiServers = [server.url, `127.0.0.1:${await freePort()}`];
  const { lines } = await check({
    clusters: [{ name: "a", kubeconfig: server.kubeconfig(), apiServers }],
  });
  expect(lines.slice(1)).toEqual(
    matching(
      /^ok {4}API server a\/127.0.0.1:\d+: \/readyz passes$/,
      /^FAIL {2}API server a\/127.0.0.1:\d+: unreachable: connection refused$/,
    ),
  );
});

test("a member's Secret that may not be read is named, with the rule that is missing", async () => {
  await withMembers();
  const root = "/apis/rbac.authorization.k8s.io/v1";
  const metadata = { name: "lister" };
  const rules = [
    { apiGroups: ["cluster.karmada.io"], resources: ["clusters"], verbs: ["list", "watch"] },
  ];
  await write(server, "POST", `${root}/clusterroles`, { metadata, rules });
  await write(server, "POST", `${root}/clusterrolebindings`, {
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", ...metadata },
    subjects: [{ kind: "User", ...metadata }],
  });
  const kubeconfig = server.kubeconfig({ token: server.tokens.lister });
  const { lines } = await check({ clusters: [{ name: "hub", kubeconfig, karmada: true }] });
  expect(lines.slice(1)).toEqual(
    matching(
      /^ok {4}watch hub\/karmada-members: listed and watched 2 objects$/,
      /^ok {4}member hub\/pull: .*only Karmada's verdict is shown$/,
      /^FAIL {2}member hub\/push: RBAC: Secret karmada-cluster\/push cannot be read from the hub/,
      /in a Role in karmada-cluster: { .*\[secrets\], resourceNames: \["push"\], verbs: \[get\] }$/,
    ),
  );
});

test("the shipped RBAC and the documented etcd role are enough, for the check and the server", async () => {
  await withMembers();
  await apply("deploy/rbac.yaml");
  await apply("deploy/rbac-karmada.yaml");
  const account = "/api/v1/namespaces/watchglass/serviceaccounts/watchglass";
  const { token } = (await write(server, "POST", `${account}/token`, { spec: {} })).status;
  const watch = [{ resource: "nodes" }, { resource: "deployments.apps" }];
  const audit = "200ms";
  const config = {
    etcd: [{ name: "gw", endpoints: [guarded.url], ...reader, audit }],
    clusters: [
      { name: "hub", kubeconfig: server.kubeconfig({ token }), karmada: true, watch, audit },
    ],
  };
  const { code, lines, builtIns } = await check(config);
  expect(builtIns).toEqual(builtInsOf({ karmada: true }).map(() => expect.stringMatching(/^ok/)));
  expect(lines).toEqual(matching(...Array(7).fill(/^ok/)));
  expect(code).toBe(0);

  const { state } = await serveForTest(config);
  const audited = { status: "live", audit: { at: expect.any(String) } };
  await expect.poll(state).toMatchObject({
    watches: Array(4).fill(audited),
    nodes: [{ upstream: "gw/upstreams/1" }],
    clusters: [{ ready: "True" }, { name: "hub/pull" }, { name: "hub/push", ready: "True" }],
  });
  expect(
    (await state()).watches.flatMap((each) => each.lastError ?? each.audit.error ?? []),
  ).toEqual([]);
});

test("check and wait give an exec plugin its own time, which is longer than a request's", async () => {
  const { kubeconfig, write } = kubeconfigDir();
  const apiVersion = "client.authentication.k8s.io/v1";
  const credential = { apiVersion, kind: "ExecCredential", status: { token: server.adminToken } };
  write("slow", `#!/bin/sh\nsleep 9\necho '${JSON.stringify(credential)}'`, 0o700);
  const cluster = { server: server.url, "certificate-authority": server.caFile };
  const file = kubeconfig(cluster, { exec: { apiVersion, command: "./slow" } });
  const [checked, waited] = await Promise.all([
    check({ clusters: [{ name: "c", kubeconfig: file, watch: [{ resource: "nodes" }] }] }),
    runBin(["wait", "ns/default", "--for=create", "--timeout=0", "--kubeconfig", file]).ended,
  ]);
  expect(checked).toMatchObject({ code: 0, lines: matching(/^ok +cluster c/, /^ok +watch c/) });
  expect(waited).toMatchObject({ code: 0, stdout: expect.stringContaining("condition met") });
});

test("a member in probes.deny is named as denied, and its hub is still tried", async () => {
  await withMembers();
  const { lines } = await check({
    probes: { deny: ["127.0.0.0/8"] },
    clusters: [{ name: "hub", kubeconfig: server.kubeconfig(), karmada: true }],
  });
  expect(lines).toContain("FAIL  member hub/push: denied: not probed: 127.0.0.1 is in probes.deny");
  expect(lines[0]).toMatch(/^ok +cluster hub/);
});
