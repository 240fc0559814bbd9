/** The demo's imaginary shop, as its APISIX holds it. Backends stand in for the nodes. */

export interface Pool {
  /** Under the prefix. A route or a service holds its upstream inline. */
  key: string;
  /** The usual delay of each node's answers. */
  latenciesMs: number[];
  upstream: { name?: string; scheme?: "https" | "tcp"; [setting: string]: unknown };
  holder?: object;
}

export const prefix = "/apisix";

/** Every secret in the demo starts with this, and none may ever show. */
export const fakeSecret = "demo-secret";

function checked(active: object, intervalSeconds = 1) {
  const healthy = { interval: intervalSeconds, successes: 2 };
  const unhealthy = { interval: 1, http_failures: 3, tcp_failures: 3, timeouts: 3 };
  return { checks: { active: { timeout: 3, healthy, unhealthy, ...active } } };
}

const healthz = checked({ http_path: "/healthz" });

export function paymentChecks(timeout: number) {
  return checked({
    type: "https",
    timeout,
    http_path: "/status",
    https_verify_certificate: false,
    req_headers: [`Authorization: Bearer ${fakeSecret}-probe`],
  });
}

export const pools: Pool[] = [
  {
    key: "upstreams/storefront",
    latenciesMs: [9, 12, 10, 14],
    upstream: { name: "Storefront", ...healthz },
  },
  {
    key: "upstreams/catalog",
    latenciesMs: [18, 22, 25],
    upstream: { name: "Catalog API", ...healthz },
  },
  {
    key: "upstreams/checkout",
    latenciesMs: [32, 38, 29],
    upstream: { name: "Checkout", retries: 2, ...checked({ http_path: "/ready" }) },
  },
  {
    key: "upstreams/payments",
    latenciesMs: [64, 81],
    upstream: { name: "Payments", scheme: "https", ...paymentChecks(3) },
  },
  {
    key: "upstreams/search",
    latenciesMs: [45, 52, 140],
    upstream: { name: "Search", type: "ewma", ...checked({ http_path: "/_cluster/health" }, 2) },
  },
  {
    key: "upstreams/sessions",
    latenciesMs: [0, 0],
    upstream: { name: "Session cache", scheme: "tcp", ...checked({ type: "tcp" }, 2) },
  },
  { key: "upstreams/legacy-cms", latenciesMs: [90], upstream: { name: "Legacy CMS" } },
  {
    key: "services/accounts",
    latenciesMs: [15, 19],
    upstream: healthz,
    holder: { name: "Accounts", plugins: { "key-auth": {} } },
  },
  {
    key: "routes/images",
    latenciesMs: [5],
    upstream: checked({ http_path: "/ping" }, 2),
    holder: route("Product images", "/img/*", {}),
  },
];

export function route(name: string, uri: string, settings: object) {
  return { name, uri, host: "shop.example.com", status: 1, priority: 0, ...settings };
}

export const folders = [
  "consumers",
  "global_rules",
  "plugin_configs",
  "routes",
  "services",
  "ssls",
  "stream_routes",
  "upstreams",
];

/** Everything that has no nodes of its own, by key. */
export const objects: Record<string, object> = {
  "routes/home": route("Storefront", "/*", { upstream_id: "storefront" }),
  "routes/products": route("Products", "/api/products/*", { upstream_id: "catalog" }),
  "routes/categories": route("Categories", "/api/categories/*", { upstream_id: "catalog" }),
  "routes/search": route("Search", "/api/search", { upstream_id: "search", methods: ["GET"] }),
  "routes/cart": route("Cart", "/api/cart/*", { service_id: "orders" }),
  "routes/checkout": route("Checkout", "/api/checkout", {
    service_id: "orders",
    methods: ["POST"],
  }),
  "routes/pay": route("Payments", "/api/pay/*", {
    upstream_id: "payments",
    plugins: { "proxy-rewrite": { headers: { set: { "X-Api-Key": `${fakeSecret}-psp` } } } },
  }),
  "routes/account": route("Account", "/api/account/*", { service_id: "accounts" }),
  "routes/blog": route("Blog", "/blog/*", { upstream_id: "legacy-cms" }),
  "routes/old-search": route("Search v1", "/search.php", { upstream_id: "search", status: 0 }),
  "stream_routes/sessions": { server_port: 6379, upstream_id: "sessions" },
  "services/orders": { name: "Orders", upstream_id: "checkout" },
  "global_rules/metrics": { plugins: { prometheus: {} } },
  "consumers/mobile_app": {
    username: "mobile_app",
    plugins: { "key-auth": { key: `${fakeSecret}-mobile` } },
  },
  "consumers/warehouse": {
    username: "warehouse",
    plugins: { "basic-auth": { username: "warehouse", password: `${fakeSecret}-warehouse` } },
  },
};
