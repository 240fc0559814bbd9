import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { listWatches } from "./list-watches";

const of = (team) => ({ labels: { team } });
const { state } = new Story()
  .add({ type: "config.owners", sources: { a: of("workshop"), b: of("shop") }, clusters: {} })
  .liveWatch("a")
  .liveWatch("b")
  .liveWatch("shared")
  .upstream("shared/upstreams/1", ["a:80"], { watch: "shared", ...of("shop") });
const listed = (filter) => listWatches(state, { query: "", ...filter });
const ids = (filter) => listed(filter).rows.map(({ id }) => id);

test("a label filter lists and opens a team's watches, with the one that its upstreams come through", () => {
  const selector = { team: "shop" };
  expect([ids({ selector }), listed({ selector }).first]).toEqual([["b", "shared"], "b"]);
  expect(ids({ selector: { team: "sho" } })).toEqual([]);
});

test("watches are found and grouped by their labels", () => {
  expect(ids({ query: "team=work" })).toEqual(["a"]);
  expect(ids({ group: "team" })).toEqual([
    ...["group team=shop", "b", "group team=workshop", "a"],
    ...["group No team", "shared"],
  ]);
});
