import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { failingIn } from "@/lib/alerts/tracker";
import { ruleOf } from "@/lib/alerts/rules";
import { healthOf, subjectsOf } from "@/lib/core/health";
import { healthFindings } from "@/lib/kinds/finding/health-findings";
import { keywordsOf } from "@/lib/kinds/upstream/upstream";
import { project } from "@/lib/protocol/cards/project";
import aiRoute from "@/test/data/ai-route.json";
import { startStore } from "@/test/start-store";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const checks = { active: { healthy: {}, unhealthy: {} } };
const at = (...ports) => ({
  nodes: Object.fromEntries(ports.map((port) => [`127.0.0.1:${port}`, 1])),
  checks,
});
const pages = ({ reporter }) =>
  [...failingIn(reporter.state(), Date.now()).values()].map(({ seen }) => seen.kind).sort();

test("a dead upstream pages only while an enabled route uses it", async () => {
  const lab = startStore({ "routes/ok": { upstream: at(1980) }, "upstreams/1": at(1) });
  const state = () => lab.reporter.state();
  const reading = () =>
    subjectsOf(state(), "nodes").find(({ name }) => name === "127.0.0.1:1").reading;
  await vi.advanceTimersByTimeAsync(5000);
  expect([pages(lab), healthOf(state()).tone, reading().label]).toEqual([
    [],
    "ok",
    "Failing, unused",
  ]);

  lab.put("routes/1", { upstream_id: 1 });
  expect([pages(lab), reading().tone]).toEqual([["node_down", "upstream_down"], "bad"]);

  lab.put("routes/1", { upstream_id: 1, status: 0 });
  lab.reporter.emit({ type: "watch.removed", watch: "gw" });
  expect(pages(lab)).toEqual([]);
  const why = { is: "removed", why: "no enabled route uses it" };
  expect(ruleOf("upstream_down").ending("gw/upstreams/1", state())).toEqual(why);
  expect(ruleOf("node_down").ending("gw/upstreams/1@127.0.0.1:1", state())).toEqual(why);

  const rules = [{ weighted_upstreams: [{ upstream_id: 1 }] }];
  lab.put("global_rules/1", { plugins: { "traffic-split": { rules } } });
  expect(pages(lab)).toEqual(["node_down", "upstream_down"]);
});

test.each([
  { "routes/1": { upstream_id: 1, priority: "${{RANK}}" } },
  { "routes/1": { upstream_id: 1, status: "on", plugins: 5 } },
  { "routes/1": { service_id: "s" }, "services/s": { upstream_id: 1, name: 5 } },
])("a dead upstream pages though %j has never been valid", async (values) => {
  const lab = startStore({ "routes/ok": { upstream: at(1980) }, "upstreams/1": at(1), ...values });
  await vi.advanceTimersByTimeAsync(5000);
  expect(pages(lab)).toEqual(["node_down", "upstream_down"]);
  lab.put("routes/1", { upstream_id: 1, status: 0, priority: "high" });
  lab.remove("services/s");
  expect(pages(lab)).toEqual([]);
});

test("a route whose own upstream has never been valid is unchecked, and is found by its URI", () => {
  const upstream = { nodes: 5, tls: { client_key: "hunter2" } };
  const lab = startStore({ "routes/1": { name: "Basket", uri: "/cart?key=hunter2", upstream } });
  const state = lab.reporter.state();
  expect(healthOf(state).unchecked).toMatchObject([{ why: expect.stringContaining("invalid") }]);
  expect(keywordsOf(lab.upstream("routes/1")).split("\n")).toContain("/cart");
  expect(pages(lab)).toEqual([]);
  expect(JSON.stringify(lab.reporter.events)).not.toContain("hunter2");
});

test("unused nodes that are long gone are no sign that the network is", async () => {
  const { reporter } = startStore({ "upstreams/1": at(1, 2, 3, 4) });
  await vi.advanceTimersByTimeAsync(5000);
  expect(healthFindings(reporter.state(), undefined).map(({ kind }) => kind)).not.toContain(
    "no_node_reachable",
  );
});

test.each([
  [{ mocking: {} }, []],
  [{ redirect: { uri: "/new" } }, []],
  [{ redirect: { http_to_https: true } }, ["upstream_down"]],
  [{ mocking: { _meta: { disable: true } } }, ["upstream_down"]],
])("a route with the plugins %j and no nodes pages %j", (plugins, expected) => {
  expect(pages(startStore({ "routes/1": { plugins, upstream: { nodes: {} } } }))).toEqual(expected);
});

test("a plugin's own checks are listed as unchecked, and its key goes nowhere", async () => {
  const lab = startStore({ "routes/ai": aiRoute });
  await vi.advanceTimersByTimeAsync(5000);
  const state = lab.reporter.state();
  expect(healthOf(state).unchecked).toMatchObject([
    {
      what: "Upstream gw/routes/ai/ai-proxy-multi",
      why: expect.stringContaining("ai-proxy-multi"),
    },
  ]);
  expect([pages(lab), lab.probe.mock.calls]).toEqual([[], []]);
  expect(JSON.stringify(lab.reporter.events)).not.toContain("canary");
  expect(healthOf(project(state, { view: "overview", q: "" })).tone).not.toBe("bad");
});

test("a search finds a route by any URI, host, id or name, and a card's filter by no more than before", () => {
  const route = { name: "Basket", uris: ["/cart", "/bag?key=hunter2"], service_id: "s" };
  const { reporter } = startStore({
    "services/s": { hosts: ["shop.test"], upstream: at(1980) },
    "routes/r-17": route,
  });
  const state = reporter.state();
  const [{ keywords }] = subjectsOf(state, "nodes");
  expect(keywords.split("\n")).toEqual(
    expect.arrayContaining(["Basket", "/cart", "/bag", "shop.test", "gw/routes/r-17"]),
  );
  const onCard = (q) => project(state, { view: "upstreams", q });
  expect(["basket", "/cart", "shop.test", "r-17"].map((q) => onCard(q).nodes.size)).toEqual([
    1, 0, 0, 0,
  ]);
  expect(JSON.stringify([...onCard("basket").upstreams])).not.toMatch(/cart|shop\.test/);
});

test.each([
  [[], "POST /", "check.test"],
  [["3.17.0"], "GET /", "check.test"],
  [["3.17.0", "3.18.0"], "POST /", "check.test"],
  [["3.18.0"], "POST /", "node.test"],
])("under the versions %j, a check sends %s to the host %s", (versions, line, host) => {
  const active = { ...checks.active, host: "check.test", http_method: "POST" };
  const lookup = async () => ["127.0.0.1"];
  const { prober, limit } = startStore(
    { "upstreams/1": { nodes: { "node.test:80": 1 }, checks: { active } } },
    { lookup },
  );
  limit({ methods: ["GET", "POST"] });
  prober.configureOwner("etcd/gw", { probe: true, hasGateways: true, versions });
  const [{ target }] = prober.upstreamsOf("etcd/gw")[0].plan.nodes;
  expect(target.request).toMatch(new RegExp(`^${line}.*Host: ${host}`, "s"));
});
