import { expect, test } from "vitest";
import { healthOf } from "@/lib/core/health";
import { duringGap } from "@/lib/core/reduce";
import { isoTime } from "@/lib/model/fields";
import { second, Story } from "@/test/story";
import { readFinding } from "../finding/assess";
import { assessUpstream, upstreamAlerts } from "./assess";

const ID = "gw/upstreams/1";
const route = { id: "gw/routes/1", enabled: true };
const configured = (addresses, routes = [route], story = new Story().liveWatch("gw")) =>
  story.upstream(ID, addresses, { watch: "gw", routes });
const said = (state) => {
  const { reading, reason } = assessUpstream(state.upstreams.get(ID), state);
  return `${reading.tone} ${reading.label}: ${reason}`;
};
const ending = (state) => upstreamAlerts[0].ending(ID, state).is;
const OUT = "bad No nodes: it has no nodes, so its routes answer 503";
const STALE = "stale Stale: its watch is not live; last known to have no nodes";

test("an empty upstream is only last known while its watch is down, and its alert does not end", () => {
  const story = configured([]);
  const watch = (from, to) => ({ type: "watch.status", watch: "gw", from, to, reconnects: 0 });
  expect(said(story.state)).toBe(OUT);
  const { state } = story.at(5).add(watch("live", "retrying"));
  expect([said(state), ending(state)]).toEqual([STALE, "unsure"]);
  expect(healthOf(state).problems).toMatchObject([
    { id: "watch_down:gw" },
    { kind: "upstream_stale", explainedBy: "watch_down:gw" },
  ]);
  expect(readFinding({ kind: "no_nodes", object: ID }, state.upstreams).tone).toBe("stale");
  expect(said(story.at(9).add(watch("retrying", "live")).state)).toBe(OUT);
});

test("an empty upstream is only last known in a gap, and after a start", () => {
  const story = configured([]);
  const gap = { cause: "stall", from: isoTime(second(5)), to: isoTime(second(50)) };
  expect(said(duringGap(story.state, gap))).toBe(STALE);
  expect(said(story.at(50).add({ type: "run.started", run: "two", demo: false }).state)).toBe(
    STALE,
  );
  expect(said(story.liveWatch("gw").state)).toBe(OUT);
});

test("an empty upstream whose routes run code is unchecked, unless it lost its nodes or another needs it", () => {
  const coded = { id: "gw/routes/2", enabled: true, mayAnswer: true };
  const { state } = configured([], [coded]);
  expect(healthOf(state)).toMatchObject({
    problems: [],
    unchecked: [{ why: expect.stringContaining("may answer") }],
  });
  expect(ending(state)).toBe("removed");
  const hedged =
    "bad No nodes: it has no nodes, so a request fails unless its route's own code answers it";
  expect(said(configured([], [coded], configured(["a:1"], [coded])).state)).toBe(hedged);
  expect(said(configured([], [coded, route]).state)).toBe(hedged);
});
