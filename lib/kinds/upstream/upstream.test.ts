import { expect, test } from "vitest";
import { reduce } from "@/lib/core/reduce";
import { Story } from "@/test/story";
import { perUpstream } from "./upstream";

test("an upstream is derived again only when it or one of its nodes has changed", () => {
  const story = new Story().upstream("pay", ["h:1", "h:2"]).upstream("auth", ["h:1"]);
  const derived: string[] = [];
  const statuses = perUpstream(({ id }, members) => {
    derived.push(id);
    return members.map(({ status }) => status).join();
  });
  let { state } = story;
  const read = () => {
    state = reduce(state, story.events.slice(state.seq));
    return [...state.upstreams.values()].map((upstream) => statuses(upstream, state.nodes));
  };

  expect(read()).toEqual(["unknown,unknown", "unknown"]);
  story.node("pay", "h:2", "unhealthy");
  expect(read()).toEqual(["unknown,unhealthy", "unknown"]);
  story.upstream("auth", ["h:1", "h:3"]);
  expect(read()).toEqual(["unknown,unhealthy", "unknown,unknown"]);
  expect(derived).toEqual(["pay", "auth", "pay", "auth"]);
});
