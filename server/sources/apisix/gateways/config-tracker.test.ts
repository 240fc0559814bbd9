import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { gatewayKind } from "@/lib/kinds/gateway/kind";
import { recordedReply, recording, versions } from "@/test/apisix-recordings";
import { entry, reported } from "@/test/control-api";
import { refused, startReplay } from "@/test/replay-apisix";

vi.mock("./fetch-report", { spy: true });
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const METRICS = "/apisix/prometheus/metrics";

describe.each(versions)("APISIX %s with its etcd link cut", (version) => {
  const replies = `${version}/stale-replies`;
  const phase = (name) => recording(replies).filter((line) => line.phase.startsWith(name));

  /** Makes the recorded edits while the gateway goes on as it was. */
  async function cut(options) {
    const replay = startReplay(recording(`${version}/stale-etcd-before`), options);
    phase("in sync").forEach((line) => replay.hear(line));
    await replay.wait(61);
    expect([replay.problems(), replay.gateway().version]).toEqual([[], version]);

    const [{ etcdRevision: last }] = phase("in sync");
    const after = recording(`${version}/stale-etcd-after`);
    const put = (path) => {
      const { value, mod_revision } = after.find(({ key }) => key === `/apisix/${path}`);
      replay.put(path, value, mod_revision);
    };
    put("routes/shop");
    replay.remove("upstreams/blue", last + 2);
    put("upstreams/swap");
    put("routes/new");
    replay.remove("routes/gone", last + 5);
    replay.closed.add(27003).add(27004);
    phase("link cut").forEach((line) => replay.hear(line));
    return { ...replay, last, since: new Date().toISOString() };
  }

  test("pages with each change that it lacks and since when, and clears", async () => {
    const { wait, hear, says, problems, pages, ending, gateway, last, since } = await cut({
      metrics: true,
    });
    await wait(29);
    expect([problems().map(({ kind }) => kind), pages()]).toEqual([
      ["gateway_etcd_unreachable"],
      [],
    ]);
    await wait(11);
    expect([problems(), pages()]).toMatchObject([
      [{ kind: "gateway_stale_config", tone: "bad", since }],
      ["gateway_stale_config"],
    ]);
    expect(problems()[0].detail).toMatch(
      /^it lacks 5 changes, since .* UTC: routes\/shop \(modified\), upstreams\/blue \(deleted\), /,
    );
    expect(gateway().config.lacks.changes.slice(2)).toMatchObject([
      { path: "upstreams/swap", change: "modified" },
      { path: "routes/new", change: "added" },
      { path: "routes/gone", change: "deleted" },
    ]);
    const gauges = () => gatewayKind.gauges.map(({ read }) => read(gateway())[0]?.[1]);
    expect(gauges()).toEqual([1, 1, last, last + 4]);

    phase("caught up").forEach((line) => hear(line));
    says.report = {};
    await wait(21);
    expect([problems(), gateway().config.status, ending()]).toEqual([[], "current", "well"]);
    expect(gauges()).toEqual([1, 0, last + 4, last + 4]);

    // The link falls silent, and the scrape hangs or answers 500.
    phase("link silent").forEach((line) => hear(line));
    await wait(10);
    expect([problems(), ending()]).toMatchObject([[{ kind: "gateway_config_unknown" }], "unsure"]);
    expect(gauges()).toEqual([1, undefined, undefined, undefined]);
  });

  test("is betrayed by its health report without metrics, and the rest is unchecked", async () => {
    const { wait, says, problems, pages, health, ending } = await cut();
    await wait(29);
    expect(problems()).toEqual([]);
    await wait(3);
    expect([problems()[0].detail, pages()]).toEqual([
      expect.stringMatching(/upstreams\/blue \(deleted\) and upstreams\/swap \(modified\)$/),
      ["gateway_stale_config"],
    ]);
    expect(health().unchecked).toContainEqual(
      expect.objectContaining({ fix: expect.stringContaining("metrics: URL") }),
    );
    says.report = refused;
    await wait(2);
    expect(ending()).toBe("unsure");
    says.report = {};
    await wait(2);
    expect([problems(), ending()]).toEqual([[], "well"]);
  });
});

const route = (uri = "/a") => ({ uri, upstream_id: 1 });
const checked = (...ports) => ({
  nodes: Object.fromEntries(ports.map((port) => [`127.0.0.1:${port}`, 1])),
  checks: { active: { healthy: {}, unhealthy: {} } },
});
const keys = [
  { key: "/apisix/upstreams/1", value: checked(1, 2), mod_revision: 10 },
  { key: "/apisix/routes/1", value: route(), mod_revision: 11 },
  { key: "/apisix/routes/2", value: route(), mod_revision: 12 },
];
const indexes = (some) =>
  Object.entries({ upstreams: 10, routes: 12, ssls: 0, stream_routes: 0, ...some }).map(
    ([key, index]) => `apisix_etcd_modify_indexes{key="${key}"} ${index}`,
  );

async function inSync(options = { metrics: true }) {
  const replay = startReplay(keys, options);
  replay.says.metrics = indexes();
  await replay.wait(11);
  const statuses = () => replay.reporter.ofType("gateway.config").map(({ status }) => status);
  return { ...replay, statuses, config: () => replay.gateway().config };
}

describe("a config is never called stale", () => {
  test.each([
    ["the newest key is deleted", ({ remove }) => remove("routes/2", 13), { routes: 11 }],
    ["an older key is deleted", ({ remove }) => remove("routes/1", 13), {}],
    ["a value is not JSON", ({ put }) => put("routes/3", "{oops", 13), {}],
    ["a held value turns invalid", ({ put }) => put("upstreams/1", { nodes: 5 }, 13), {}],
    [
      "a certificate is not JSON",
      ({ put }) => [put("ssls/1", {}, 13), put("ssls/2", "{", 14)],
      { ssls: 13 },
    ],
    ["the stream proxy is off", ({ put }) => put("stream_routes/1", { upstream_id: 1 }, 13), {}],
    ["no index covers the key", ({ put }) => put("plugin_metadata/a", {}, 13), {}],
    [
      "the key is a folder's or nested",
      ({ put }) => [put("routes/", "init_dir", 13), put("routes/1/a", {}, 14)],
      {},
    ],
  ])("when %s", async (_when, act, after) => {
    const replay = await inSync();
    act(replay);
    replay.says.metrics = indexes(after);
    await replay.wait(90);
    expect([replay.statuses().includes("stale"), replay.config().status]).toEqual([
      false,
      "current",
    ]);
  });

  test("when it passed over one value and took a later one, which is listed as unchecked", async () => {
    const { put, says, wait, problems, health } = await inSync();
    put("routes/3", { ...route(), plugins: { "limit-count": {} } }, 13);
    put("upstreams/1", checked(1, 2), 14);
    says.metrics = indexes({ upstreams: 14 });
    await wait(90);
    expect([problems(), health().unchecked]).toMatchObject([
      [],
      [{ what: "routes/3 on gateway a.test", why: expect.stringContaining("rejected") }],
    ]);
  });

  test("with a page when all that it lacks is a plugin's new settings, which it may have rejected", async () => {
    const { put, says, wait, problems, pages } = await inSync();
    const limited = (uri, count) => ({ ...route(uri), plugins: { "limit-count": { count } } });
    put("routes/2", limited("/a", "many"), 13);
    await wait(41);
    expect([problems(), pages()]).toMatchObject([
      [{ status: "Maybe stale", detail: expect.stringContaining("may only have rejected") }],
      [],
    ]);

    put("routes/2", limited("/a", 5), 14);
    says.metrics = indexes({ routes: 14 });
    await wait(11);
    expect(problems()).toEqual([]);

    // It has taken these settings before, so they are not what holds it up.
    put("routes/2", limited("/b", 5), 15);
    await wait(41);
    expect(pages()).toEqual(["gateway_stale_config"]);
  });

  test("when no index can show a change, which is unchecked until it takes a later one", async () => {
    const { put, remove, says, wait, problems, health } = await inSync();
    put("plugin_configs/1", { plugins: {} }, 13);
    remove("routes/1", 14);
    await wait(41);
    expect([problems(), health().unchecked]).toMatchObject([
      [],
      [{ what: "The latest change to plugin_configs/1 and routes/1 on gateway a.test" }],
    ]);
    put("routes/3", route(), 15);
    says.metrics = indexes({ routes: 15 });
    await wait(11);
    expect(health().unchecked).toEqual([]);
  });

  test("when etcd was restored, but it is not called current either", async () => {
    const { list, wait, statuses, problems } = await inSync();
    list(keys.slice(0, 2));
    await wait(90);
    expect(statuses()).not.toContain("stale");
    expect(problems()).toMatchObject([
      { tone: "unknown", detail: expect.stringContaining("restore") },
    ]);
  });

  test("when it holds a key that went before we first looked, but it is not current either", async () => {
    const later = { key: "/apisix/services/1", value: {}, mod_revision: 14 };
    const { says, wait, problems, ending } = startReplay([...keys, later], { metrics: true });
    says.metrics = indexes({ routes: 13, services: 14 });
    await wait(90);
    expect([problems(), ending()]).toMatchObject([
      [{ kind: "gateway_config_unknown", detail: expect.stringContaining("missed a deletion") }],
      "unsure",
    ]);
    says.metrics = indexes({ services: 14 });
    await wait(11);
    expect([problems(), ending()]).toEqual([[], "well"]);
  });

  test.each([
    ["is closed", refused],
    ["gives no metrics", ["{}"]],
    ["is a standalone gateway's", recordedReply("3.18.0/standalone-file", "file", METRICS)],
  ])("when the plugin's port %s", async (_how, answer) => {
    const { says, put, wait, problems, health } = startReplay(keys, { metrics: true });
    says.metrics = answer;
    put("routes/3", route(), 13);
    await wait(90);
    expect([problems(), health().unchecked]).toMatchObject([
      [],
      [{ fix: expect.stringContaining("prometheus plugin") }],
    ]);
  });

  test("when our own watch is behind, which then explains that it is not known", async () => {
    const { says, turn, put, wait, statuses, problems, config } = await inSync();
    turn("retrying");
    says.metrics = indexes({ upstreams: 13 });
    says.report = [entry("upstreams/2")];
    await wait(90);
    expect(problems()).toMatchObject([{ tone: "unknown", explainedBy: "watch_down:gw" }]);
    put("upstreams/2", checked(1, 2), 13);
    turn("live");
    await wait(10);
    expect([statuses().includes("stale"), config().status]).toEqual([false, "current"]);
  });

  test("when it follows constant writes 15 s late, as the metrics of 3.18 do", async () => {
    const { says, put, wait, statuses, ending } = await inSync();
    for (let revision = 13; revision < 73; revision += 1) {
      put(`routes/${revision % 2}`, route(`/${revision}`), revision);
      says.metrics = indexes({ routes: Math.max(revision - 5, 12) });
      await wait(3);
    }
    expect([statuses().includes("stale"), statuses().at(-1), ending()]).toEqual([
      false,
      "behind",
      "well",
    ]);
  });

  test("when a removed node lingers in its report", async () => {
    const { says, wait, problems } = await inSync({});
    says.report = [entry("upstreams/1", ...[1, 2, 3].map((port) => reported(`127.0.0.1:${port}`)))];
    await wait(90);
    expect(problems()).toEqual([]);
  });
});

describe("a config is stale", () => {
  test.each([
    [
      "the deletion of the newest key",
      ({ remove }) => remove("routes/2", 13),
      "routes/2 (deleted)",
    ],
    ["one write", ({ put }) => put("routes/1", route("/b"), 13), "routes/1 (modified)"],
    [
      "the deletion of an older upstream that it still lists",
      ({ put, remove, says }) => {
        put("upstreams/2", checked(1, 2), 13);
        remove("upstreams/1", 14);
        Object.assign(says, {
          metrics: indexes({ upstreams: 13 }),
          report: [entry("upstreams/1")],
        });
      },
      "upstreams/1 (deleted)",
    ],
    [
      "two routes, although it takes upstreams",
      ({ put, says }) => {
        put("routes/3", route(), 13);
        put("routes/4", route(), 14);
        put("upstreams/1", checked(1, 2), 15);
        says.metrics = indexes({ upstreams: 15 });
      },
      "routes/3 (added) and routes/4 (added)",
    ],
  ])("when it lacks %s", async (_what, act, named) => {
    const replay = await inSync();
    act(replay);
    await replay.wait(41);
    expect(replay.problems()).toMatchObject([
      { kind: "gateway_stale_config", detail: expect.stringContaining(named) },
    ]);
  });

  test("and pages when it lacks a plugin's new settings and cannot reach etcd", async () => {
    const { put, says, wait, pages } = await inSync();
    put("routes/2", { ...route(), plugins: { cors: {} } }, 13);
    says.metrics = [...indexes(), "apisix_etcd_reachable 0"];
    await wait(41);
    expect(pages()).toEqual(["gateway_stale_config"]);
  });

  test("when the key that it lacks is written over and over", async () => {
    const { put, wait, config } = await inSync();
    for (let revision = 13; revision < 28; revision += 1) {
      put("routes/1", route(`/${revision}`), revision);
      await wait(3);
    }
    expect(config().status).toBe("stale");
  });

  test("and stays so when only one scrape in three reaches the stuck worker", async () => {
    const { put, says, wait, statuses, config } = await inSync();
    put("routes/3", route(), 13);
    let scrapes = 0;
    says.metrics = () => indexes(scrapes++ % 3 === 0 ? {} : { routes: 13 });
    await wait(200);
    expect(config()).toMatchObject({ status: "stale", workersDiffer: true });
    expect(statuses().slice(statuses().indexOf("stale"))).toEqual(["stale"]);
    says.metrics = indexes({ routes: 13 });
    await wait(135);
    expect(config().status).toBe("current");
  });

  test("again at once after a scrape that failed, and its alert has not ended", async () => {
    const { put, says, wait, config, ending } = await inSync();
    put("routes/3", route(), 13);
    await wait(41);
    says.metrics = refused;
    await wait(10);
    expect([config().status, ending()]).toEqual(["unknown", "unsure"]);
    says.metrics = indexes();
    await wait(10);
    expect(config().status).toBe("stale");
  });

  test("only perhaps, and with no page, when all that shows it is a node that its checker lacks", async () => {
    const { says, wait, problems, pages } = await inSync({});
    says.report = [entry("upstreams/1", reported("127.0.0.1:1"), reported("127.0.0.1:3"))];
    await wait(35);
    expect([problems(), pages()]).toMatchObject([[{ status: "Maybe stale", tone: "warn" }], []]);
  });
});
