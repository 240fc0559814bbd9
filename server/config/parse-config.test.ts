import { expect, test } from "vitest";
import { parse } from "yaml";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { formatPath } from "./data-path";
import { exampleFor, EXAMPLES } from "./example-for";
import { parseConfig } from "./parse-config";

const env = { HOME: "/home/op" };
const parsed = (data, more = {}) => parseConfig(data, { dir: "/etc/wg", env: { ...env, ...more } });
const withEtcd = (keys) => ({ etcd: [{ name: "gw", endpoints: ["a:1"], ...keys }] });
const withCluster = (keys) => ({ clusters: [{ name: "prod", ...keys }] });
const withWatch = (...watch) => withCluster({ watch });

function problems(data) {
  try {
    parsed(data);
    return [];
  } catch (error) {
    return error.problems.map(({ path, rule }) => `${formatPath(path)}: ${rule}`);
  }
}

test.each([undefined, {}, { server: null, auth: null, history: {}, etcd: null, clusters: [] }])(
  "an empty config listens on loopback and watches nothing: %j",
  (data) => {
    expect(parsed(data)).toEqual({
      server: { host: "127.0.0.1", port: 4680, basePath: "", allowedHosts: [], frameAncestors: [] },
      changes: { show: [], hide: [] },
      sites: [],
      history: { dir: "/etc/wg/data", retention: 14 * 86_400_000, maxSize: 2 * 1024 ** 3 },
      probes: {
        maxRatePerAddress: 100,
        deny: ["169.254.0.0/16", "fe80::/10"],
        methods: ["GET", "HEAD"],
      },
      etcd: [],
      apisixFiles: [],
      upstreams: [],
      clusters: [],
    });
  },
);

test("sources get their defaults", () => {
  const config = parsed({ ...withEtcd({}), ...withWatch({ resource: "nodes" }) });
  const audit = 300_000;
  expect(config.etcd).toEqual([
    {
      name: "gw",
      endpoints: ["http://a:1"],
      prefix: "/apisix/",
      layout: "apisix",
      probe: true,
      gateways: [],
      audit,
    },
  ]);
  expect(config.clusters).toEqual([
    {
      name: "prod",
      kubeconfig: ["/home/op/.kube/config"],
      inCluster: false,
      karmada: false,
      builtInWatches: true,
      apiServers: [],
      grace: 300_000,
      eventMessages: true,
      audit,
      probe: { interval: 5000, timeout: 5000, failureThreshold: 30_000, successThreshold: 30_000 },
      watch: [{ id: "nodes", resource: "nodes" }],
    },
  ]);
});

test.each([
  [{ prefix: "/gw" }, "/gw/"],
  [{ prefix: "/gw//" }, "/gw/"],
  [{ layout: "raw", prefix: "/gw" }, "/gw"],
  [{ layout: "raw" }, ""],
])("the prefix of %j is %j", (keys, prefix) => {
  expect(parsed(withEtcd(keys)).etcd[0].prefix).toBe(prefix);
});

test.each([
  [{ endpoints: "a:1, b,a:1" }, ["http://a:1", "http://b:2379"]],
  [{ endpoints: ["HTTPS://a:443/", "[::1]:2"] }, ["https://a:443", "https://[::1]:2"]],
  [{ endpoints: ["a:1"], tls: {} }, ["https://a:1"]],
])("the endpoints of %j are %j", (keys, endpoints) => {
  expect(parsed(withEtcd(keys)).etcd[0].endpoints).toEqual(endpoints);
});

test.each([
  ["1m30s", 90_000],
  ["500ms", 500],
  ["1.5h", 5_400_000],
  ["10 s", 10_000],
  [0, 0],
])("the duration %j is %d ms", (failureThreshold, ms) => {
  const { probe } = parsed(withCluster({ probe: { failureThreshold } })).clusters[0];
  expect(probe.failureThreshold).toBe(ms);
});

test.each([
  ["a", "http://a:9090"],
  ["127.0.0.1:9092/", "http://127.0.0.1:9092"],
  ["HTTPS://a/control/", "https://a/control"],
  ["http://[::1]:9090/v1/healthcheck", "http://[::1]:9090"],
])("the gateway %s is at %s", (gateways, url) => {
  expect(parsed(withEtcd({ gateways })).etcd[0].gateways).toEqual([
    { control: url, staleAfter: 30_000 },
  ]);
});

test.each([
  [{ metrics: "a" }, { metrics: "http://a:9091/apisix/prometheus/metrics" }],
  [{ metrics: "https://a/metrics" }, { metrics: "https://a/metrics" }],
  [{ metrics: "", version: "" }, {}],
  [{ staleAfter: "2m" }, { staleAfter: 120_000 }],
  [{ version: 3.18 }, { version: "3.18" }],
  [{ version: "v3.10.0-debian" }, { version: "3.10.0" }],
])("a gateway with %j has %j, and counts once", (given, read) => {
  const gateways = ["a", { control: "a", ...given }];
  expect(parsed(withEtcd({ gateways })).etcd[0].gateways).toEqual([
    { control: "http://a:9090", staleAfter: 30_000, ...read },
  ]);
});

test.each([
  [{ maxSize: "500MB" }, { maxSize: 500_000_000 }],
  [{ maxSize: "1.5 Gi" }, { maxSize: 1.5 * 1024 ** 3 }],
  [{ maxSize: 1_048_576 }, { maxSize: 1_048_576 }],
  [{ retention: "2y" }, { retention: 730 * 86_400_000 }],
])("the history limit %j is %j", (history, limit) => {
  expect(parsed({ history }).history).toMatchObject(limit);
});

test("a default check may be written whole or as its active block, at the top or under probes", () => {
  const active = { http_path: "/up" };
  expect(parsed({ defaultCheck: active }).probes.defaultCheck).toEqual({ active });
  expect(parsed({ probes: { defaultCheck: { active } } }).probes.defaultCheck).toEqual({ active });
  expect(parsed(withEtcd({ defaultCheck: active })).etcd[0].defaultCheck).toEqual({ active });
});

test("a kubeconfig may be several files, and defaults to KUBECONFIG", () => {
  const files = (keys, more) => parsed(withCluster(keys), more).clusters[0].kubeconfig;
  expect(files({ kubeconfig: "a:~/b" })).toEqual(["/etc/wg/a", "/home/op/b"]);
  expect(files({ kubeconfig: ["../a"] })).toEqual(["/etc/a"]);
  expect(files({}, { KUBECONFIG: "/a::/b" })).toEqual(["/a", "/b"]);
  expect(files({ inCluster: true }, { KUBECONFIG: "/a" })).toBeUndefined();
});

test.each(["localhost", "127.8.0.1", "::1", "[::1]"])("%s needs no auth.mode", (host) => {
  expect(problems({ server: { host } })).toEqual([]);
});

test.each(["0.0.0.0", "::", "192.0.2.1", "127.0.0.1.example", "0"])(
  "%s needs auth.mode",
  (host) => {
    expect(problems({ server: { host }, auth: {} })).toEqual([
      expect.stringContaining("auth.mode"),
    ]);
    expect(parsed({ server: { host }, auth: { mode: "none" } }).auth).toEqual({ mode: "none" });
  },
);

test.each([
  ["auth.token: is required", { auth: { mode: "token" } }],
  ["auth.token: must be one line", { auth: { mode: "token", token: "" } }],
  ["auth.trustedProxies: must list", { auth: { mode: "proxy" } }],
  ["auth.token: does nothing", { auth: { mode: "none", token: "x" } }],
  ["auth.token: does nothing", { auth: { token: "x" } }],
  ["auth.editorGroups: does nothing", { auth: { mode: "token", token: "x", editorGroups: "a" } }],
  ["server.basePath: must be a path", { server: { basePath: "/a/../b" } }],
  ["server.basePath: must be a path", { server: { basePath: '/"><script>' } }],
  ["server.basePath: must be a path", { server: { basePath: "https://ops.example/wg" } }],
  ["server.frameAncestors[0]: must be an origin", { server: { frameAncestors: ["*"] } }],
  ["server.frameAncestors[0]: must be an origin", { server: { frameAncestors: "https://a; x" } }],
  ["server.publicUrl: must be the http", { server: { publicUrl: "ops.example" } }],
  ["server.publicUrl: must have no path", { server: { publicUrl: "https://ops.example/wg" } }],
])("a door that would not be shut as written is refused: %s", (problem, data) => {
  expect(problems(data)).toEqual([expect.stringContaining(problem)]);
});

test.each(["/tools/wg", "tools/wg/", "/tools//wg/"])(
  "%s is the base path /tools/wg",
  (basePath) => {
    const server = {
      basePath,
      publicUrl: "https://Ops.example/",
      frameAncestors: "self,https://A.b/",
    };
    expect(parsed({ server }).server).toMatchObject({
      basePath: "/tools/wg",
      publicUrl: "https://ops.example/tools/wg",
      frameAncestors: ["'self'", "https://a.b"],
    });
  },
);

const gw = withEtcd({}).etcd[0];
const upstream = { id: 1, nodes: { "a:1": 1 } };

test.each([
  ["server.host: must be an IP address", { server: { host: "" } }],
  ["server.host: must be an IP address", { server: { host: "localhost:80" } }],
  ["server.port: must be a whole number", { server: { port: 65_536 } }],
  ["server.port: must be a whole number", { server: { port: "" } }],
  ["etcd: must be a list", { etcd: gw }],
  ["etcd[0].name: is required", withEtcd({ name: null })],
  ['etcd[0].name: must not be "static"', withEtcd({ name: "static" })],
  ['etcd[0].name: must not be empty or contain "/"', withEtcd({ name: "a/b" })],
  ["etcd[1].name: must be unique", { etcd: [gw, gw] }],
  ["etcd[0].endpoints: must not be empty", withEtcd({ endpoints: [] })],
  ["etcd[0].endpoints[0]: must be host:port", withEtcd({ endpoints: "2379" })],
  ["etcd[0].endpoints[0]: must be host:port", withEtcd({ endpoints: "a:99999" })],
  ["etcd[0].endpoints[0]: must be host:port", withEtcd({ endpoints: "http://a:1/v3" })],
  ["etcd[0].endpoints[0]: must not hold credentials", withEtcd({ endpoints: "http://u:p@a" })],
  ["etcd[0].endpoints: must not mix", withEtcd({ endpoints: "http://a,https://b" })],
  ["etcd[0].endpoints: must not be http://", withEtcd({ endpoints: "http://a", tls: {} })],
  ["etcd[0].password: is required with username", withEtcd({ username: "u" })],
  ["etcd[0].tls.key: is required with cert", withEtcd({ tls: { cert: import.meta.filename } })],
  ["/etc/wg/ca.pem does not exist", withEtcd({ tls: { ca: "ca.pem" } })],
  ["etcd[0].layout: must be apisix or raw", withEtcd({ layout: "v3" })],
  ["etcd[0].probe: must be true or false", withEtcd({ probe: "maybe" })],
  ["etcd[0].audit: must be a duration with a unit", withEtcd({ audit: 30 })],
  ["etcd[0].audit: must be a duration with a unit", withEtcd({ audit: "-5s" })],
  ["etcd[0].audit: must be from 100ms to 24h", withEtcd({ audit: "0s" })],
  ["etcd[0].audit: must be from 100ms to 24h", withEtcd({ audit: "30d" })],
  ["upstreams[1].id: must be unique", { upstreams: [upstream, { ...upstream, id: "1" }] }],
  ["clusters[0].inCluster: must not be true", withCluster({ inCluster: true, context: "a" })],
  ["watch[1].id: must be unique", withWatch({ resource: "pods" }, { id: "pods", resource: "a" })],
  ['watch[0].id: must not contain "/"', withWatch({ id: "a/b", resource: "pods" })],
  ["watch[0].resource: must be one resource type", withWatch({ resource: "pods/web" })],
  ["watch[0].namespace: must be lower-case", withWatch({ resource: "pods", namespace: "*" })],
  ["gateways[0]: must not hold credentials", withEtcd({ gateways: "http://u:p@a" })],
  ["gateways[0]: must be the address of a Control API", withEtcd({ gateways: "9090" })],
  ["gateways[0]: must be the address of a Control API", withEtcd({ gateways: "ftp://a" })],
  ["gateways[0]: must be the address of a Control API", withEtcd({ gateways: [9090] })],
  ["gateways[0].control: is required", withEtcd({ gateways: [{ metrics: "a" }] })],
  ["Did you mean metrics?", withEtcd({ gateways: [{ control: "a", metric: "a" }] })],
  [
    "metrics: must be the address of",
    withEtcd({ gateways: [{ control: "a", metrics: "a/v1/routes" }] }),
  ],
  ["version: must be in quotes", withEtcd({ gateways: [{ control: "a", version: 3.1 }] })],
  ["version: must be a version", withEtcd({ gateways: [{ control: "a", version: "latest" }] })],
  ["gateways: needs layout: apisix", withEtcd({ layout: "raw", gateways: "a" })],
  ["history.maxSize: must be at least 1MiB", { history: { maxSize: "1MB" } }],
  ["history.maxSize: must be a size", { history: { maxSize: "lots" } }],
  ["history.retention: must be a duration", { history: { retention: 14 } }],
  ["probes.maxRate: must be a number", { probes: { maxRate: 0 } }],
  ["probes.deny[1]: must be an IP address or", { probes: { deny: ["::1", "127.0.0.0/33"] } }],
  ["probes.deny[0]: must be an IP address or", { probes: { deny: "localhost" } }],
  ["defaultCheck.timeout: must be a number", { defaultCheck: { timeout: "1s" } }],
  ["defaultCheck.active.port: must be", withEtcd({ defaultCheck: { active: { port: 0 } } })],
  ["defaultCheck: needs an active block", { defaultCheck: { passive: {} } }],
  ["set only one of them", { defaultCheck: {}, probes: { defaultCheck: {} } }],
  ["Did you mean http_path?", { probes: { defaultCheck: { httpPath: "/" } } }],
  [
    "watch[0].id: is taken",
    withCluster({ karmada: true, watch: [{ id: "karmada-members", resource: "a" }] }),
  ],
  [
    "clusters[1].name: must not be HUB/NAME",
    { clusters: [{ name: "a", karmada: true }, { name: "a/b" }] },
  ],
  ["apiServers[0]: must be an https:// address", withCluster({ apiServers: ["http://a:6443"] })],
  ["apiServers[0]: must be an https:// address", withCluster({ apiServers: ["a:6443/readyz"] })],
  ["apiServers: must not name an address twice", withCluster({ apiServers: "a:1, https://a:1/" })],
  ["Did you mean clusters?", { cluster: [] }],
  ["Did you mean failureThreshold?", withCluster({ probe: { failure_threshold: "1s" } })],
  ["Did you mean username?", withEtcd({ user: "u" })],
  [
    "Did you mean http_path?",
    { upstreams: [{ ...upstream, checks: { active: { httpPath: "/" } } }] },
  ],
  ["history.folder: is not a known key. The keys here are dir", { history: { folder: "a" } }],
])("a mistake is told as: %s", (words, data) => {
  expect(problems(data)).toEqual([expect.stringContaining(words)]);
});

test("rules across keys are reported together with every other problem", () => {
  const data = { server: { host: "::", port: -1 }, etcd: [{ ...gw, audit: 1, username: "u" }, gw] };
  expect(problems(data).map((problem) => problem.split(":")[0])).toEqual([
    "server.port",
    "etcd[0].audit",
    "etcd[0].password",
    "etcd[1].name",
    "server.host",
  ]);
});

test("the examples that errors show are valid", () => {
  const { dir, write } = kubeconfigDir();
  for (const name of ["ca.pem", "client.pem", "client-key.pem"]) write(name, "");
  expect(parseConfig(EXAMPLES, { dir }).etcd[0].tls.ca).toBe(`${dir}/ca.pem`);
  for (const section of Object.keys(EXAMPLES)) {
    expect(problems(parse(exampleFor([section])))).toEqual([]);
  }
});
