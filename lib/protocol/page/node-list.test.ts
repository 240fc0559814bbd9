import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { finish } from "../../util/steps";
import { LIST_ROWS } from "./asked";
import { nodeList } from "./node-list";

const { state } = new Story()
  .upstream("pay", ["h:10", "h:9"])
  .upstream("auth", ["h:9"])
  .upstream("empty", [])
  .node("pay", "h:10", "unhealthy")
  .node("pay", "h:9", "healthy")
  .add({ type: "node.stale", upstream: "pay", address: "h:9", observedAt: null })
  .node("auth", "h:9", "healthy");

const ask = (of, params) => finish(nodeList(of, { q: "", show: "all", from: 0, ...params }));
const list = (q, show) => ask(state, { q, show });
const ids = (q, show) => list(q, show).rows.map((row) => row.id);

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
  const { rows, counts } = ask(other, { show: "down" });
  expect([rows.map(({ id }) => id), counts.down]).toEqual([["used"], 1]);
});

test("labels filter exactly, group with the unlabelled last, and are found by the search", () => {
  const labelled = new Story()
    .add({ type: "config.owners", sources: { gw: { labels: { env: "prod" } } }, clusters: {} })
    .upstream("gw/a", [], { labels: { team: "workshop" } })
    .upstream("gw/b", [])
    .upstream("c", [], { labels: { team: "shop" } }).state;
  const found = (filter) => ask(labelled, filter).rows.map(({ id }) => id);

  expect(found({ labels: { team: "shop" } })).toEqual(["c"]);
  expect(found({ q: "env=prod" })).toEqual(["gw/a", "gw/b"]);
  expect(found({ group: "team" })).toEqual([
    "team=shop",
    "c",
    "team=workshop",
    "gw/a",
    "No team",
    "gw/b",
  ]);
});

test.each([undefined, "team"])(
  "every part of a long list fits the whole, grouped by %s",
  (group) => {
    const story = new Story();
    const whole = [];
    for (const [n, size] of [3, 0, 450, 1, 40].entries()) {
      const addresses = Array.from({ length: size }, (_, port) => `h:${port}`);
      story.upstream(`u${n}`, addresses.toReversed(), { labels: { team: n < 2 ? "a" : "b" } });
      if (group && (n === 0 || n === 2)) whole.push(`team=${n < 2 ? "a" : "b"}`);
      whole.push(`u${n}`, ...addresses.map((address) => `u${n}@${address}`));
    }
    const long = story.state;
    for (const from of [
      0,
      1,
      2,
      4,
      5,
      6,
      7,
      8,
      9,
      250,
      455,
      456,
      457,
      458,
      459,
      whole.length - 1,
    ]) {
      const { rows, total, revealAt } = ask(long, { from, group, reveal: "u4@h:7" });
      expect(rows.map(({ id }) => id)).toEqual(whole.slice(from, from + LIST_ROWS));
      expect([total, revealAt]).toEqual([whole.length, whole.indexOf("u4@h:7")]);
    }
    expect(ask(long, { from: 9000, group }).rows.at(-1).id).toBe(whole.at(-1));
  },
);

test("a row that is held under the pointer stays current after it stops matching, unless it is gone", () => {
  const { elsewhere } = ask(state, { show: "down", held: ["pay@h:10", "auth@h:9", "gone@h:1"] });
  expect(elsewhere).toMatchObject([{ id: "auth@h:9", node: { status: "healthy" } }]);
});
