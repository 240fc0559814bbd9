import { expect, test } from "vitest";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { staticUpstreamSchema, upstreamSchema } from "./upstream-schema";

const nodes = { "127.0.0.1:80": 1 };
const active = (settings) => ({ checks: { active: settings } });

test("the upstream of the forgotten-node report is valid in etcd and in the config", () => {
  expect(upstreamSchema.parse(forgotten).checks).toEqual(forgotten.checks);
  expect(staticUpstreamSchema.parse({ ...forgotten, id: 7 }).id).toBe("7");
});

test("the config takes the APISIX keys that have no bearing on a probe", () => {
  const upstream = {
    id: "a",
    nodes: [{ host: "::1", weight: 0, priority: -1, metadata: { zone: "a" } }],
    desc: "",
    labels: { team: "x" },
    timeout: { connect: 1, send: 1, read: 1 },
    keepalive_pool: { size: 1 },
    tls: { verify: true },
    checks: { active: {}, passive: { healthy: { successes: 0 }, unhealthy: { timeouts: 7 } } },
  };
  expect(staticUpstreamSchema.safeParse(upstream).error).toBeUndefined();
});

test.each([
  [{ cheks: {} }, "", 'Unrecognized key: "cheks"'],
  [active({ httpPath: "/" }), "checks.active", 'Unrecognized key: "httpPath"'],
  [active({ healthy: { success: 1 } }), "checks.active.healthy", 'Unrecognized key: "success"'],
  [{ nodes: [{ host: "a", weight: 1, prot: 1 }] }, "nodes.0", 'Unrecognized key: "prot"'],
  [{ nodes: { "a:99999": 1 } }, "nodes.a:99999", "a port from 1 to 65535"],
])("%j is refused in the config, and passes in etcd", (fields, path, rule) => {
  const [issue] = staticUpstreamSchema.safeParse({ id: 1, nodes, ...fields }).error.issues;
  expect([issue.path.join("."), issue.message]).toEqual([path, expect.stringContaining(rule)]);
  expect(upstreamSchema.safeParse({ nodes, ...fields }).error).toBeUndefined();
});

test.each([
  [{ nodes: undefined }, "nodes", "is required"],
  [{ nodes: "a:80" }, "nodes", "must map addresses to weights"],
  [{ nodes: { a: -1 } }, "nodes.a", "0 or more"],
  [{ nodes: [{ host: "a", port: 0, weight: 1 }] }, "nodes.0.port", "from 1 to 65535"],
  [{ nodes: [{ host: "a\r\nX: 1", weight: 1 }] }, "nodes.0.host", "host name or an IP address"],
  [{ upstream_host: "a\n" }, "upstream_host", "host name or an IP address"],
  [active({ host: "a\r\nX: 1" }), "checks.active.host", "host name or an IP address"],
  [active({ http_method: "GET /\r\n" }), "checks.active.http_method", "an HTTP method"],
  [active({ type: "udp" }), "checks.active.type", "one of http, https, tcp"],
  [active({ timeout: "1s" }), "checks.active.timeout", "a number of seconds"],
  [active({ healthy: { interval: 0 } }), "checks.active.healthy.interval", "0.01 or more"],
])("%j is refused in both, with the rule", (fields, path, rule) => {
  for (const schema of [upstreamSchema, staticUpstreamSchema]) {
    const [issue] = schema.safeParse({ id: 1, nodes, ...fields }).error.issues;
    expect([issue.path.join("."), issue.message]).toEqual([path, expect.stringContaining(rule)]);
  }
});

test("Lua's empty table stands for an empty list or an empty map", () => {
  const stored = {
    nodes,
    ...active({ req_headers: {}, healthy: { http_statuses: {} }, unhealthy: [] }),
  };
  expect(upstreamSchema.parse(stored).checks.active).toEqual({
    req_headers: [],
    healthy: { http_statuses: [] },
    unhealthy: {},
  });
});
