import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { subjectsOf } from "@/lib/core/health";
import { reduce } from "@/lib/core/reduce";
import { emptyState } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { MOST_LANES } from "@/lib/timeline/lanes";
import { anyHistory } from "@/test/any-history";
import { second, Story } from "@/test/story";
import { timelineOf } from "@/test/timeline-of";

const DAY = 86_400;
const iso = (seconds) => isoTime(second(seconds));
const seconds = (at) => (at - second(0)) / 1000;
const laneOf = ({ lanes }, kind, id) => lanes.find((lane) => lane.kind === kind && lane.id === id);
const states = ({ spans }) =>
  spans.map(({ from, to, reading }) => [seconds(from), seconds(to), reading.label]);
const total = (items) => items.reduce((sum, { count = 1 }) => sum + count, 0);
const healthy = () =>
  new Story().upstream("u", ["a", "b"]).node("u", "a", "healthy").node("u", "b", "healthy");

test("a failure of one second shows in a week, with its own times", async () => {
  const story = healthy();
  story
    .at(3 * DAY + 7)
    .node("u", "a", "unhealthy")
    .at(3 * DAY + 8)
    .node("u", "a", "healthy");
  const timeline = await timelineOf(story, 7 * DAY).get({ expand: "u" });

  expect(states(laneOf(timeline, "nodes", "u"))).toContainEqual([
    3 * DAY + 7,
    3 * DAY + 8,
    "Unhealthy",
  ]);
  expect(laneOf(timeline, "nodes", "u@a").spans).toHaveLength(3);
  expect(states(laneOf(timeline, "nodes", "u@b"))).toEqual([[0, 7 * DAY, "Healthy"]]);
});

test("a range starts from the state that earlier events left", async () => {
  const story = healthy().at(10).node("u", "a", "unhealthy");
  const timeline = await timelineOf(story, 500).get({ from: 100, to: 200 });
  expect(states(laneOf(timeline, "nodes", "u"))).toEqual([[100, 200, "Unhealthy"]]);
  expect(timeline.entries).toEqual([]);
});

test("nothing is drawn before the oldest moment or after the newest", async () => {
  const lane = laneOf(await timelineOf(healthy(), 50).get({ from: -50, to: 100 }), "nodes", "u");
  expect(states(lane)).toEqual([[0, 50, "Healthy"]]);
  expect(lane.last.label).toBe("Healthy");
  expect((await timelineOf(healthy(), 50).get({ from: -90, to: -50 })).lanes).toEqual([]);
});

test("after a restart a node is stale until it is observed, and the gap is listed", async () => {
  const story = new Story().upstream("u", ["a"]).node("u", "a", "healthy").at(60);
  story.add({ type: "run.started", run: "two", demo: false, unseenSince: iso(20) });
  story.add({ type: "observation.gap", cause: "restart", from: iso(20), to: iso(60) });
  story.at(70).node("u", "a", "healthy");
  const { get } = timelineOf(story, 100);

  const timeline = await get({ q: "u", lanes: "nodes" });
  expect(states(timeline.lanes[0])).toEqual([
    [0, 20, "Healthy"],
    [20, 70, "Stale"],
    [70, 100, "Healthy"],
  ]);
  expect(timeline.gaps).toEqual([{ from: second(20), to: second(60) }]);
  expect(timeline.entries).toContainEqual(expect.objectContaining({ happened: "missed 40 s" }));
  expect(states((await get({ from: 30, to: 40 })).lanes[0])).toEqual([[30, 40, "Stale"]]);
});

test("staleness that is recorded after a range still shows in it", async () => {
  const story = healthy()
    .at(30)
    .add({ type: "node.stale", upstream: "u", address: "a", observedAt: iso(10) });
  const timeline = await timelineOf(story, 100).get({ to: 20 });
  expect(states(laneOf(timeline, "nodes", "u"))).toEqual([
    [0, 10, "Healthy"],
    [10, 20, "Stale"],
  ]);
});

test("a watch that had gone silent is stale from its last sign of life", async () => {
  const status = { from: "live", to: "retrying", reconnects: 1, confirmedAt: iso(20) };
  const story = new Story()
    .liveWatch("gw")
    .at(31)
    .add({ type: "watch.status", watch: "gw", ...status });
  expect(states(laneOf(await timelineOf(story, 50).get(), "watches", "gw"))).toEqual([
    [0, 20, "Live"],
    [20, 31, "Stale"],
    [31, 50, "Retrying"],
  ]);
});

test("after an unrecorded stretch the lanes go on from the checkpoint", async () => {
  const story = healthy().at(20).node("u", "a", "unhealthy").at(40);
  story.add({ type: "observation.gap", cause: "unrecorded", from: iso(10), to: iso(40) });
  story.add({ type: "recording.resumed" });
  const events = story.events.filter(({ at }) => at !== iso(20));
  const timeline = await timelineOf({ events }, 50, { checkpoints: [story.state] }).get();
  expect(states(laneOf(timeline, "nodes", "u"))).toEqual([
    [0, 10, "Healthy"],
    [10, 40, "Stale"],
    [40, 50, "Unhealthy"],
  ]);
});

test("every lane ends in the state that the reducer ends in", async () => {
  const started = new Story().events;
  await fc.assert(
    fc.asyncProperty(anyHistory, async (later) => {
      const events = [...started, ...later.map((event) => ({ ...event, seq: event.seq + 1 }))];
      const { lanes } = await timelineOf({ events }, 6000).get({ expand: "u1,u2", buckets: 20 });
      const state = reduce(emptyState, events);
      const drawn = lanes.filter(({ last, nodes }) => last && nodes === undefined);
      expect(Object.fromEntries(drawn.map(({ id, last }) => [id, last]))).toEqual(
        Object.fromEntries(
          ["nodes", "watches", "clusters"]
            .flatMap((table) => subjectsOf(state, table))
            .map(({ key, reading }) => [key, reading]),
        ),
      );
    }),
    { seed: 5, numRuns: 40 },
  );
});

test("too many lanes fold, calmest first, and say so", async () => {
  const story = new Story();
  for (let n = 1; n <= 40; n++) story.upstream(`u${n}`, ["a"]).node(`u${n}`, "a", "healthy");
  story.at(5).node("u40", "a", "unhealthy");
  const { get } = timelineOf(story, 10);

  const { lanes } = await get({ lanes: "nodes" });
  expect(lanes).toHaveLength(MOST_LANES);
  expect(lanes.map(({ id }) => id)).toContain("u40");
  expect(lanes.at(-1)).toMatchObject({ name: "29 other upstreams", folded: 29 });
  expect((await get({ q: "u39" })).lanes.map(({ id }) => id)).toEqual(["u39"]);
});

test("a dense history is counted in full, in a bounded answer, without reading its changes", async () => {
  const story = healthy().liveWatch("gw");
  for (let n = 0; n < 12_000; n++) {
    story.at(1 + n * 0.37).change(`/k${n}`, "added");
    if (n % 6 === 0) story.node("u", "a", n % 12 === 0 ? "unhealthy" : "healthy");
  }
  const { get, history } = timelineOf(story, 4500);
  const read = vi.spyOn(history, "read");
  const timeline = await get({ buckets: 50, from: 0.5, lanes: "changes,nodes" });

  expect(total(laneOf(timeline, "changes", "gw").ticks)).toBe(12_000);
  expect(total(timeline.entries)).toBe(14_000);
  expect(timeline.entries.length).toBeLessThan(30);
  for (const { spans, ticks } of timeline.lanes)
    expect(spans.length + ticks.length).toBeLessThanOrEqual(51);
  const changesRead = read.mock.results
    .flatMap(({ value }) => value)
    .filter(({ type }) => type === "object.changed");
  expect(changesRead.length).toBeLessThan(20);

  const dense = timeline.entries.find(({ kind }) => kind === "changes");
  const inside = await get({ from: seconds(dense.at), to: seconds(dense.to), lanes: "changes" });
  expect(total(inside.entries)).toBe(dense.count);
  expect(await get({ q: "/k77" })).toMatchObject({ unsearched: 12_000, entries: [] });
});

test("the filter finds a change by its key, with its lane and its diff", async () => {
  const story = healthy()
    .liveWatch("gw")
    .at(5)
    .change("/routes/1", "added")
    .change("/routes/2", "added");
  const { lanes, entries } = await timelineOf(story, 10).get({ q: "ROUTES/2" });
  expect(lanes).toMatchObject([{ kind: "changes", id: "gw", ticks: [{ count: 1 }] }]);
  expect(entries).toMatchObject([{ event: { type: "object.changed", key: "/routes/2" } }]);
});

test.each([
  [{ from: 9, to: 3 }, "to must not be before from"],
  [{ buckets: 1e6 }, "buckets must be a whole number from 10 to 2000"],
  [{ lanes: "nodes,pods" }, "must be a list of changes, watches"],
])("the query %j is refused with its cause", async (params, detail) => {
  expect(await timelineOf(healthy(), 10).get(params)).toMatchObject({
    status: 400,
    detail: expect.stringContaining(detail),
  });
});
