import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { startStore } from "@/test/start-store";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const [old, next] = [{ nodes: { "127.0.0.1:1": 1 } }, { nodes: { "127.0.0.1:2": 1 } }];

test.each([
  [{ retires: 1 }, "the key retires"],
  [{ "Authorization: hunter2": 1 }, "has a key, which"],
  [{ checks: { passive: {} } }, "no active block"],
  [{ checks: { active: { healthy: { interval: 0.5 }, unhealthy: {} } } }, "whole number"],
  [{ type: "chash" }, "needs a key"],
  [{ pass_host: "rewrite" }, "needs an upstream_host"],
])("an upstream with %j is invalid, and its old nodes stay", (fields, reason) => {
  const { put, upstream, findings } = startStore({
    "upstreams/1": old,
    "routes/1": { upstream: old },
  });
  for (const round of [1, 2]) {
    put("upstreams/1", { ...next, ...fields, update_time: round });
    put("routes/1", { upstream: { ...next, ...fields }, update_time: round });
  }
  const found = expect.stringMatching(new RegExp(`${reason}.* still in use`));
  expect(findings()).toEqual([found, found]);
  expect([upstream("upstreams/1").addresses, upstream("routes/1").addresses]).toEqual([
    ["127.0.0.1:1"],
    ["127.0.0.1:1"],
  ]);

  put("upstreams/1", next);
  expect([findings().length, upstream("upstreams/1").addresses]).toEqual([1, ["127.0.0.1:2"]]);
});

test("what APISIX takes is no finding", () => {
  const fields = { type: "chash", hash_on: "consumer", id: "1", labels: {}, keepalive_pool: {} };
  expect(startStore({ "upstreams/1": { ...old, ...fields } }).findings()).toEqual([]);
});

test("with no valid value before it, its nodes are shown, and the finding says that they may not be served", () => {
  const { upstream, findings } = startStore({ "upstreams/1": { ...next, type: "chash" } });
  expect(upstream("upstreams/1").addresses).toEqual(["127.0.0.1:2"]);
  expect(findings()).toEqual([expect.stringContaining("serves older ones or none")]);
});

test("an unknown key follows the gateways' versions, through an upgrade too", () => {
  const { store, put, upstream, findings } = startStore({ "upstreams/1": old });
  put("upstreams/1", { ...next, owner: "pay" });
  const under = (...versions) => {
    store.setVersions(versions);
    return [findings().length, ...upstream("upstreams/1").addresses];
  };
  expect(under("3.2 or older")).toEqual([0, "127.0.0.1:2"]);
  expect(under("3.2.2", "3.6.0")).toEqual([1, "127.0.0.1:1"]);
  expect(under("3.19.0")).toEqual([0, "127.0.0.1:2"]);
});
