import { expect, test } from "vitest";
import { planUpstream } from "./plan-upstream";
import { upstreamSchema } from "../config/upstream-schema";

function plan(upstream, active = {}) {
  const parsed = upstreamSchema.parse({
    nodes: { "10.0.0.1:80": 1 },
    checks: { active },
    ...upstream,
  });
  const definition = { id: "gw/upstreams/1", watch: "gw", routes: [], upstream: parsed };
  return planUpstream(definition, { probe: true, methods: ["GET", "POST"], hasGateways: false });
}
const target = (upstream, active) => plan(upstream, active).nodes[0].target;

test.each([
  [{ nodes: { "[::1]:81": 1, "10.0.0.1:80": 0 } }, { "10.0.0.1:80": 0, "[::1]:81": 1 }],
  [
    { nodes: { "a.test": 1, "[::1]": 2, "::2": 3 } },
    { "a.test:80": 1, "[::1]:80": 2, "[::2]:80": 3 },
  ],
  [{ nodes: [{ host: "::1", port: 81, weight: 1, priority: -1 }] }, { "[::1]:81": 1 }],
  [{ nodes: [{ host: "[::1]", weight: 1 }], scheme: "https" }, { "[::1]:443": 1 }],
  [{ nodes: { "a.test": 1 }, scheme: "grpcs" }, { "a.test:443": 1 }],
  [{ nodes: { "a.test": 1, "a.test:80": 2 } }, { "a.test:80": 3 }],
  [{ nodes: {} }, {}],
  [{ nodes: [] }, {}],
])("%j has the nodes %j, and all are probed", (upstream, expected) => {
  const probed = plan(upstream).nodes.filter((node) => node.target);
  expect(Object.fromEntries(probed.map((node) => [node.address, node.weight]))).toEqual(expected);
});

test("an empty check has APISIX's defaults, and is plain HTTP even for an https upstream", () => {
  const { spec, concurrency, nodes } = plan({ scheme: "https" });
  expect(spec.check).toEqual({
    type: "http",
    path: "/",
    timeoutMs: 1000,
    healthyIntervalMs: 1000,
    unhealthyIntervalMs: 1000,
    healthyStatuses: [200, 302],
    unhealthyStatuses: [404, 429, 500, 501, 502, 503, 504, 505],
    thresholds: { success: 2, http: 5, tcp: 2, timeout: 3 },
  });
  expect(concurrency).toBe(10);
  expect(nodes[0].target).toEqual({
    host: "10.0.0.1",
    port: 80,
    timeoutMs: 1000,
    request: "GET / HTTP/1.1\r\nConnection: close\r\nHost: 10.0.0.1\r\n\r\n",
  });
});

test.each([
  [0.25, 250],
  [0, 60_000],
  [1e12, 86_400_000],
])("a timeout of %d is %i ms", (timeout, ms) => {
  expect(target({}, { timeout }).timeoutMs).toBe(ms);
});

const named = { nodes: { "node.test:80": 1 } };
test.each([
  [
    { ...named, pass_host: "rewrite", upstream_host: "up.test:8443" },
    "check.test",
    "up.test:8443",
    "up.test",
  ],
  [{ ...named, upstream_host: "up.test" }, "check.test", "check.test", "check.test"],
  [{ ...named, pass_host: "node" }, "check.test", "node.test", "node.test"],
  [named, undefined, "node.test", "node.test"],
  [{}, "check.test", "check.test", "check.test"],
  [{}, undefined, "10.0.0.1", "10.0.0.1"],
  [{ nodes: { "[::1]:80": 1 } }, undefined, "[::1]", "::1"],
])("%j with the check host %s sends Host %s and verifies %s", (upstream, host, header, name) => {
  const { request, tls } = target(upstream, { type: "https", host });
  expect(request).toContain(`\r\nHost: ${header}\r\n`);
  expect(tls).toEqual({ name, verify: true });
});

test("the check's port is dialled, its host is not, and the node keeps its own address", () => {
  expect(plan({}, { host: "check.test", port: 9000 }).nodes).toMatchObject([
    { address: "10.0.0.1:80", target: { host: "10.0.0.1", port: 9000 } },
  ]);
});

test("method, query, headers and body are sent as the gateway sends them", () => {
  const active = {
    http_method: "POST",
    http_path: "/h?a=1",
    req_headers: ["A: 1", "B: 2"],
    http_req_body: "é",
  };
  expect(target({}, active).request).toBe(
    "POST /h?a=1 HTTP/1.1\r\nConnection: close\r\nA: 1\r\nB: 2\r\nHost: 10.0.0.1\r\nContent-Length: 2\r\n\r\né",
  );
});

test("line breaks in the path or the headers never split the request", () => {
  const req_headers = ["A: 1\r\n\r\nDELETE / HTTP/1.1", "B: 1\nC: 2", "D: \r", "", "E: 5"];
  expect(target({}, { http_path: "/a\r\nX:1", req_headers }).request).toBe(
    "GET /a%0D%0AX:1 HTTP/1.1\r\nConnection: close\r\nE: 5\r\nHost: 10.0.0.1\r\n\r\n",
  );
});

const complete = { healthy: {}, unhealthy: {} };
test.each([
  [{}, { ...complete, req_headers: [""] }, "is not sent"],
  [{}, { ...complete, http_path: "/\n" }, "percent-encoded"],
  [{ nodes: { "unix:/run/a.sock": 1 } }, complete, "Left out of nodes"],
  [{ nodes: undefined, service_name: "a", discovery_type: "dns" }, complete, "service discovery"],
  [{ checks: { active: complete, passive: {} } }, {}, "also runs passive checks"],
  [{ checks: { passive: {} } }, {}, "Only passive checks"],
  [{ checks: undefined }, {}, "No active check"],
])("%j with the check %j has the one note %j", (upstream, active, note) => {
  expect(plan(upstream, active).spec.notes).toEqual([expect.stringContaining(note)]);
});
