import fc from "fast-check";
import { expect, test } from "vitest";
import { reduce } from "@/lib/core/reduce";
import { emptyState } from "@/lib/core/state";
import { groupBy } from "@/lib/util/group-by";
import { anyHistory } from "@/test/any-history";
import { Story } from "@/test/story";
import { nodesByUpstream } from "./by-upstream";

test("whatever was grouped before, the lists are those of the table, in its order", () => {
  fc.assert(
    fc.property(anyHistory, (events) => {
      let state = emptyState;
      for (const event of events) {
        state = reduce(state, [event]);
        const expected = groupBy(state.nodes.values(), ({ upstream }) => upstream);
        expect([...nodesByUpstream(state.nodes)]).toEqual([...expected]);
      }
    }),
    { numRuns: 20, seed: 1 },
  );
});

test("only the list of an upstream whose nodes changed is a new one", () => {
  let state = emptyState;
  const story = new Story();
  function listsAfter(change) {
    const known = story.events.length;
    state = reduce(state, change().events.slice(known));
    return nodesByUpstream(state.nodes);
  }
  const first = listsAfter(() => story.upstream("a", ["h:1"]).upstream("b", ["h:1", "h:2"]));
  const probed = listsAfter(() => story.node("b", "h:2", "healthy"));
  const grown = listsAfter(() => story.upstream("c", ["h:1"]));
  expect(probed.get("a")).toBe(first.get("a"));
  expect(probed.get("b")).toMatchObject([{ status: "unknown" }, { status: "healthy" }]);
  expect(grown.get("b")).toBe(probed.get("b"));
});
