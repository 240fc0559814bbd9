import fc from "fast-check";
import { eventSchema } from "@/lib/core/events";
import { isoTime } from "@/lib/model/fields";
import { observedState, readiness } from "@/lib/kinds/cluster/cluster";
import { controllerStatus } from "@/lib/kinds/controller/controller";
import { nodeStatus } from "@/lib/kinds/node/node";
import { resyncCause, watchStatus } from "@/lib/kinds/watch/watch";
import { second, Story } from "./story";

const START = Date.parse("2026-01-01T00:00:00Z");
const at = "2026-01-01T00:00:00.000Z";

const oneOf = (schema) => fc.constantFrom(...schema.options);
const watch = fc.constantFrom("w1", "w2");
const upstream = fc.constantFrom("u1", "u2");
const address = fc.constantFrom("a:1", "b:1", "c:1");
const cluster = fc.constantFrom("c1", "c2");
const revision = fc.nat(99).map(String);
const few = fc.nat(3);
const counters = fc.record({ success: few, http: few, tcp: few, timeout: few });
const nodeResult = { upstream, address, counters, reason: fc.string(), warning: fc.boolean() };
const answer = { path: "/readyz", failedChecks: [] };

/** Fields that are not arbitraries are constants. */
function body(type, fields, weight = 2) {
  const arbitraries = Object.entries({ type, ...fields }).map(([name, field]) => [
    name,
    field instanceof fc.Arbitrary ? field : fc.constant(field),
  ]);
  return { arbitrary: fc.record(Object.fromEntries(arbitraries)), weight };
}

const bodies = [
  body("run.started", { run: fc.uuid(), demo: false }, 1),
  body("observation.gap", { from: at, to: at, cause: "stall" }, 1),
  body("watch.added", { watch, kind: "etcd", target: "/", silenceLimitMs: 8000 }, 4),
  body("watch.removed", { watch }, 1),
  body("watch.status", {
    watch,
    from: oneOf(watchStatus),
    to: oneOf(watchStatus),
    reconnects: few,
    confirmedAt: at,
  }),
  body("watch.listed", { watch, revision, objects: few, durationMs: few }),
  body("watch.resynced", {
    ...{ watch, cause: oneOf(resyncCause), detail: "", from: revision, to: revision },
    ...{ unseenSince: at, added: few, modified: few, deleted: few, durationMs: few },
  }),
  body(
    "object.changed",
    {
      watch,
      key: fc.string(),
      revision,
      change: fc.constantFrom("added", "modified", "deleted"),
      inferred: fc.boolean(),
    },
    30,
  ),
  body(
    "upstream.configured",
    {
      ...{ upstream, watch, notes: [], routes: [] },
      nodes: fc.uniqueArray(address).map((all) => all.map((one) => ({ address: one, weight: 1 }))),
    },
    4,
  ),
  body("upstream.removed", { upstream }, 1),
  body("node.status", { ...nodeResult, from: oneOf(nodeStatus), to: oneOf(nodeStatus) }),
  body("node.observed", nodeResult),
  body("node.stale", { upstream, address, observedAt: at }),
  body("cluster.configured", {
    cluster,
    intervalMs: 1,
    failureThresholdMs: 1,
    successThresholdMs: 1,
  }),
  body("cluster.removed", { cluster }, 1),
  body("cluster.observed", {
    ...{ cluster, observed: oneOf(observedState), ready: oneOf(readiness), reason: fc.string() },
    ...{ failedChecks: [], readyz: answer, livez: answer },
  }),
  body("cluster.nodes", {
    cluster,
    nodes: fc.record({
      watch,
      filtered: fc.boolean(),
      ready: few,
      total: few,
      notReady: fc.constant([]),
    }),
  }),
  body("cluster.stale", { cluster, observedAt: at }),
];

/** What ties one thing to another, and what is about none. Each text that must not spread is this. */
export const PRIVATE = "/private/text";
const cause = fc.constantFrom(PRIVATE, `connect ECONNREFUSED ${PRIVATE}`);
const finding = fc.constantFrom(
  { id: "probes_slowed", kind: "probes_slowed" },
  ...["w1", "w2"].map((source) => ({ id: `n:${source}`, kind: "no_node_reachable", source })),
  ...["u1", "u2"].flatMap((object) => [
    { id: `a:${object}`, kind: "all_nodes_down", source: "w2", object, key: PRIVATE },
    { id: `d:${object}@b:1`, kind: "dead_node_in_use", source: "w2", object, address: "b:1" },
  ]),
);
const stretch = { cause: "machine", asked: 20, made: 5, intervalMs: 400 };
const gateway = fc.constantFrom("w1", "w2").map((source) => ({ source, gateway: `${source}@g` }));
const joined = (one, { arbitrary, weight }) => ({
  arbitrary: fc.tuple(one, arbitrary).map(([a, b]) => ({ ...a, ...b })),
  weight,
});
const builtIn = fc.constantFrom("leases", "karmada-manager");
const builtInState = fc
  .constantFrom("live", "down", "refused")
  .map((status) => ({ status, checks: "", target: "", error: PRIVATE }));
const ties = [
  body("watch.added", { watch, cluster, kind: "kubernetes", target: "/", silenceLimitMs: 1 }, 4),
  body("watch.status", {
    ...{ watch, from: "live", to: "retrying", error: cause },
    ...{ reconnects: few, confirmedAt: at },
  }),
  body("watch.audited", { watch, error: cause }),
  body("cluster.configured", {
    ...{ cluster, server: PRIVATE },
    ...{ intervalMs: 1, failureThresholdMs: 1, successThresholdMs: 1 },
  }),
  body("cluster.observed", {
    ...{ cluster, observed: "unreachable", ready: "False", reason: cause, failedChecks: [] },
    ...{ readyz: { ...answer, error: PRIVATE }, livez: answer },
  }),
  body("cluster.karmada", {
    ...{ cluster, hub: PRIVATE, watch, probed: fc.boolean(), taints: [] },
    ready: fc.record({ status: oneOf(readiness), message: cause }),
  }),
  body("cluster.karmada", { cluster, hub: cluster, watch, probed: true, taints: [] }, 1),
  body("cluster.builtin", { cluster, id: builtIn, state: builtInState }, 1),
  body("cluster.writes", { cluster, status: fc.constantFrom("passing", "failing") }, 1),
  body(
    "controller.observed",
    {
      ...{ cluster, watch: builtIn, status: oneOf(controllerStatus), holder: PRIVATE },
      ...{
        name: fc.constantFrom("kube-controller-manager", "karmada-controller-manager"),
        silentSince: at,
      },
    },
    1,
  ),
  body(
    "apiserver.observed",
    {
      ...{
        cluster,
        name: PRIVATE,
        by: "probe",
        status: fc.constantFrom("down", "unknown", "stale"),
      },
      ...{ reason: cause, failedChecks: [], lasting: fc.boolean() },
    },
    1,
  ),
  joined(finding, body("finding.raised", { message: PRIVATE, again: false }, 4)),
  body("finding.cleared", { id: finding.map(({ id }) => id) }),
  joined(gateway, body("gateway.status", { url: "g", to: "unreachable", error: cause })),
  body("gateway.verdicts", {
    gateway: gateway.map((one) => one.gateway),
    changes: fc.array(fc.record({ upstream, address, to: fc.constant("healthy") })),
    gone: [],
  }),
  body("gateway.version", { gateway: gateway.map((one) => one.gateway), version: PRIVATE }, 1),
  body("gateway.config", {
    gateway: gateway.map((one) => one.gateway),
    status: fc.constantFrom("current", "stale", "unknown"),
    error: cause,
    lacks: fc.constant({ since: at, count: 1, changes: [{ path: PRIVATE, change: "added" }] }),
    passedOver: fc.constant([PRIVATE]),
    unconfirmed: fc.constant([PRIVATE]),
  }),
  body("gateway.discovered", { gateway: "w1@g", upstream, addresses: fc.array(address) }, 1),
  body("gateway.removed", { gateway: gateway.map((one) => one.gateway) }, 1),
  body("heartbeat", {
    watches: fc.array(fc.record({ id: watch, revision, confirmedAt: fc.constant(at) })),
    clusters: fc.array(fc.record({ name: cluster, observedAt: fc.constant(at) })),
    nodes: [],
  }),
  body("observation.gap", { from: at, to: at, cause: "unrecorded", detail: PRIVATE }, 1),
  body("recording.stopped", { error: cause }, 1),
  body("recording.resumed", {}, 1),
  body("history.setAside", { file: PRIVATE }, 1),
  body("config.rejected", { problems: [PRIVATE] }, 1),
  body("probes.stretched", { stretch: fc.constantFrom(undefined, stretch), again: false }, 1),
];

/** Any run of valid events over a few names, a minute apart, whether or not it makes sense. */
export const anyHistory = historyOf(bodies, 80);
export const anyTangledHistory = historyOf([...bodies, ...ties], 200);

function historyOf(kinds, maxLength) {
  return fc.array(fc.oneof(...kinds), { maxLength, size: "max" }).map((all) =>
    all.map((fields, index) =>
      eventSchema.parse({
        seq: index + 1,
        at: new Date(START + index * 60_000).toISOString(),
        ...fields,
      }),
    ),
  );
}

const routes = [{ id: "r", enabled: true }];
const told = (story) => story.events.at(-1).at;

/** One of everything, and all of it healthy. */
export function healthyEstate(story = new Story()) {
  story.liveWatch("gw", { silenceLimitMs: 1e9 });
  story.cluster("prod", "ready", "True");
  story.liveWatch("prod/nodes", { kind: "kubernetes", cluster: "prod", silenceLimitMs: 1e9 });
  for (const step of [steps.clusterNodes, steps.gateway, steps.upstream]) step(story, false);
  return story;
}

/** What can happen to that estate, as its sources would tell it: each goes wrong, or comes right. */
export const steps = {
  upstream(story, isEmpty) {
    const addresses = isEmpty ? [] : ["a:1", "b:1"];
    story.upstream("pay", addresses, { watch: "gw", routes, weights: { "b:1": 0 } });
    for (const address of addresses) story.node("pay", address, "healthy");
  },
  node: (story, isWrong) => story.node("pay", "a:1", isWrong ? "unhealthy" : "healthy"),
  doubt: (story, isWrong) => story.node("pay", "b:1", isWrong ? "mostly_healthy" : "healthy"),
  clusterNodes(story, isWrong) {
    const notReady = isWrong ? ["n1"] : [];
    const counts = { ready: 3 - notReady.length, total: 3, notReady };
    const nodes = { watch: "prod/nodes", filtered: false, ...counts };
    story.add({ type: "cluster.nodes", cluster: "prod", nodes });
  },
  probe: (story, isWrong) => story.cluster("prod", isWrong ? "unreachable" : "ready", "True"),
  notReady: (story, isWrong) => story.cluster("prod", isWrong ? "unreachable" : "ready", "False"),
  drain: (story, isWrong) => story.cluster("prod", isWrong ? "draining" : "ready", "True"),
  flap(story, isWrong) {
    for (let n = 0; n < 7; n++) steps.probe(story, isWrong && n % 2 === 1);
  },
  karmada(story, isWrong) {
    const view = { hub: "hub", watch: "gw", probed: true, taints: [] };
    const ready = { status: isWrong ? "False" : "True" };
    story.add({ type: "cluster.karmada", cluster: "prod", ...view, ready });
  },
  gateway(story, isWrong) {
    const where = { gateway: "gw@http://g:9090", source: "gw", url: "http://g:9090" };
    const [from, to] = isWrong ? ["reachable", "unreachable"] : ["unreachable", "reachable"];
    story.add({
      type: "gateway.status",
      ...where,
      from,
      to,
      error: isWrong ? "refused" : undefined,
    });
  },
  audit: (story, isWrong) =>
    story.add({ type: "watch.audited", watch: "gw", error: isWrong ? "denied" : undefined }),
  watch: (story, isWrong) => watchStep(story, "gw", isWrong),
  nodesWatch: (story, isWrong) => watchStep(story, "prod/nodes", isWrong),
  finding(story, isWrong) {
    const was = { kind: "dead_node_in_use", source: "gw", object: "pay", address: "a:1" };
    if (isWrong) story.add({ type: "finding.raised", id: "f", ...was, message: "m", again: false });
    else story.add({ type: "finding.cleared", id: "f", was });
  },
  change: (story) => story.change("/a", "modified").change("/b", "modified"),
};

function watchStep(story, watch, isWrong) {
  const from = story.state.watches.get(watch).status;
  const status = isWrong ? { to: "retrying", error: "lost" } : { to: "live" };
  story.add({
    type: "watch.status",
    watch,
    from,
    ...status,
    reconnects: 1,
    confirmedAt: told(story),
  });
}

export const anyEstateHistory = historyOfSteps(healthyEstate, steps);

/** A healthy estate, and then any steps: the events of each are a batch, at a time of its own. */
export function historyOfSteps(healthy, steps) {
  const anyStep = fc.record({
    name: fc.constantFrom(...Object.keys(steps), "restart"),
    isWrong: fc.boolean(),
    seconds: fc.constantFrom(1, 4, 9, 20, 45, 310),
  });
  return fc.array(anyStep, { minLength: 12, maxLength: 24 }).map((all) => {
    const story = healthy();
    const batches = [story.events.slice(0, 1), story.events.slice(1)];
    let now = 0;
    for (const { name, isWrong, seconds } of all) {
      const [count, unseenSince] = [story.events.length, isoTime(second(now))];
      story.heartbeat((now += seconds));
      if (name === "restart") {
        story.add({ type: "run.started", run: `run${now}`, demo: false, unseenSince });
        story.add({
          type: "observation.gap",
          cause: "restart",
          from: unseenSince,
          to: told(story),
        });
        if (!isWrong) healthy(story);
      } else steps[name](story, isWrong);
      batches.push(story.events.slice(count));
    }
    return batches.map((batch) => batch.map((event) => eventSchema.parse(event)));
  });
}
