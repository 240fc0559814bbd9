import { describe, expect, test } from "vitest";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { rawBackend, startProber } from "@/test/probe-harness";
import { ApisixStore } from "./apisix-store";
import { summariseApisix } from "./summarise-apisix";

const bytes = (value) => Buffer.from(typeof value === "string" ? value : JSON.stringify(value));
const summarise = (path, value) => summariseApisix(`/apisix/${path}`, "/apisix/", bytes(value));

test("an upstream is shown with its nodes and checks, and no defaults filled in", () => {
  expect(summarise("upstreams/1", { ...forgotten, update_time: 1 })).toStrictEqual(forgotten);
});

test("a route is shown with what it matches, where it leads and the names of its plugins", () => {
  const shown = { name: "shop", uri: "/shop/*", hosts: ["shop.test"], methods: ["GET"], status: 1 };
  const upstream = { nodes: [{ host: "::1", port: 81, weight: 2 }] };
  const route = { ...shown, service_id: 5, upstream, plugins: { cors: {}, "key-auth": {} } };
  expect(summarise("routes/7", route)).toStrictEqual({
    ...shown,
    service_id: "5",
    plugins: ["cors", "key-auth"],
    upstream: { nodes: { "[::1]:81": 2 } },
  });
});

test.each([
  ["upstreams/1", "SECRET", "not JSON"],
  ["upstreams/1", '{"tls": {"client_key": SECRET}}', "not JSON"],
  ["routes/1", '"SECRET"', "the value must be a map"],
  ["routes/1", { plugins: ["SECRET"] }, "plugins must be a map"],
  ["upstreams/1", { nodes: { SECRET: "SECRET" } }, "nodes.* must be a whole number, 0 or more"],
  [
    "services/1",
    { upstream: { nodes: {}, checks: { active: { req_headers: { SECRET: "SECRET" } } } } },
    "upstream.checks.active.req_headers must be a list",
  ],
])("%s with %j is invalid, for a reason that does not quote it", (path, value, invalid) => {
  expect(summarise(path, value)).toEqual({ invalid });
});

describe("planted secrets", () => {
  const hidden = [
    "consumers/a",
    "consumers/a/credentials/b",
    "ssls/1",
    "secrets/vault/1",
    "plugin_metadata/a",
  ];

  function estate(port) {
    const upstream = (http_path) => ({
      desc: "SECRET",
      labels: { token: "SECRET" },
      tls: { client_cert: "SECRET", client_key: "SECRET" },
      nodes: [{ host: "127.0.0.1", port, weight: 1, metadata: { token: "SECRET" } }],
      checks: {
        active: {
          http_path,
          req_headers: ["Authorization: SECRET", "A: SECRET\n"],
          http_req_body: "SECRET",
          extra: "SECRET",
          "Authorization: SECRET": 1,
        },
      },
    });
    const inSplit = { ...upstream("/h?SECRET"), name: "SECRET" };
    const plugins = {
      "key-auth": { key: "SECRET" },
      "traffic-split": {
        rules: [{ match: [{ vars: [["SECRET"]] }], weighted_upstreams: [{ upstream: inSplit }] }],
      },
    };
    const holder = {
      uri: "/a?SECRET",
      vars: [["SECRET"]],
      plugins,
      upstream: upstream("/h?SECRET"),
    };
    return {
      "upstreams/query": upstream("/h?token=SECRET"),
      "upstreams/url": upstream("http://user:SECRET@a.test/h"),
      "upstreams/header": upstream("/h\r\nAuthorization: SECRET"),
      "upstreams/address": { nodes: { "user:SECRET@a.test": 1 } },
      "upstreams/weight": { nodes: { SECRET: "SECRET" } },
      "upstreams/invalid": '{"tls": {"client_key": SECRET}}',
      "routes/1": holder,
      "services/1": holder,
      "stream_routes/1": holder,
      "plugin_configs/1": { plugins },
      "global_rules/1": { plugins },
      ...Object.fromEntries(
        hidden.map((path) => [path, { name: "SECRET", key: "SECRET", plugins }]),
      ),
    };
  }

  test.each(hidden)("nothing at all is shown of %s, valid or not", (path) => {
    expect([summarise(path, { name: "a" }), summarise(path, "{")]).toEqual([undefined, undefined]);
  });

  test("reach no summary", () => {
    const summaries = Object.entries(estate(80)).map(([path, value]) => summarise(path, value));
    expect(summaries.filter((summary) => summary && !summary.invalid)).toHaveLength(9);
    expect(JSON.stringify(summaries)).not.toContain("SECRET");
  });

  test("reach the backend and no event, even when the backend echoes them", async () => {
    const requests = [];
    const { port } = await rawBackend((socket, request) => {
      requests.push(request);
      socket.end(request);
    });
    const { prober, reporter } = startProber();
    const items = Object.entries(estate(port)).map(([path, value]) => ({
      key: `/apisix/${path}`,
      revision: "1",
      identity: "1",
      value: bytes(value),
    }));
    new ApisixStore({ name: "gw", prefix: "/apisix/", prober, reporter }).replace(items);

    await expect.poll(() => new Set(reporter.sightings.map(({ key }) => key)).size).toBe(11);
    expect(requests[0]).toContain("Authorization: SECRET");
    expect(JSON.stringify([reporter.events, reporter.sightings])).not.toContain("SECRET");
  });
});
