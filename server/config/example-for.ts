import { stringify } from "yaml";
import { valueAt, type DataPath } from "./data-path";

const active = {
  type: "http",
  http_path: "/health",
  timeout: 1,
  host: "payments.internal",
  port: 8081,
  https_verify_certificate: true,
  req_headers: ["User-Agent: watchglass"],
  healthy: { interval: 1, successes: 2, http_statuses: [200, 302] },
  unhealthy: {
    interval: 1,
    http_failures: 5,
    tcp_failures: 2,
    timeouts: 3,
    http_statuses: [500, 503],
  },
};

const owned = {
  labels: { env: "prod" },
  labelsFrom: ["team"],
  runbook: "https://wiki.example.com/on-call",
};

/** A valid value for every key, from which errors take their examples. */
export const EXAMPLES = {
  server: {
    host: "127.0.0.1",
    port: 4680,
    basePath: "/watchglass",
    publicUrl: "https://ops.example.com",
    allowedHosts: ["ops.example.com"],
    frameAncestors: ["https://portal.example.com"],
  },
  auth: {
    mode: "proxy",
    token: "${WATCHGLASS_TOKEN}",
    sessionLifetime: "12h",
    trustedProxies: ["10.0.0.0/8"],
    userHeader: "X-Forwarded-User",
    groupsHeader: "X-Forwarded-Groups",
    editorGroups: ["sre"],
    viewerGroups: ["engineering"],
  },
  history: {
    dir: "./data",
    retention: "14d",
    maxSize: "2GiB",
    postgres: "postgres://watchglass:${PG_PASSWORD}@db:5432/watchglass",
  },
  changes: { show: ["plugins.proxy-rewrite.uri"], hide: ["spec.replicas"] },
  probes: {
    maxRate: 200,
    maxRatePerAddress: 100,
    deny: ["169.254.0.0/16", "fe80::/10"],
    methods: ["GET", "HEAD"],
  },
  etcd: [
    {
      name: "gw",
      endpoints: ["https://127.0.0.1:2379"],
      metrics: ["http://127.0.0.1:2381"],
      cluster: "prod",
      prefix: "/apisix",
      ...owned,
      layout: "apisix",
      site: "eu",
      probe: true,
      audit: "5m",
      username: "watchglass",
      password: "${ETCD_PASSWORD}",
      tls: { ca: "./ca.pem", cert: "./client.pem", key: "./client-key.pem", sni: "etcd.internal" },
      gateways: [
        {
          control: "http://127.0.0.1:9090",
          metrics: "http://127.0.0.1:9091/apisix/prometheus/metrics",
          staleAfter: "30s",
          version: "3.9.1",
        },
      ],
    },
  ],
  apisixFiles: [
    {
      name: "edge",
      file: "./apisix.yaml",
      ...owned,
      site: "eu",
      probe: true,
      gateways: [{ control: "http://127.0.0.1:9090" }],
    },
  ],
  sites: [{ name: "eu", token: "${EU_AGENT_TOKEN}" }],
  upstreams: [
    {
      id: "payments",
      site: "eu",
      nodes: { "127.0.0.1:8080": 1 },
      checks: { active },
    },
  ],
  clusters: [
    {
      name: "prod",
      kubeconfig: "~/.kube/config",
      context: "prod",
      inCluster: false,
      audit: "5m",
      probe: { interval: "5s", timeout: "5s", failureThreshold: "30s", successThreshold: "30s" },
      ...owned,
      karmada: false,
      builtInWatches: true,
      apiServers: ["https://10.0.1.1:6443", "https://10.0.1.2:6443"],
      watch: [
        {
          id: "web",
          resource: "deployments.apps",
          namespace: "shop",
          name: "web",
          labelSelector: "app=web",
          fieldSelector: "metadata.name!=canary",
        },
      ],
    },
  ],
  alerts: {
    fireAfter: "30s",
    resolveAfter: "30s",
    groupWait: "10s",
    receivers: [
      {
        name: "pager",
        type: "alertmanager",
        url: "http://127.0.0.1:9093",
        headers: { Authorization: "Bearer ${ALERT_TOKEN}" },
        labels: { team: "platform" },
        match: { team: "pay" },
        minSeverity: "critical",
        kinds: ["upstream_down", "cluster_not_ready"],
      },
    ],
    heartbeat: { interval: "1m", url: "https://switch.example.com/ping" },
  },
};

const RECEIVERS = "[ { name: pager, type: alertmanager, url: http://127.0.0.1:9093 } ]";

/** Stand in for the sections that are too long to show whole. */
const SHORT = new Map([
  ["server", "{ host: 127.0.0.1, port: 4680 }"],
  ["auth", '{ mode: token, token: "${WATCHGLASS_TOKEN}" }'],
  ["mode", "token"],
  ["etcd", "[ { name: gw, endpoints: [ http://127.0.0.1:2379 ] } ]"],
  ["apisixFiles", "[ { name: edge, file: ./apisix.yaml } ]"],
  ["gateways", "[ http://127.0.0.1:9090 ]"],
  ["upstreams", '[ { id: payments, nodes: { "127.0.0.1:8080": 1 } } ]'],
  ["checks", "{ active: { http_path: /health } }"],
  ["defaultCheck", "{ http_path: /health }"],
  ["active", "{ http_path: /health }"],
  ["clusters", "[ { name: prod, kubeconfig: ~/.kube/config } ]"],
  ["watch", "[ { resource: deployments.apps, namespace: shop } ]"],
  ["alerts", `{ receivers: ${RECEIVERS} }`],
  ["receivers", RECEIVERS],
]);

/** No one `auth` can hold these and a proxy's keys. */
const OIDC = {
  issuer: "https://id.example.com",
  clientId: "watchglass",
  clientSecret: "${OIDC_SECRET}",
  scopes: ["profile", "email", "groups"],
  userClaim: "email",
  groupsClaim: "groups",
};

/** A line of YAML that is valid at `path`, or else at the nearest key above it. */
export function exampleFor(path: DataPath): string {
  const key = path.at(-1);
  if (key === undefined) return exampleFor(["etcd"]);
  const value = exampleAt(path);
  if (typeof key !== "string" || value === undefined) return exampleFor(path.slice(0, -1));
  const flow = stringify(value, { collectionStyle: "flow", lineWidth: 0 }).trim();
  return `${key}: ${SHORT.get(key) ?? flow}`;
}

function exampleAt(path: DataPath): unknown {
  if (path.at(-1) === "routingKey") return "${PAGERDUTY_KEY}";
  const inFirstItems = path.map((step) => (typeof step === "number" ? 0 : step));
  if (path[0] === "auth" && String(path[1]) in OIDC) return valueAt(OIDC, inFirstItems.slice(1));
  const check = path.indexOf("defaultCheck");
  if (check === -1) return valueAt(EXAMPLES, inFirstItems);
  return valueAt({ active, ...active }, inFirstItems.slice(check + 1));
}
