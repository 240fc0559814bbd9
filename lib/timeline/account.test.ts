import { expect, test } from "vitest";
import { second, Story } from "@/test/story";
import { emptyState } from "../core/state";
import { isoTime } from "../model/fields";
import { giveAccount } from "./account";
import { groupTroubles } from "./trouble-groups";
import { Troubles } from "./troubles";
import { RowFollower } from "./turns";

function suggest({ events }, { from = 0, to = 10_000, gaps = [], changes = [] } = {}) {
  const troubles = new Troubles(emptyState);
  const follower = new RowFollower(emptyState, { onTurn: (turn) => troubles.addTurn(turn) });
  for (const event of events) {
    troubles.addEvent(event);
    follower.follow(event);
  }
  const range = { from: second(from), to: second(to) };
  return groupTroubles(troubles.episodes(), troubles.occurrences, range)
    .map((group) =>
      giveAccount(group, {
        gaps,
        knownAfter: 0,
        changesTo: (objects) =>
          changes.filter(({ key }) => objects.some((object) => object.key === key)),
      }),
    )
    .map((suggestion) => ({ ...suggestion, told: suggestion.steps.map(({ text }) => text) }));
}

const estate = () =>
  new Story()
    .liveWatch("gw")
    .upstream("pay", ["a", "b"], { watch: "gw", routes: [{ id: "gw/routes/1", enabled: true }] })
    .node("pay", "a", "healthy")
    .node("pay", "b", "healthy")
    .cluster("prod", "ready", "True");

const resync = (cause, modified) => ({
  ...{ type: "watch.resynced", watch: "gw", cause, detail: "", from: "1", to: "9" },
  ...{ unseenSince: isoTime(second(0)), added: 0, modified, deleted: 0, durationMs: 1 },
});

const inProd = {
  type: "nodes.tied",
  upstream: "pay",
  nodes: [{ address: "a", pod: { cluster: "prod", key: "shop/web-1", owners: [] } }],
};
const edit = (key, at) => ({
  key,
  at: isoTime(second(at)),
  change: "modified",
  fields: [{ path: "count", before: 5000, after: 5 }],
});

test("trouble with nothing in common is told apart, and cites nothing of the other's", () => {
  const story = estate()
    .liveWatch("prod/pods", { cluster: "prod" })
    .at(95)
    .add({ ...resync("expired", 0), watch: "prod/pods" });
  story.at(100).node("pay", "a", "unhealthy").at(101).cluster("prod", "unreachable", "False");
  expect(suggest(story, { changes: [edit("kube-system/lease", 99)] })).toMatchObject([
    { told: ["Node a of pay was unhealthy"], coincidence: undefined },
    { told: [expect.stringContaining("prod/pods resynced"), "Cluster prod was not ready"] },
  ]);
});

test("a cluster's trouble takes in the upstream that it runs, and not the gateway's others", () => {
  const cart = "gw/upstreams/cart";
  const own = { name: "cart", watch: "gw", routes: [{ id: "gw/routes/2", enabled: true }] };
  const story = estate().add(inProd).upstream(cart, ["c"], own).node(cart, "c", "healthy");
  story.at(100).node("pay", "a", "unhealthy").at(101).node(cart, "c", "unhealthy");
  story.at(102).cluster("prod", "unreachable", "False");
  expect(suggest(story).map(({ told }) => told)).toEqual([
    ["Node a of pay was unhealthy", "Cluster prod was not ready"],
    ["Node c of cart was unhealthy"],
  ]);
});

test("trouble that comes together along a dependency is one incident, told in order and with no cause", () => {
  const story = estate().add(inProd).at(95).add(resync("compacted", 0));
  story
    .at(100)
    .node("pay", "a", "mostly_healthy")
    .at(102)
    .node("pay", "a", "unhealthy", { reason: "refused" });
  story.at(110).cluster("prod", "unreachable", "False");
  story.at(130).node("pay", "a", "healthy").at(170).cluster("prod", "ready", "True");
  const suggestions = suggest(story, { changes: [edit("/routes/1", 88), edit("/routes/2", 87)] });

  expect(suggestions).toMatchObject([
    { title: "Node a of pay unhealthy", from: second(100), to: second(170), ongoing: false },
  ]);
  expect(suggestions[0].coincidence).toBe(
    "Its start coincides with /routes/1 being modified (count: 5000 → 5) 12 s before.",
  );
  expect(suggestions[0].told).toEqual([
    "Watch gw resynced: compacted, nothing changed",
    "Node a of pay was in doubt",
    "Node a of pay was unhealthy: refused",
    "Cluster prod was not ready",
    "Node a of pay recovered after 28 s (30 s since the first sign of trouble)",
    "Cluster prod recovered after 1 min",
  ]);
});

test("upstreams of one gateway that fail together are one incident only if something ties them", () => {
  const failing = (...addresses) => {
    const story = estate();
    const nodes = addresses.map((address, n) => [`gw/upstreams/${n}`, address]);
    for (const [n, [id, address]] of nodes.entries())
      story.upstream(id, [address], { name: `u${n}`, watch: "gw" }).node(id, address, "healthy");
    story.at(100);
    for (const [id, address] of nodes) story.node(id, address, "unhealthy");
    return story;
  };
  const titles = (story) => suggest(story).map(({ title }) => title);

  expect(titles(failing("x", "y"))).toEqual(["Node x of u0 unhealthy", "Node y of u1 unhealthy"]);
  expect(titles(failing("x", "y", "x"))).toEqual([
    "Node x of 2 upstreams unhealthy",
    "Node y of u1 unhealthy",
  ]);
  expect(titles(failing("x", "y").add(resync("compacted", 2)))).toHaveLength(1);
  expect(titles(failing("w", "x", "y", "z"))).toEqual(["4 nodes of 4 upstreams unhealthy"]);
});

test("a node that stays down does not draw in trouble an hour later", () => {
  const story = estate().at(100).node("pay", "a", "unhealthy");
  story.at(3700).node("pay", "b", "unhealthy").at(3710).node("pay", "b", "healthy");
  expect(suggest(story)).toMatchObject([
    { title: "Node a of pay unhealthy", ongoing: true },
    { title: "Node b of pay unhealthy", ongoing: false },
  ]);
  expect(suggest(story, { from: 5000 })).toHaveLength(1);
});

test("a mass failure is one sentence, and so is its end", () => {
  const story = new Story();
  const addresses = Array.from({ length: 50 }, (_, n) => `n${n}`);
  for (const upstream of ["u1", "u2"]) story.upstream(upstream, addresses);
  for (const [at, status] of [
    [1, "healthy"],
    [100, "unhealthy"],
    [140, "healthy"],
  ]) {
    for (const upstream of ["u1", "u2"]) {
      for (const address of addresses)
        story.at(at).node(upstream, address, status, { reason: "timeout" });
    }
  }
  expect(suggest(story).map(({ told }) => told)).toEqual([
    [
      "50 nodes of 2 upstreams were unhealthy: timeout",
      "50 nodes of 2 upstreams recovered after 40 s",
    ],
  ]);
});

test("an address that upstreams share is counted once", () => {
  const story = new Story();
  const upstreams = ["u1", "u2", "u3", "u4"];
  for (const id of upstreams) story.upstream(id, ["db:1"]).node(id, "db:1", "healthy");
  for (const id of upstreams) story.at(100).node(id, "db:1", "unhealthy");
  expect(suggest(story)).toMatchObject([
    {
      title: "Node db:1 of 4 upstreams unhealthy",
      told: ["Node db:1 of 4 upstreams was unhealthy"],
    },
  ]);
});

test("a title does not count a node in doubt among the unhealthy", () => {
  const story = estate().at(100).node("pay", "b", "mostly_healthy").node("pay", "a", "unhealthy");
  expect(suggest(story)).toMatchObject([{ title: "Node a of pay unhealthy" }]);
});

test("a flapping node is one incident", () => {
  const story = estate();
  for (const at of [100, 160, 220])
    story
      .at(at)
      .node("pay", "a", "unhealthy")
      .at(at + 2)
      .node("pay", "a", "healthy");
  expect(suggest(story)).toMatchObject([
    {
      told: [
        "Node a of pay was unhealthy, 3 times",
        "Node a of pay recovered after 6 s of trouble in 2 min",
      ],
    },
  ]);
});

test("start-up noise, blips, drains and quiet resyncs are not incidents", () => {
  const story = new Story().liveWatch("gw").upstream("pay", ["a"]);
  story
    .at(1)
    .node("pay", "a", "unhealthy")
    .add(resync("restart", 5))
    .at(9)
    .node("pay", "a", "healthy");
  story.at(100).node("pay", "a", "mostly_healthy").at(101).node("pay", "a", "healthy");
  story.at(200).add(resync("expired", 0)).at(300).cluster("prod", "draining", "True");
  expect(suggest(story)).toEqual([]);
});

test("a node that is dead from the start, and a resync that found changes, are incidents", () => {
  const story = new Story()
    .liveWatch("gw")
    .upstream("pay", ["a"])
    .at(1)
    .node("pay", "a", "unhealthy");
  story.at(1000).add(resync("compacted", 3));
  expect(suggest(story).map(({ title }) => title)).toEqual([
    "Node a of pay unhealthy",
    "Watch gw resynced",
  ]);
});

test("neither a restart nor a removal is told as a recovery", () => {
  const story = estate().at(100).node("pay", "a", "unhealthy");
  story
    .at(150)
    .add({ type: "run.started", run: "two", demo: false, unseenSince: isoTime(second(110)) });
  story.at(160).upstream("pay", ["b"]);
  expect(suggest(story, { gaps: [{ from: second(110), to: second(150) }] })[0].told).toEqual([
    "Node a of pay was unhealthy",
    "Watchglass has no record of 40 s, in 1 gap",
    "Node a of pay stopped being checked after 1 min",
  ]);
});

test("a name that says what it is does not have that said again", () => {
  const node = {
    cluster: "prod",
    watch: "prod/nodes",
    kind: "Node",
    key: "n4",
    id: "prod/Node/n4",
  };
  const story = estate().liveWatch("prod/nodes", { cluster: "prod" });
  story.at(100).add({
    ...{ type: "object.unhealthy", ...node, problem: "kube_node_not_ready", tone: "bad" },
    ...{ label: "Not ready", reason: "", pages: true, managed: false, again: false },
  });
  story.at(120).add({ type: "object.cleared", ...node, how: "recovered" });
  expect(suggest(story)[0].told.at(-1)).toMatch(/^Cluster node n4 of prod \w+ after 20 s$/);
});
