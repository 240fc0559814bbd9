import { afterEach, beforeEach, expect, test, vi } from "vitest";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { startStore } from "@/test/start-store";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const blocks = { healthy: {}, unhealthy: {} };
const checked = (active) => ({ checks: { active: { ...blocks, ...active } } });
const split = (upstream_id) => ({
  plugins: { "traffic-split": { rules: [{ weighted_upstreams: [{ upstream_id }] }] } },
});

test("a sound store has no findings", () => {
  const route = { upstream_id: 1, service_id: "s", ...split("1") };
  const store = startStore({ "routes/7": route, "services/s": {}, "upstreams/1": forgotten });
  expect(store.reporter.ofType("finding.raised")).toEqual([]);
});

test.each([
  ["routes/7", { upstream_id: 9 }, "upstream_id", "upstreams/9"],
  ["stream_routes/7", { service_id: "s" }, "service_id", "services/s"],
  ["routes/7", { plugin_config_id: "p" }, "plugin_config_id", "plugin_configs/p"],
  ["services/s", { upstream_id: "9" }, "upstream_id", "upstreams/9"],
  ["plugin_configs/p", split(9), "upstream_id in traffic-split", "upstreams/9"],
])("%s with %j dangles for as long as its target is absent", (path, value, field, target) => {
  const { findings, put, list } = startStore({ [path]: value });
  const dangling = [`/apisix/${path}: ${field} names ${target}, which does not exist.`];
  expect(findings()).toEqual(dangling);
  put(target, forgotten);
  expect(findings()).toEqual([]);
  list({ [path]: value });
  expect(findings()).toEqual(dangling);
});

test.each([
  [checked({ http_pth: "/" }), "checks.active.http_pth is ignored: did you mean http_path?"],
  [checked({ httpPath: "/" }), "checks.active.httpPath is ignored: did you mean http_path?"],
  [checked({ path: "/" }), "checks.active.path is ignored: did you mean http_path?"],
  [
    checked({ unhealthy: { tcp_failure: 1 } }),
    "checks.active.unhealthy.tcp_failure is ignored: did you mean tcp_failures?",
  ],
  [
    checked({ interval: 5 }),
    "checks.active.interval is ignored: did you mean healthy.interval or unhealthy.interval?",
  ],
  [{ checks: { activ: {} } }, "checks.activ is ignored: did you mean active?"],
  [{ check: {} }, "check sets no check: did you mean checks?"],
  [
    checked({ "X-Token: hunter2": 1, constructor: 1 }),
    "checks.active has a key that APISIX does not know, and ignores.",
  ],
  [
    { checks: { active: { healthy: {} } } },
    "checks.active has no unhealthy block, so the gateway does not probe unhealthy nodes. Watchglass takes the interval as 1 s.",
  ],
  [
    { checks: { active: [] } },
    "checks.active has no healthy block and no unhealthy block, so the gateway does not probe any node. Watchglass takes the interval as 1 s.",
  ],
])("an upstream with %j is told: %s", (fields, message) => {
  const upstream = { nodes: {}, ...fields };
  const findings = startStore({ "upstreams/1": upstream, "routes/7": { upstream } }).findings();
  // APISIX also refuses some of these outright, which has its own tests.
  expect(findings.filter((each) => !each.includes("The value is invalid"))).toEqual([
    `/apisix/upstreams/1: ${message}`,
    `/apisix/routes/7: ${message}`,
  ]);
});

test("a finding is raised once, however often its key is written or listed", () => {
  const { put, list, reporter } = startStore({ "routes/7": { upstream_id: 9 } });
  put("routes/7", { upstream_id: 9, update_time: 1 });
  list({ "routes/7": { upstream_id: "9" } });
  expect(reporter.events).toMatchObject([
    { type: "finding.raised", kind: "dangling_reference", source: "gw", object: "gw/routes/7" },
  ]);
});
