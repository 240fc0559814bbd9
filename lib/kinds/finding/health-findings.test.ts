import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { healthFindings } from "./health-findings";

const refused = { reason: "connection refused" };
const ids = (story, maxRate?) => healthFindings(story.state, maxRate).map(({ id }) => id);

function dead(story, upstream, addresses, fields = refused) {
  story.upstream(upstream, addresses);
  for (const address of addresses) story.node(upstream, address, "unhealthy", fields);
  return story;
}

test("an upstream has every node down only while each is freshly seen down", () => {
  const story = dead(new Story(), "pay", ["a:1", "b:1"]).upstream("empty", []);
  expect(ids(story)).toEqual(["all_nodes_down:pay"]);
  story.add({ type: "node.stale", upstream: "pay", address: "a:1", observedAt: null });
  expect(ids(story)).toEqual([]);
});

test("when no node can be reached, that is one finding, until any node answers", () => {
  const story = dead(dead(new Story(), "pay", ["a:1", "b:1"]), "cart", ["c:1"]);
  story.node("pay", "b:1", "mostly_healthy", { reason: "no connection within 1 s" });
  expect(ids(story)).toEqual(["no_node_reachable"]);
  story.node("pay", "b:1", "unhealthy", { reason: "HTTP 503" });
  expect(ids(story)).toEqual(["all_nodes_down:pay", "all_nodes_down:cart"]);
});

test("the first failures do not speak for the nodes that have not been tried", () => {
  const story = dead(dead(new Story(), "pay", ["a:1"]), "cart", ["c:1"]);
  expect(ids(story.upstream("new", ["d:1", "e:1"]))).not.toContain("no_node_reachable");
});

test("a status in neither list is one finding for its upstream", () => {
  const story = new Story().upstream("pay", ["a:1", "b:1"]);
  const unlisted = { warning: true, reason: "HTTP 204 (in neither status list)" };
  story.node("pay", "a:1", "healthy", unlisted).node("pay", "b:1", "healthy", unlisted);
  expect(healthFindings(story.state, undefined)).toMatchObject([
    { object: "pay", message: expect.stringMatching(/^The check gets HTTP 204, which/) },
  ]);
});

test("the rate cap is a finding only when the checks ask for more", () => {
  const story = new Story().upstream("pay", ["a:1", "b:1", "c:1", "d:1"]);
  expect(ids(story, 4)).toEqual([]);
  expect(healthFindings(story.state, 0.5)).toMatchObject([
    { kind: "probes_slowed", message: expect.stringMatching(/0\.5 a second.* 8 s/) },
  ]);
});
