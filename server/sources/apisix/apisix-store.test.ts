import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { item, startStore as start } from "@/test/start-store";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const plain = { nodes: { "127.0.0.1:1": 1 } };

test("upstreams are found wherever they are defined, and named after their keys", () => {
  const { ids, upstream } = start({
    "upstreams/": "init_dir",
    "upstreams/1": { ...plain, id: "other" },
    "upstreams/1/nested": plain,
    "routes/7": { name: "shop", upstream: plain },
    "routes/8": { upstream_id: 1 },
    "services/s": { upstream: plain },
    "stream_routes/9": { upstream: plain },
    "consumers/c": { upstream: plain },
    plugins: [{ name: "cors" }],
  });
  expect(ids()).toEqual(["gw/upstreams/1", "gw/routes/7", "gw/services/s", "gw/stream_routes/9"]);
  expect(upstream("routes/7")).toMatchObject({ name: "shop", watch: "gw" });
});

test("an upstream that is written in a route or a service has its listed labels, under its own", () => {
  const labels = { team: "pay", env: "prod", unlisted: "swordfish" };
  const split = { rules: [{ weighted_upstreams: [{ upstream: plain, weight: 1 }] }] };
  const { upstream, put } = start(
    {
      "routes/1": { labels, upstream: plain, plugins: { "traffic-split": split } },
      "services/2": { labels, upstream: { ...plain, labels: { team: "shop" } } },
      "routes/3": { labels, upstream_id: 3 },
      "upstreams/3": plain,
    },
    { labelsFrom: ["team", "env"] },
  );
  const paths = ["routes/1", "routes/1/traffic-split/0.0", "services/2", "upstreams/3"];
  expect(paths.map((path) => upstream(path).labels)).toEqual([
    { team: "pay", env: "prod" },
    { team: "pay", env: "prod" },
    { team: "shop", env: "prod" },
    undefined,
  ]);
  put("routes/1", { labels: { team: "shop" }, upstream: plain });
  expect(upstream("routes/1").labels).toEqual({ team: "shop" });
});

test("a resync keeps a dead node down, and releases an upstream that was deleted in the gap", async () => {
  const { list, reporter, prober, node } = start({
    "upstreams/1": forgotten,
    "upstreams/2": forgotten,
  });
  await vi.advanceTimersByTimeAsync(3000);
  const seen = reporter.events.length;

  list({ "upstreams/1": { ...forgotten, update_time: 2 } });
  await vi.advanceTimersByTimeAsync(30_000);
  expect(reporter.events.slice(seen)).toMatchObject([
    { type: "upstream.removed", upstream: "gw/upstreams/2" },
  ]);
  expect([node("127.0.0.1:1111").status, prober.liveCheckers]).toEqual(["unhealthy", 2]);
});

test("one changed key is all that is parsed and emitted, in an update or a resync", () => {
  const all = Object.fromEntries(Array.from({ length: 50 }, (_, id) => [`upstreams/${id}`, plain]));
  const { put, list, reporter } = start(all);
  const parse = vi.spyOn(JSON, "parse");
  put("upstreams/3", { ...plain, name: "updated" });
  list({ ...all, "upstreams/3": { ...plain, name: "resynced" } });
  const parsed = parse.mock.calls.filter(([text]) => text.startsWith('{"nodes"'));
  parse.mockRestore();
  expect(parsed).toHaveLength(2);
  expect(reporter.events.slice(50)).toMatchObject([{ name: "updated" }, { name: "resynced" }]);
});

test("a change of a named route's URI is told without the upstream's other routes", () => {
  const route = (name, uri) => ({ name, uri, upstream_id: 1 });
  const { put, reporter, upstream } = start({
    "upstreams/1": plain,
    "routes/1": route("cart", "/cart"),
    "routes/2": route("pay", "/pay"),
  });
  const seen = reporter.events.length;
  put("routes/1", route("cart", "/basket"));
  expect(upstream("upstreams/1").routes.map(({ matches }) => matches)).toEqual([
    ["/basket"],
    ["/pay"],
  ]);
  put("routes/1", route("basket", "/basket"));
  expect(reporter.events.slice(seen)).toMatchObject([
    { type: "upstream.matches", routes: [{ id: "gw/routes/1", matches: ["/basket"] }] },
    { type: "upstream.configured", routes: [{ label: "basket" }, { label: "pay" }] },
  ]);
});

test("a large list is read whole, though a gateway's version is learnt in the middle of it", async () => {
  vi.useRealTimers();
  const { list, store, ids, findings } = start({}, { probing: false });
  const all = Array.from({ length: 3000 }, (_, id) => [`upstreams/${id}`, { ...plain, odd: 1 }]);
  const reading = list(Object.fromEntries(all));
  store.setVersions(["3.6.0"]);
  await reading;
  expect([ids().length, findings().length]).toEqual([3000, 3000]);
});

test("with probes off, nodes are unchecked and nothing is dialled", async () => {
  const { node, probe, upstream } = start({ "upstreams/1": forgotten }, { probing: false });
  await vi.advanceTimersByTimeAsync(10_000);
  expect([node().status, probe.mock.calls]).toEqual(["unchecked", []]);
  expect(upstream("upstreams/1").notes).toEqual(["Probes are turned off for this source."]);
});

test("a source named static leaves the config file's upstreams alone", () => {
  const { configure, ids } = start({ "upstreams/1": plain }, { name: "static" });
  configure({ id: "a", ...plain });
  expect(ids()).toEqual(["static/upstreams/1", "static/a"]);
});

describe("an invalid value", () => {
  test("leaves the last valid one in use, through a resync, until it is mended", () => {
    const { put, list, findings, prober } = start({ "upstreams/1": forgotten });
    put("upstreams/1", { nodes: 5 });
    list({ "upstreams/1": "{oops" });
    expect(prober.liveCheckers).toBe(2);
    expect(findings()).toEqual([
      "/apisix/upstreams/1: The value is invalid: not JSON. The last valid value is still in use.",
    ]);
    put("upstreams/1", forgotten);
    expect(findings()).toEqual([]);
  });

  test.each([
    ["upstreams/1", "{oops"],
    ["routes/1", { upstream: { nodes: 5 } }],
  ])("at %s that was never valid is shown without nodes, until it is deleted", (path, value) => {
    const { upstream, remove, ids, findings } = start({ [path]: value });
    expect([upstream(path).addresses, findings()]).toEqual([
      [],
      [expect.stringContaining("No valid value")],
    ]);
    remove(path);
    expect([ids(), findings()]).toEqual([[], []]);
  });

  test("has no last valid one when its key was deleted and made again in a gap", () => {
    const { store, upstream } = start({ "upstreams/1": plain });
    store.replace([item("upstreams/1", "{oops", "2")]);
    expect(upstream("upstreams/1").addresses).toEqual([]);
  });

  test("in a route leaves the route on the upstream that it used", () => {
    const { put, upstream, findings } = start({
      "upstreams/1": forgotten,
      "routes/7": { upstream_id: 1 },
    });
    put("routes/7", { status: 2 });
    expect([upstream("upstreams/1").routes, findings()]).toMatchObject([
      [{ id: "gw/routes/7" }],
      [expect.stringContaining("routes/7: The value is invalid: status must be 0 or 1")],
    ]);
  });
});

describe("the routes of an upstream", () => {
  const split = (...rules) => ({ plugins: { "traffic-split": { rules } } });
  const always = (...weighted_upstreams) => ({ weighted_upstreams });
  const sometimes = (...targets) => ({ match: [{ vars: [] }], ...always(...targets) });
  const redirect = (settings) => ({ plugins: { redirect: settings } });
  const estate = {
    "upstreams/1": plain,
    "upstreams/2": plain,
    "upstreams/3": plain,
    "services/both": { upstream_id: "2", upstream: plain },
    "services/inline": { upstream: plain },
    "services/split": split(always({ upstream_id: 3 })),
    "plugin_configs/p": split(always({ upstream_id: 2 })),
    "plugin_configs/moved": redirect({ uri: "/new" }),
  };
  const [one, two, three] = ["upstreams/1", "upstreams/2", "upstreams/3"];
  const disabled = {
    "traffic-split": { _meta: { disable: true }, rules: [always({ upstream_id: 2 })] },
  };

  test.each([
    ["routes", { upstream_id: 1, upstream: plain, service_id: "both" }, [one]],
    ["routes", { upstream: plain, service_id: "both" }, ["routes/7"]],
    ["routes", { service_id: "both", plugins: [] }, [two]],
    ["routes", { service_id: "inline" }, ["services/inline"]],
    ["stream_routes", { service_id: "both" }, ["services/both"]],
    ["routes", { upstream_id: 404, upstream: plain }, []],
    ["routes", { upstream_id: 1, ...split(always({ upstream_id: 2 }, { weight: 1 })) }, [one, two]],
    ["routes", { upstream_id: 1, ...split(always({ upstream_id: 2 }, { weight: 0 })) }, [two]],
    ["routes", { upstream_id: 1, ...split(sometimes({ upstream_id: 2 })) }, [one, two]],
    [
      "routes",
      { upstream_id: 1, ...split(always({ upstream: plain }), always({ upstream_id: 2 })) },
      ["routes/7/traffic-split/0.0"],
    ],
    ["routes", { upstream_id: 1, plugins: disabled }, [one]],
    ["routes", { upstream_id: 1, service_id: "split" }, [three]],
    ["routes", { upstream_id: 1, service_id: "split", plugin_config_id: "p" }, [two]],
    ["routes", { upstream: { nodes: [] }, ...redirect({ uri: "/new" }) }, []],
    ["routes", { upstream_id: 1, plugin_config_id: "moved" }, []],
    [
      "routes",
      { upstream_id: 1, plugin_config_id: "moved", ...redirect({ http_to_https: true }) },
      [one],
    ],
    ["routes", { upstream_id: 1, ...redirect({ regex_uri: ["^/a", "/b"] }) }, [one]],
    ["routes", { upstream_id: 1, ...redirect({ uri: "/new", _meta: { disable: true } }) }, [one]],
    ["routes", { upstream_id: 1, ...redirect({ uri: "/new", _meta: { filter: [[]] } }) }, [one]],
  ])("in %s, %j depends on %j", (kind, route, expected) => {
    expect(start({ [`${kind}/7`]: route, ...estate }).used()).toEqual(expected);
  });

  const abort = (more) => ({ "fault-injection": { abort: { http_status: 200, ...more } } });
  const returns = { actions: [["return", { code: 403 }]] };
  test.each([
    [{ mocking: { response_example: "{}" } }, []],
    [{ "public-api": [] }, []],
    [{ "aws-lambda": { function_uri: "https://fn.test" } }, []],
    [abort(), []],
    [abort({ percentage: 100 }), []],
    [{ workflow: { rules: [returns] } }, []],
    [abort({ percentage: 99 }), [undefined]],
    [abort({ vars: [[["arg_a", "==", "1"]]] }), [undefined]],
    [{ "fault-injection": { delay: { duration: 1 } } }, [undefined]],
    [{ workflow: { rules: [{ case: [["uri", "==", "/a"]], ...returns }] } }, [undefined]],
    [{ mocking: { _meta: { disable: true } } }, [undefined]],
    [{ "serverless-pre-function": { functions: ["return f"] } }, [true]],
    [{ "serverless-post-function": { phase: "log", functions: ["return f"] } }, [undefined]],
  ])("with %j, on the route or its service, may answer by themselves: %j", (plugins, expected) => {
    for (const more of [{ plugins }, { service_id: "s" }]) {
      const { upstream } = start({
        [one]: plain,
        "services/s": { plugins },
        "routes/7": { upstream_id: 1, ...more },
      });
      expect(upstream(one).routes.map(({ mayAnswer }) => mayAnswer)).toEqual(expected);
    }
  });

  test("may answer by themselves with a script", () => {
    const { upstream } = start({
      [one]: plain,
      "routes/7": { upstream_id: 1, script: "return {}" },
    });
    expect(upstream(one).routes).toMatchObject([{ mayAnswer: true }]);
  });

  test("are labelled, and say when they are disabled", () => {
    const { upstream } = start({
      ...estate,
      "routes/7": { upstream_id: 1, name: "shop", uri: "/shop" },
      "routes/8": { upstream_id: "1", uris: ["/old"], status: 0 },
    });
    expect(upstream(one).routes).toEqual([
      { id: "gw/routes/7", label: "shop", matches: ["/shop"], enabled: true },
      { id: "gw/routes/8", label: "/old", enabled: false },
    ]);
  });

  test("are listed again when a label or a switch changes, and not for another edit", () => {
    const route = { upstream_id: 1, name: "shop", uri: "/shop" };
    const { put, prober, upstream } = start({ [one]: plain, "routes/7": route });
    const amend = vi.spyOn(prober, "amend");
    put("routes/7", { ...route, priority: 5 });
    expect(amend.mock.calls.flatMap(([, definitions]) => definitions)).toEqual([]);
    put("routes/7", { ...route, name: "store" });
    expect(upstream(one).routes).toMatchObject([{ label: "store", enabled: true }]);
    put("routes/7", { ...route, name: "store", status: 0 });
    expect(upstream(one).routes).toMatchObject([{ label: "store", enabled: false }]);
  });

  test("follow services and upstreams that arrive late, change and go", () => {
    const { put, remove, used } = start({ [one]: plain, "routes/7": { service_id: 5 } });
    put("services/5", { upstream_id: 1 });
    expect(used()).toEqual([one]);
    put("services/5", { upstream_id: 2 });
    expect(used()).toEqual([]);
    put(two, plain);
    expect(used()).toEqual([two]);
    remove("routes/7");
    expect(used()).toEqual([]);
  });
});

test("an upstream inside traffic-split is probed, and goes with its rule", async () => {
  const rules = [{ weighted_upstreams: [{ weight: 1 }, { upstream: forgotten }] }];
  const { put, ids, upstream, node } = start({
    "plugin_configs/p": { plugins: { "traffic-split": { rules } } },
    "routes/7": { plugin_config_id: "p" },
  });
  await vi.advanceTimersByTimeAsync(3000);
  expect(upstream("plugin_configs/p/traffic-split/0.1")).toMatchObject({
    routes: [{ id: "gw/routes/7" }],
    notes: ["The gateway ignores checks inside traffic-split."],
  });
  expect(node("127.0.0.1:1111").status).toBe("unhealthy");
  put("plugin_configs/p", { plugins: {} });
  expect(ids()).toEqual([]);
});

test("turning a source's probes off does not wait for its store to be read again", async () => {
  const { prober, node } = start({ "upstreams/1": forgotten });
  await vi.advanceTimersByTimeAsync(100);
  prober.configureOwner("etcd/gw", { probe: false, hasGateways: false });
  expect([node().status, prober.liveCheckers]).toEqual(["unchecked", 0]);
});
