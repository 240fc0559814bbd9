import { expect, test, vi } from "vitest";
import { second, Story } from "@/test/story";
import { healthFindings } from "../kinds/finding/health-findings";
import { causesIn } from "./causes";
import { Holds } from "./holds";
import { Tracker } from "./tracker";

/** How often a cause is read, when so many upstreams share two dead addresses. */
function readsWith(upstreams) {
  const story = new Story();
  for (let index = 0; index < upstreams; index++) {
    const address = `${index % 2 ? "a" : "b"}:1`;
    story.upstream(`u${index}`, [address]);
    story.node(`u${index}`, address, "unhealthy", { reason: "connection refused" });
  }
  for (const finding of healthFindings(story.state, undefined)) {
    story.add({ type: "finding.raised", again: false, ...finding });
  }
  const { state } = story;
  const tracker = new Tracker();
  tracker.advance(state, second(1), { fireAfter: 0, resolveAfter: 0 });

  const read = vi.fn();
  const counted = new Map();
  const causesOf = causesIn(state);
  const counting = (cause) => new Proxy(cause, { get: (of, key) => (read(), of[key]) });
  const no = () => false;
  const holds = new Holds();
  const review = {
    alerts: tracker.alerts(),
    causesOf(problem) {
      const causes = causesOf(problem);
      if (!counted.has(causes)) counted.set(causes, causes.map(counting));
      return counted.get(causes);
    },
    audiences: [{ name: "a", takes: () => true, refuses: no, hasHeard: no, isOwed: no }],
    isSilenced: no,
    fireAfter: 0,
    groupWait: 0,
  };
  holds.review(review, second(1));
  expect(holds.of({ kind: "upstream_down", subject: "u0" })).toMatchObject([
    { by: { kind: "no_node_reachable" } },
  ]);
  return read.mock.calls.length;
}

test("the work of holding back grows in step with the upstreams that share an address", () => {
  expect(readsWith(200)).toBeLessThan(readsWith(20) * 11);
});
