import { describe, expect, test } from "vitest";
import { advanceReadiness, impliedBy, noReadiness } from "@/lib/kinds/cluster/readiness";
import { healthFindings } from "@/lib/kinds/finding/health-findings";
import { isoTime } from "@/lib/model/fields";
import { hook, rig, UP } from "@/test/alerting-rig";
import { second } from "@/test/story";
import { syncFindings } from "../sources/sync-findings";

/** Without holding back, a fault pages after the default fireAfter and groupWait. */
const UNHELD_S = 30 + 10;
const pages = ({ tries }, name = "a") =>
  tries.filter(({ to }) => to === name).map(({ at, body }) => `${at} ${body.title}`);
const silence = (kind) => ({ id: kind, kind, expiresAt: isoTime(second(9999)) });
const within = (from, to) => (time) => time >= from && time < to;

const WATCHES = ["prod/nodes", "prod/pods", "prod/services"];

/** A cluster that is probed every 5 s and judged by the real thresholds, and its three watches. */
function cluster({ isDown, areDown = isDown, phase = 0, threshold = 30, ...settings }) {
  const world = rig(settings);
  const { story } = world;
  const thresholds = { failureThreshold: threshold * 1000, successThreshold: 30_000 };
  let readiness = noReadiness;
  let status;
  function start() {
    const times = { failureThresholdMs: threshold * 1000, successThresholdMs: 30_000 };
    story.add({ type: "cluster.configured", cluster: "prod", intervalMs: 5000, ...times });
    const spec = { kind: "kubernetes", cluster: "prod", target: "t", silenceLimitMs: 1e9 };
    for (const watch of WATCHES) story.add({ type: "watch.added", watch, ...spec });
    [readiness, status] = [noReadiness, "syncing"];
  }
  function each(time) {
    if (time % 5 === phase) {
      const observed = isDown(time) ? "unreachable" : "ready";
      const evidence = { implies: impliedBy(observed), at: second(time), observedMs: 5000 };
      readiness = advanceReadiness(readiness, evidence, thresholds);
      story.cluster("prod", observed, readiness.ready);
    }
    const to = areDown(time) ? "retrying" : "live";
    for (const watch of to === status ? [] : WATCHES) {
      story.add({ type: "watch.status", watch, from: status, to, reconnects: 0 });
    }
    status = to;
  }
  start();
  return Object.assign(world, {
    until: (time) => world.pass(time - world.time, each),
    startAgain: () => world.restart().then(start),
  });
}

const dead = within(10, Infinity);
const CLUSTER = "Firing: Cluster not Ready (1)";
const CLUSTER_BACK = "Resolved: Cluster not Ready (1 recovered)";
const WATCHES_DOWN = "Firing: Watch down (3)";
const watchesOnly = hook("w", "webhook", { kinds: "watch_down" });

describe("a dead API server", () => {
  test.each([0, 1, 2, 3, 4])(
    "is one page, as early as its watches' own, when the next probe is %i s away",
    async (phase) => {
      const world = cluster({ isDown: dead, phase, receivers: [hook("a"), watchesOnly] });
      await world.until(200);
      expect(pages(world)).toEqual([`${10 + UNHELD_S} ${CLUSTER}`]);
      expect(pages(world, "w")).toEqual([`${10 + UNHELD_S} ${WATCHES_DOWN}`]);
    },
  );

  test("is recorded as failing from its first failed probe, and not from Ready=False", async () => {
    const world = cluster({ isDown: dead });
    await world.until(60);
    expect(world.recorded.filter(({ type }) => type === "alert.sent")).toMatchObject([
      { kind: "cluster_not_ready", alerts: [{ since: isoTime(second(10)) }] },
    ]);
  });

  test("is no later when its threshold takes one more probe", async () => {
    const world = cluster({ isDown: within(11, Infinity), areDown: dead, threshold: 31 });
    await world.until(200);
    expect(pages(world)).toEqual([`${10 + UNHELD_S} ${CLUSTER}`]);
  });

  // A probe takes 5 s to time out, and a watch notices 8 to 25 s after the server hangs.
  test.each([18, 25, 35])("that hangs is no later than watches that notice at %i s", async (at) => {
    const world = cluster({ isDown: within(20, Infinity), areDown: within(at, Infinity) });
    await world.until(200);
    expect(pages(world)).toEqual([`${at + UNHELD_S} ${CLUSTER}`]);
  });

  test("says what it explains, and the report says what is held back from whom", async () => {
    const world = cluster({ isDown: dead, phase: 4, receivers: [hook("a"), hook("s", "slack")] });
    const watch = () => world.report().alerts.find(({ kind }) => kind === "watch_down");
    await world.until(42);
    expect(watch().heldBack.from[0].by).toMatchObject({ kind: "cluster_not_ready", is: "coming" });
    await world.until(60);
    const explains = "3 watches are retrying (prod/nodes, prod/pods and prod/services)";
    expect(world.sent()[0].alerts).toMatchObject([
      { subject: "prod", explains, detail: expect.stringContaining(explains) },
    ]);
    expect(world.sent("s")[0].text).toContain(`It explains: \`${explains}\``);
    const by = { kind: "cluster_not_ready", subject: "prod", name: "prod", is: "firing" };
    const from = ["a", "s"].map((receiver) => ({ receiver, by }));
    expect(watch()).toMatchObject({ state: "firing", heldBack: { from, fromAll: true } });
    expect(world.report()).toMatchObject({ counts: { firing: 4 }, heldBack: 3 });
    expect(world.stats()).toMatchObject({ firing: { watch_down: 3 }, heldBack: { watch_down: 3 } });
  });

  test("with a long threshold holds its watches back until that has run", async () => {
    const world = cluster({ isDown: dead, threshold: 120 });
    await world.until(200);
    expect(pages(world)).toEqual([`130 ${CLUSTER}`]);
  });

  test("that is silenced leaves its watches to page, unless they are silenced too", async () => {
    const [world, quiet] = [cluster({ isDown: dead }), cluster({ isDown: dead })];
    world.silences = [silence("cluster_not_ready")];
    quiet.silences = [silence("cluster_not_ready"), silence("watch_down")];
    await Promise.all([world.until(100), quiet.until(100)]);
    expect([pages(world), pages(quiet)]).toEqual([[`${10 + UNHELD_S} ${WATCHES_DOWN}`], []]);
  });

  test("that is silenced after its page releases its watches", async () => {
    const world = cluster({ isDown: dead });
    await world.until(100);
    world.silences = [silence("cluster_not_ready")];
    await world.until(200);
    expect(pages(world)).toEqual([`50 ${CLUSTER}`, `101 ${WATCHES_DOWN}`]);
  });

  test("whose page the receiver refuses does not hold its watches back", async () => {
    const world = cluster({ isDown: dead });
    world.failures.a = { error: "HTTP 400", status: 400 };
    await world.until(70);
    expect(world.tries.map(({ body }) => body.title)).toContain(WATCHES_DOWN);
  });

  test.each([45, 48, 70, 130])("is one page across a restart at %i s", async (at) => {
    const world = cluster({ isDown: within(10, 200), phase: 4 });
    await world.until(at);
    await world.startAgain();
    await world.until(400);
    expect(world.titles()).toEqual([CLUSTER, CLUSTER_BACK]);
  });
});

describe("a cause that never arrives", () => {
  test.each([
    ["passes its probes again", within(10, 44)],
    ["passes one probe in five", (time) => time >= 10 && time % 25 !== 5],
    ["begins to fail long after its watches", within(30, 58)],
  ])("leaves the watches to page on time, if the cluster %s", async (_, isDown) => {
    const world = cluster({ isDown, areDown: dead, phase: 0, threshold: 40 });
    await world.until(200);
    expect(pages(world)).toEqual([`${10 + UNHELD_S} ${WATCHES_DOWN}`]);
  });

  test.each([
    [{ isDown: within(10, 42), areDown: within(10, 48), phase: 4 }],
    [{ isDown: within(10, 100), areDown: within(10, 110), threshold: 120 }],
  ])("pages nobody if the watches come back with it (%#)", async (outage) => {
    const world = cluster(outage);
    await world.until(300);
    expect(pages(world)).toEqual([]);
  });
});

describe("a cause that ends", () => {
  test.each([{}, { fireAfter: 0, resolveAfter: 0 }])(
    "is resolved alone, though its watches take a while to reconnect (%j)",
    async (settings) => {
      const world = cluster({ isDown: within(10, 100), areDown: within(10, 140), ...settings });
      await world.until(300);
      expect(world.titles()).toEqual([CLUSTER, CLUSTER_BACK]);
      expect([world.report().alerts, world.stored.items]).toEqual([[], []]);
    },
  );

  test("leaves watches that stay down to page, and to be resolved", async () => {
    const world = cluster({ isDown: within(10, 100), areDown: within(10, 250) });
    await world.until(300);
    // Ready turns True at 130 s, and the watches then get fireAfter again.
    expect(pages(world)).toEqual([
      `50 ${CLUSTER}`,
      `160 ${WATCHES_DOWN}`,
      `170 ${CLUSTER_BACK}`,
      "290 Resolved: Watch down (3 recovered)",
    ]);
  });
});

describe("an effect that was sent before its cause", () => {
  const outage = { isDown: within(100, 300), areDown: within(10, 310) };

  test("is resolved, and does not hurry the cause", async () => {
    const world = cluster(outage);
    await world.until(400);
    expect(pages(world)).toEqual([
      `50 ${WATCHES_DOWN}`,
      `170 ${CLUSTER}`,
      "350 Resolved: Watch down (3 recovered)",
      `370 ${CLUSTER_BACK}`,
    ]);
  });

  test("is still renewed in Alertmanager, which never hears of one that is held back", async () => {
    const receivers = [hook("a", "alertmanager")];
    const worlds = [cluster({ ...outage, receivers }), cluster({ isDown: dead, receivers })];
    await Promise.all(worlds.map((world) => world.until(299)));
    const renewed = worlds.map((world) =>
      world
        .sent()
        .at(-1)
        .map(({ labels }) => labels.subject),
    );
    expect(renewed).toEqual([[...WATCHES, "prod"], ["prod"]]);
  });

  test("by the last release stays sent, and what that still owed is held back", async () => {
    const world = cluster({ isDown: within(0, 100) });
    const [since, firedAt] = [-60, -30].map((at) => isoTime(second(at)));
    world.stored.items = WATCHES.map((subject, index) => ({
      alert: { kind: "watch_down", subject, name: subject, reason: "refused", since, firedAt },
      ...(index === 0 ? { owed: [], heard: ["a"] } : { owed: ["a"], heard: [] }),
      owedSince: second(0),
      silenced: false,
    }));
    await world.startAgain();
    await world.until(200);
    expect(world.titles()).toEqual([CLUSTER, "Resolved: Watch down (1 recovered)", CLUSTER_BACK]);
  });
});

describe("losing our own network", () => {
  const NODES = ["x", "y", "z"].flatMap((id) => [1, 2].map((n) => [`static/${id}`, `${id}:${n}`]));

  /** From 10 s on, a node goes down every 2 s. From 100 s on, one comes back every 2 s. */
  async function cutOff(settings, silences = []) {
    const world = Object.assign(rig(settings), { silences });
    const { story } = world;
    story.add({ type: "upstream.removed", upstream: UP });
    for (const id of ["x", "y", "z"]) story.upstream(`static/${id}`, [`${id}:1`, `${id}:2`]);
    await world.pass(200, (time) => {
      for (const [index, [upstream, address]] of NODES.entries()) {
        if ([1, 100 + index * 2].includes(time)) story.node(upstream, address, "healthy");
        if (time !== 10 + index * 2) continue;
        story.node(upstream, address, "unhealthy", { reason: "no route to host" });
      }
      const { state } = story;
      const reporter = { emit: (event) => story.add(event) };
      syncFindings(reporter, [...state.findings.values()], healthFindings(state, undefined));
    });
    return world;
  }

  test("is one page, as early as the first node's own", async () => {
    const nodesOnly = hook("n", "webhook", { kinds: "node_down" });
    const world = await cutOff({ receivers: [hook("a"), nodesOnly] });
    expect(pages(world)).toEqual([
      `${10 + UNHELD_S} Firing: No node reachable (1)`,
      "140 Resolved: No node reachable (1 recovered)",
    ]);
    expect(pages(world, "n")[0]).toBe(`${10 + UNHELD_S} Firing: Node down (6)`);
    expect(world.sent()[0].alerts[0].explains).toContain("3 upstreams have no healthy node");
  });

  test("holds upstreams back through nodes that the receiver does not take", async () => {
    const kinds = ["upstream_down", "no_node_reachable"];
    const world = await cutOff({ receivers: [hook("a", "webhook", { kinds })] });
    expect(world.sent().map(({ kind }) => kind)).toEqual(Array(2).fill("no_node_reachable"));
  });

  test("if it is silenced, no upstream is held back for a mere node", async () => {
    const world = await cutOff({}, [silence("no_node_reachable")]);
    expect(pages(world).filter((page) => page.includes("Firing"))).toEqual([
      `${10 + UNHELD_S} Firing: No healthy node (3)`,
    ]);
  });
});

test("an upstream's page is not held back for the warning about its only node", async () => {
  const world = rig();
  world.story.upstream(UP, ["a:80"]);
  world.turn("unhealthy");
  await world.pass(45);
  expect(world.titles()).toEqual(["Firing: No healthy node (1)"]);
});

describe("a dead address that five upstreams share", () => {
  const IDS = [1, 2, 3, 4, 5].map((n) => `static/u${n}`);

  /** Each upstream notices at its own time. */
  async function share(times, silences = []) {
    const world = Object.assign(rig({ receivers: [hook("a"), hook("s", "slack")] }), { silences });
    for (const id of IDS) world.story.upstream(id, ["db:80", "spare:80"]);
    await world.pass(150, (time) => {
      for (const id of IDS.filter((_, index) => times[index] === time)) {
        world.story.node(id, "db:80", "unhealthy", { reason: "HTTP 503" });
      }
    });
    return world;
  }

  test("is one page that names it and them, under each node's own subject", async () => {
    const world = await share([10, 11, 25, 39, 45]);
    expect(pages(world)).toEqual([`${10 + UNHELD_S} Firing: Node down (1 address in 5 upstreams)`]);
    const named = "db:80 in static/u1, static/u2, static/u3, static/u4 and static/u5";
    expect(world.sent()[0]).toMatchObject({
      summary: named,
      count: 5,
      alerts: IDS.map((id) => ({ subject: `${id}@db:80`, problem: "node_down:db:80" })),
    });
    expect(world.sent("s")[0].text.split("\n").slice(1)).toEqual([expect.stringContaining(named)]);
  });

  test("does not page again for an upstream that notices late", async () => {
    const world = await share([10, 10, 10, 10, 70]);
    expect(world.titles()).toEqual(["Firing: Node down (1 address in 4 upstreams)"]);
    expect(world.report().heldBack).toBe(1);
  });

  test("pages for the others when it is silenced in one", async () => {
    const silences = [{ ...silence("node_down"), subject: "static/u1@*" }];
    const world = await share([10, 70, 70, 70, 70], silences);
    expect(pages(world)).toEqual([`${70 + UNHELD_S} Firing: Node down (1 address in 4 upstreams)`]);
  });
});

describe("nodes that take their upstream with them", () => {
  const UPSTREAM = "Firing: No healthy node (1)";
  const receivers = [hook("a"), hook("n", "webhook", { kinds: "node_down" })];
  /** Each address dies at its second, and `heals` may bring it back. */
  async function kill(deaths, heals = {}, settings = {}) {
    const world = rig({ receivers, ...settings });
    world.story.upstream(UP, Object.keys(deaths));
    world.turn("healthy", Object.keys(deaths));
    await world.pass(200, (time) => {
      const due = (times) => Object.keys(times).filter((address) => times[address] === time);
      world.turn("unhealthy", due(deaths));
      world.turn("healthy", due(heals));
    });
    return world;
  }

  test.each([
    [{}, 10 + UNHELD_S],
    [{ fireAfter: 0, groupWait: 0 }, 10],
  ])(
    "an only node is one page, and a receiver of nodes alone has its own, with %j",
    async (settings, at) => {
      const world = await kill({ "a:80": 10 }, { "a:80": 100 }, settings);
      expect(world.titles()).toEqual([UPSTREAM, "Resolved: No healthy node (1 recovered)"]);
      expect(pages(world)[0]).toBe(`${at} ${UPSTREAM}`);
      expect(pages(world, "n")[0]).toBe(`${at} Firing: Node down (1)`);
    },
  );

  test("two that die together are one page, no later than the first's own", async () => {
    const world = await kill({ "a:80": 10, "b:80": 14 });
    expect(pages(world)).toEqual([`${10 + UNHELD_S} ${UPSTREAM}`]);
  });

  test("a blip of the last one is no critical page", async () => {
    const world = await kill({ "a:80": 10, "b:80": 39 }, { "b:80": 42 });
    expect(pages(world)).toEqual([`${10 + UNHELD_S} Firing: Node down (1)`]);
  });

  test("one that stays down when the upstream is back is told of then", async () => {
    const world = await kill({ "a:80": 10, "b:80": 10 }, { "b:80": 100 });
    expect(world.titles().toSorted()).toEqual([
      UPSTREAM,
      "Firing: Node down (1)",
      "Resolved: No healthy node (1 recovered)",
    ]);
  });
});
