import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { inListOrder, upstreamRows, type NodeFilter } from "./upstream-rows";

const { state } = new Story()
  .upstream("pay", ["h:10", "h:9"])
  .upstream("auth", ["h:9"])
  .upstream("empty", [])
  .node("pay", "h:10", "unhealthy")
  .node("pay", "h:9", "healthy")
  .add({ type: "node.stale", upstream: "pay", address: "h:9", observedAt: null })
  .node("auth", "h:9", "healthy");

const list = (query: string, show: NodeFilter) =>
  upstreamRows(inListOrder(state.upstreams), state, { query, show });
const ids = (query: string, show: NodeFilter) => list(query, show).rows.map((row) => row.id);

test("rows are in order of name and address, whatever their health", () => {
  expect(ids("", "all")).toEqual(["auth", "auth@h:9", "empty", "pay", "pay@h:9", "pay@h:10"]);
});

test("a stale node is not among the healthy", () => {
  expect(ids("", "healthy")).toEqual(["auth", "auth@h:9"]);
  expect(ids("", "doubtful")).toEqual(["pay", "pay@h:9"]);
});

test("a search needs every word, and the counts are of what it found", () => {
  expect(ids("PAY :10", "all")).toEqual(["pay", "pay@h:10"]);
  expect(list("pay", "down").counts).toEqual({
    all: 2,
    down: 1,
    doubtful: 1,
    healthy: 0,
    unchecked: 0,
  });
});

test("an upstream with no nodes is among the down while a route uses it", () => {
  const routes = [{ id: "gw/routes/1", enabled: true }];
  const other = new Story().upstream("used", [], { routes }).upstream("idle", []).state;
  const { rows, counts } = upstreamRows(inListOrder(other.upstreams), other, {
    query: "",
    show: "down",
  });
  expect([rows.map(({ id }) => id), counts.down]).toEqual([["used"], 1]);
});

test("labels filter exactly, group with the unlabelled last, and are found by the search", () => {
  const labelled = new Story()
    .add({ type: "config.owners", sources: { gw: { labels: { env: "prod" } } }, clusters: {} })
    .upstream("gw/a", [], { labels: { team: "workshop" } })
    .upstream("gw/b", [])
    .upstream("c", [], { labels: { team: "shop" } }).state;
  const found = (filter) =>
    upstreamRows(inListOrder(labelled.upstreams), labelled, {
      query: "",
      show: "all",
      ...filter,
    }).rows.map(({ id }) => id);

  expect(found({ selector: { team: "shop" } })).toEqual(["c"]);
  expect(found({ query: "env=prod" })).toEqual(["gw/a", "gw/b"]);
  expect(found({ group: "team" })).toEqual([
    "team=shop",
    "c",
    "team=workshop",
    "gw/a",
    "No team",
    "gw/b",
  ]);
});
