import { describe, expect, test } from "vitest";
import { second, Story } from "@/test/story";
import { isoTime } from "../model/fields";
import { recentChanges } from "./recent-changes";
import { recentLanes } from "./recent-lanes";
import { buckets, mergePoints } from "../protocol/series";
import { spans, unobserved } from "./spans";

/** A lane as `[from, to, label]`, in seconds, over the first 100. */
function drawn(lane, { state }: Story, knownUntil = 100) {
  const window = {
    from: second(0),
    to: second(100),
    knownUntil: second(knownUntil),
    gaps: state.gaps,
  };
  const observed = spans(lane?.trail ?? [], window);
  return [
    ...observed.map(({ from, to, reading }) => ({ from, to, label: reading.label })),
    ...unobserved(observed, window).map((hole) => ({ ...hole, label: "hatched" })),
  ]
    .sort((a, b) => a.from - b.from)
    .map(({ from, to, label }) => [(from - second(0)) / 1000, (to - second(0)) / 1000, label]);
}

describe("a lane", () => {
  test("is hatched before its first entry, while stale, in a gap and since the link dropped", () => {
    const story = new Story()
      .at(10)
      .cluster("eu", "ready", "True")
      .at(25)
      .add({ type: "cluster.stale", cluster: "eu", observedAt: isoTime(second(20)) })
      .at(30)
      .cluster("eu", "draining", "True")
      .add({
        type: "observation.gap",
        from: isoTime(second(40)),
        to: isoTime(second(50)),
        cause: "stall",
      })
      .at(60)
      .cluster("eu", "unreachable", "True")
      .at(70)
      .cluster("eu", "unreachable", "False");
    expect(drawn(recentLanes(story.state, "clusters")[0], story, 90)).toEqual([
      [0, 10, "hatched"],
      [10, 20, "Ready"],
      [20, 30, "hatched"],
      [30, 40, "Draining"],
      [40, 50, "hatched"],
      [50, 60, "Draining"],
      [60, 70, "Failing probes"],
      [70, 90, "Not ready"],
      [90, 100, "hatched"],
    ]);
  });

  test("of a stalled watch ends where it was last confirmed", () => {
    const story = new Story().liveWatch("gw").add({
      type: "heartbeat",
      watches: [{ id: "gw", confirmedAt: isoTime(second(40)), revision: "1" }],
      clusters: [],
      nodes: [],
    });
    expect(drawn(recentLanes(story.stateAt(100), "watches")[0], story)).toEqual([
      [0, 40, "Live"],
      [40, 100, "hatched"],
    ]);
  });

  test("of an upstream shows its worst node at each moment", () => {
    const story = new Story().upstream("pay", ["a:1", "b:1"]).node("pay", "a:1", "healthy");
    story.at(5).node("pay", "b:1", "healthy");
    story.at(20).node("pay", "a:1", "unhealthy");
    story.at(30).node("pay", "b:1", "mostly_healthy");
    story.at(40).node("pay", "a:1", "healthy");
    expect(drawn(recentLanes(story.state, "nodes")[0], story)).toEqual([
      [0, 5, "Unknown"],
      [5, 20, "Healthy"],
      [20, 40, "Unhealthy"],
      [40, 100, "Mostly healthy"],
    ]);
  });

  test("of unhealthy objects is hatched only before their watch was live", () => {
    const story = new Story().at(10).liveWatch("deployments").at(20);
    story.add({
      type: "object.unhealthy",
      ...{ cluster: "eu", watch: "deployments", id: "eu/Deployment/a/b", kind: "Deployment" },
      ...{ key: "a/b", problem: "object_unhealthy", tone: "bad", label: "Unavailable" },
      ...{ reason: "", pages: false, managed: true, again: false },
    });
    expect(drawn(recentLanes(story.state, "objects")[0], story)).toEqual([
      [0, 10, "hatched"],
      [10, 20, "Watched"],
      [20, 100, "Unavailable"],
    ]);
  });

  test("is kept for what had trouble, and the calm ones are folded into one", () => {
    const story = new Story();
    for (let id = 1; id <= 20; id++)
      story.upstream(`u${id}`, ["a:1"]).node(`u${id}`, "a:1", "healthy");
    story.at(5).node("u17", "a:1", "unhealthy").at(9).node("u17", "a:1", "healthy");
    const names = recentLanes(story.state, "nodes").map((lane) => lane.name);
    expect(names).toEqual(["u1", "u2", "u3", "u4", "u17", "15 other upstreams"]);
  });
});

describe("a series", () => {
  const point = (seconds: number, max: number) => ({
    at: second(seconds),
    count: 1,
    mean: max,
    max,
  });

  test("takes the newer point of a bucket, and forgets what is too old", () => {
    const merged = mergePoints(
      [point(0, 1), point(995, 2)],
      [point(995, 3), point(1000, 4)],
      second(1001),
    );
    expect(merged).toEqual([point(995, 3), point(1000, 4)]);
  });

  test("has no value, and not a zero, where nothing was sampled", () => {
    const drawn = buckets([point(5, 7), point(15, 8)], { from: second(1), to: second(16) });
    expect(drawn.map(({ point }) => point?.max)).toEqual([7, undefined, 8]);
  });
});

describe("recent changes", () => {
  const told = ({ events, state }: Story) =>
    recentChanges(events.toReversed(), state.upstreams).map(({ subject, happened, more }) => [
      subject,
      happened,
      more,
    ]);

  test("fold a burst, and keep apart what came later", () => {
    const story = new Story();
    for (const address of ["a:1", "b:1", "c:1", "d:1"]) story.node("pay", address, "unhealthy");
    story.at(60).node("pay", "e:1", "unhealthy");
    expect(told(story)).toEqual([
      ["pay e:1", "is unhealthy", 0],
      ["pay d:1", "is unhealthy", 3],
      ["Watchglass", "started", 0],
    ]);
  });

  test("leave out a probe that changed no reading, and never call an unlisted status healthy", () => {
    const story = new Story()
      .cluster("eu", "draining", "True")
      .cluster("eu", "draining", "True")
      .node("pay", "a:1", "healthy", { warning: true });
    expect(told(story).slice(0, -1)).toEqual([
      ["pay a:1", "gives an unlisted status", 0],
      ["eu", "is draining", 0],
    ]);
  });
});
