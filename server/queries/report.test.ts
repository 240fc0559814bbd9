import fc from "fast-check";
import { expect, test } from "vitest";
import { isoTime } from "@/lib/model/fields";
import { availabilityTone, formatAvailability } from "@/lib/timeline/availability";
import { formatLength } from "@/lib/util/format";
import { anyHistory } from "@/test/any-history";
import { second, Story } from "@/test/story";
import { timelineOf } from "@/test/timeline-of";

const iso = (seconds) => isoTime(second(seconds));
const refused = { reason: "connection refused" };
const reportOf = async (story, until, range = {}) =>
  (await timelineOf(story, until).request("report", range)).json();
const seconds = ({ upMs, degradedMs, downMs, unobservedMs }) =>
  [upMs, degradedMs, downMs, unobservedMs].map((ms) => ms / 1000);

/** Up for 10 s, short of a node for 10, down for 20, up for 10, unseen for 30, and up again. */
function night() {
  const story = new Story()
    .upstream("pay", ["a:1", "b:1"])
    .node("pay", "a:1", "healthy")
    .node("pay", "b:1", "healthy");
  story
    .at(10)
    .node("pay", "a:1", "unhealthy", refused)
    .at(20)
    .node("pay", "b:1", "unhealthy", refused);
  const alerts = [{ subject: "pay", name: "pay", reason: "all down", since: iso(20) }];
  const sent = {
    type: "alert.sent",
    kind: "upstream_down",
    label: "No healthy node",
    alerts,
    count: 1,
    receiver: "pager",
  };
  story.at(35).add({ ...sent, resolved: false });
  story
    .at(40)
    .node("pay", "a:1", "healthy")
    .node("pay", "b:1", "healthy")
    .at(45)
    .add({ ...sent, resolved: true });
  return story.at(80).add({ type: "observation.gap", cause: "stall", from: iso(50), to: iso(80) });
}

test("time that nobody observed is stated, and counts neither as up nor as down", async () => {
  const report = await reportOf(night(), 100);
  expect(report.subjects.map(seconds)).toEqual([[40, 10, 20, 30]]);
  expect(report).toMatchObject({
    gapMs: 30_000,
    subjects: [{ kind: "upstream", subject: "pay", availability: 1 - 20 / 70 }],
    outages: [
      {
        subject: "pay",
        from: iso(20),
        to: iso(40),
        ms: 20_000,
        cause: "b:1: connection refused",
        ongoing: false,
      },
    ],
    pages: [{ at: iso(35), receiver: "pager", since: iso(20) }],
  });
  expect((await reportOf(night(), 100, { from: 55, to: 75 })).subjects).toMatchObject([
    { availability: null },
  ]);
  expect((await reportOf(night(), 100, { from: 25, to: 30 })).outages).toMatchObject([
    { ms: 5000, ongoing: true },
  ]);
});

test("gaps that overlap count once, and each outage of a node has its own cause", async () => {
  const gap = (from, to) => ({
    type: "observation.gap",
    cause: "stall",
    from: iso(from),
    to: iso(to),
  });
  const story = new Story().upstream("pay", ["a:1"]).node("pay", "a:1", "healthy");
  story.at(8).add(gap(5, 8)).at(10).node("pay", "a:1", "unhealthy", refused);
  story.at(16).add(gap(12, 16)).at(18).add(gap(14, 18)).at(20).node("pay", "a:1", "healthy");
  story.at(30).node("pay", "a:1", "unhealthy", { reason: "HTTP 503" }).at(40).add(gap(35, 40));
  const report = await reportOf(story, 50);
  expect([report.gapMs, report.subjects.map(seconds)]).toEqual([14_000, [[17, 0, 19, 14]]]);
  expect(report.outages).toMatchObject([
    { ms: 4000, cause: "a:1: connection refused" },
    { ms: 15_000, cause: "a:1: HTTP 503", ongoing: true },
  ]);
});

test("a node without weight saves nobody, no nodes is an outage, and no probes is not up", async () => {
  const story = new Story()
    .upstream("pay", ["a:1", "b:1"])
    .node("pay", "a:1", "unhealthy")
    .node("pay", "b:1", "healthy");
  story
    .upstream("docs", ["d:1"], { probed: false })
    .at(10)
    .upstream("pay", ["a:1", "b:1"], { weights: { "b:1": 0 } });
  story
    .at(20)
    .upstream("pay", [], { routes: [{ id: "r", enabled: true }] })
    .at(25)
    .add({ type: "upstream.removed", upstream: "pay" });
  expect((await reportOf(story, 100)).subjects.map(seconds)).toEqual([
    [0, 10, 15, 0],
    [0, 0, 0, 100],
  ]);
});

test("a cluster is up while it drains, and unobserved while it refuses us", async () => {
  const story = new Story()
    .at(5)
    .cluster("eu", "ready", "True")
    .at(10)
    .cluster("eu", "draining", "True");
  story
    .at(20)
    .cluster("eu", "unreachable", "True")
    .at(30)
    .cluster("eu", "unreachable", "False")
    .at(70)
    .cluster("eu", "unauthorized", "Unknown");
  expect((await reportOf(story, 100)).subjects.map(seconds)).toEqual([[15, 10, 40, 30]]);
});

test("for any history, the halves of a range add up to the whole, and to no more than its length", async () => {
  const started = new Story().events;
  await fc.assert(
    fc.asyncProperty(anyHistory, fc.integer({ min: 1, max: 5999 }), async (later, middle) => {
      const events = [...started, ...later.map((event) => ({ ...event, seq: event.seq + 1 }))];
      const { request } = timelineOf({ events }, 6000);
      const totals = async (range) => {
        const { subjects } = await (await request("report", range)).json();
        for (const one of subjects)
          expect(seconds(one).reduce((a, b) => a + b)).toBeLessThanOrEqual(range.to - range.from);
        return subjects.reduce((sum, one) => sum + seconds(one).reduce((a, b) => a + b), 0);
      };
      expect(
        (await totals({ from: 0, to: middle })) + (await totals({ from: middle, to: 6000 })),
      ).toBe(await totals({ from: 0, to: 6000 }));
    }),
    { seed: 15, numRuns: 15 },
  );
});

test("the postmortem has the impact, the changes with their fields, the page and what was not seen", async () => {
  const modified = {
    type: "object.changed",
    watch: "gw",
    revision: "1",
    change: "modified",
    inferred: false,
  };
  const story = night()
    .at(90)
    .add({
      ...modified,
      key: "web",
      by: "helm",
      fields: [{ path: "count", before: 5000, after: 5 }, { path: "env" }],
    });
  story.add({ ...modified, key: "n4", fields: [{ path: "status.phase" }] });
  const text = await (await timelineOf(story, 100).request("timeline.md")).text();
  for (const part of [
    "Upstream pay was down from 00:00:20 and recovered at 00:00:40, after 20 s. Cause: `b:1:` connection refused",
    "| web in gw | count: 5000 → 5<br>env changed | helm |",
    "1 change touched only a status",
    "00:00:35 pager was paged, 15 s after the failure was first seen",
    "Watchglass itself observed nothing for 30 s.",
  ]) {
    expect(text).toContain(part);
  }
  expect(text).not.toContain("n4");
});

test("the report copies as Markdown and CSV, in which a name stays text", async () => {
  const story = night().upstream("=1+1|*x*", ["c:1"]);
  const { request } = timelineOf(story, 100);
  const [markdown, csv] = [
    await (await request("report.md")).text(),
    await (await request("report.csv")).text(),
  ];
  expect(markdown).toContain("| pay | upstream | 71.428% | 40 s | 10 s | 20 s | 30 s |");
  expect(markdown).toContain(String.raw`=1+1\|\*x\*`);
  expect(csv).toContain(`"'=1+1|*x*"`);
  expect(csv.match(/^"(availability|outage|page)"/gm)).toHaveLength(4);
});

test("a long chart joins its points, keeps a spike, and says what was not observed", async () => {
  const { history, request } = timelineOf(night(), 86_400);
  const bucket = (at, count, mean, max) => [second(at), count, mean, max];
  const series = { s: [bucket(0, 1, 10, 10), bucket(5, 3, 2, 900), bucket(700, 1, 7, 7)] };
  history.load({ rollups: [{ from: second(0), to: second(705), series }] });
  expect(await (await request("trend", { id: "s", from: -100, to: 86_000 })).json()).toEqual({
    stepMs: 300_000,
    points: [
      { at: second(0), count: 4, mean: 4, max: 900 },
      { at: second(600), count: 1, mean: 7, max: 7 },
    ],
    unobserved: [
      { from: second(-100), to: second(0) },
      { from: second(50), to: second(80) },
    ],
  });
});

const change = (key, fields, change = "modified") => ({
  ...{ type: "object.changed", watch: "prod/all", revision: "1", inferred: false },
  ...{ key, change, fields },
});
const limitCut = [{ path: "spec.limit", before: 5000, after: 5 }, { path: "status.seen" }];

/** One edit, amid a rollout's churn. */
function rollout() {
  const story = night().at(85);
  for (let n = 0; n < 300; n++) story.add(change(`shop/web-${n}`, undefined, "added"));
  story.at(86).add(change("shop/web", limitCut));
  for (let n = 0; n < 300; n++) story.add(change("shop/web", [{ path: "status.replicas" }]));
  return story;
}

test("the postmortem lists an edit however busy its watch, and counts the rest", async () => {
  const { request } = timelineOf(rollout(), 100);
  const text = await (await request("timeline.md")).text();
  expect(text).toContain("| shop/web in prod/all | `spec.limit:` 5000 → 5<br>and 1 more field |");
  expect(text).toContain("And 280 more changes");
  expect(text).toContain("300 changes touched only a status");
  for (const filter of [{ lanes: "nodes" }, { q: "pay" }])
    expect(await (await request("timeline.md", filter)).text()).not.toContain("### Changes");
});

test("the edit before a problem is found under the status changes that followed it", async () => {
  const objects = JSON.stringify([{ source: "prod", key: "shop/web" }]);
  const answer = await timelineOf(rollout(), 100).request("changes", { objects, before: iso(90) });
  expect((await answer.json()).changes.map(({ fields }) => fields)).toEqual([limitCut]);
});

test.each([
  ["n4", "b:1: connection refused; it is a pod, and its cluster node n4 of prod is not ready"],
  ["n5", "b:1: connection refused"],
])("an outage names a dead cluster node only if its pod is on it: %s", async (key, cause) => {
  const pod = { cluster: "prod", key: "shop/web-1", owners: [], node: "n4" };
  const story = new Story()
    .liveWatch("prod/nodes", { cluster: "prod" })
    .upstream("pay", ["b:1"])
    .add({ type: "nodes.tied", upstream: "pay", nodes: [{ address: "b:1", pod }] });
  story.at(10).node("pay", "b:1", "unhealthy", refused);
  story.at(50).add({
    ...{ type: "object.unhealthy", cluster: "prod", watch: "prod/nodes", kind: "Node", key },
    ...{ id: `prod/Node/${key}`, problem: "kube_node_not_ready", tone: "bad", label: "Not ready" },
    ...{ reason: "NodeStatusUnknown", pages: true, managed: false, again: false },
  });
  expect((await reportOf(story, 55)).outages).toMatchObject([{ cause }]);
});

test("a length or a share that will be quoted loses nothing that matters", () => {
  const lengths = [0, 400, 59_999, 60_500, 84_000, 3_900_000, 71.5 * 3_600_000];
  expect(lengths.map(formatLength).join(", ")).toBe(
    "0 s, under 1 s, 59 s, 1 min, 1 min 24 s, 1 h 5 min, 2 d 23 h",
  );
  expect([0.57, 1 - 1 / 2_592_000_000].map(formatAvailability)).toEqual(["57%", "99.999%"]);
});

test("100% of a range that was mostly not observed is not green", async () => {
  const toneOf = async (range) =>
    (await reportOf(night(), 600, range)).subjects.map(availabilityTone);
  expect(await toneOf({ from: 45, to: 85 })).toEqual(["stale"]);
  expect(await toneOf({ from: 45, to: 600 })).toEqual(["ok"]);
});
