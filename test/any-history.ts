import fc from "fast-check";
import { eventSchema } from "@/lib/core/events";
import { observedState, readiness } from "@/lib/kinds/cluster/cluster";
import { nodeStatus } from "@/lib/kinds/node/node";
import { resyncCause, watchStatus } from "@/lib/kinds/watch/watch";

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
  joined(finding, body("finding.raised", { message: PRIVATE, again: false }, 4)),
  body("finding.cleared", { id: finding.map(({ id }) => id) }),
  joined(gateway, body("gateway.status", { url: "g", to: "unreachable", error: cause })),
  body("gateway.verdicts", {
    gateway: gateway.map((one) => one.gateway),
    changes: fc.array(fc.record({ upstream, address, to: fc.constant("healthy") })),
    gone: [],
  }),
  body("gateway.version", { gateway: gateway.map((one) => one.gateway), version: PRIVATE }, 1),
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
