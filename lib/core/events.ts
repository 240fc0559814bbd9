import { z } from "zod";
import { event } from "../model/event-shape";
import { findingEvents } from "../kinds/finding/finding";
import { gatewayEvents } from "../kinds/gateway/gateway";
import { karmadaView } from "../kinds/cluster/karmada-view";
import {
  clusterSpec,
  clusterVerdict,
  count,
  counters,
  freshness,
  gap,
  nodeStatus,
  observedState,
  readiness,
  resyncCause,
  summary,
  time,
  upstreamSpec,
  watchSpec,
  watchStatus,
} from "../model/model";
import { nodeReadiness } from "../kinds/cluster/node-readiness";
import { stretch } from "./stretch";
import { waitEvents } from "../kinds/wait/wait";

const watch = z.string();
/** etcd's cluster id, or the API server's URL. */
const store = z.string().optional();
const upstream = z.string();
const address = z.string();
const cluster = z.string();
const names = z.array(z.string());

const nodeResult = {
  upstream,
  address,
  counters,
  reason: z.string(),
  /** The last reply's status is in neither list: the gateway ignores it, and it is never green. */
  warning: z.boolean(),
};

export const eventSchema = z.discriminatedUnion("type", [
  /** The server started. What an earlier run knew is stale until the sources report again. */
  event("run.started", {
    run: z.string(),
    demo: z.boolean(),
    /** The incident that this server was started to show, in place of watching anything. */
    incident: z.string().optional(),
    /** When the run before was last known to be alive. */
    unseenSince: time.optional(),
  }),
  event("heartbeat", freshness.shape),
  event("observation.gap", gap.shape),
  event("recording.stopped", { error: z.string() }),
  event("recording.resumed", {}),
  /** The database was corrupt. It was moved to `file`, and a new one begun. */
  event("history.setAside", { file: z.string() }),
  /** History's time is this far ahead of the machine's clock, or has met it again. */
  event("clock.lead", { leadMs: count.optional() }),
  /** Without `stretch`, probes keep their intervals again. With `again`, only the figures are new. */
  event("probes.stretched", { stretch: stretch.optional(), again: z.boolean() }),
  /** These three hold no text, so that what a person deletes is really gone. */
  event("notes.changed", {}),
  event("incidents.changed", {}),
  event("alerts.changed", {}),
  /** The file was read again. Each list names sources, such as `etcd gw` or `cluster prod`. */
  event("config.reloaded", { added: names, changed: names, removed: names }),
  /** The file was read again and is not usable, so the config before it goes on running. */
  event("config.rejected", { problems: z.array(z.string()) }),

  /** A watch that is `resumed` goes on from its saved cursor, and keeps its objects. */
  event("watch.added", { watch, ...watchSpec.shape, resumed: z.boolean().optional() }),
  event("watch.removed", { watch }),
  event("watch.status", {
    watch,
    from: watchStatus,
    to: watchStatus,
    error: z.string().optional(),
    retryAt: time.optional(),
    reconnects: count,
    confirmedAt: time.nullable(),
  }),
  /** The first list: a baseline, with no `object.changed` for what it found. */
  event("watch.listed", { watch, revision: z.string(), store, objects: count, durationMs: count }),
  /** Follows the inferred changes that it counts, with no other change of the watch between. */
  event("watch.resynced", {
    watch,
    cause: resyncCause,
    detail: z.string(),
    /** The revisions that nobody saw: after `from`, up to `to`. */
    from: z.string(),
    to: z.string(),
    store,
    /** When the watch was last known to be complete. */
    unseenSince: time,
    compactedAt: z.string().optional(),
    added: count,
    modified: count,
    deleted: count,
    durationMs: count,
  }),
  /** An audit found the cache equal to the store, or could not be made. */
  event("watch.audited", { watch, error: z.string().optional() }),
  event("object.changed", {
    watch,
    key: z.string(),
    revision: z.string(),
    change: z.enum(["added", "modified", "deleted"]),
    inferred: z.boolean(),
    /** The UID, or etcd's create revision. A deletion has none. */
    identity: z.string().optional(),
    before: summary.optional(),
    after: summary.optional(),
  }),

  /** A reconcile: nodes that stay keep their health, and the others come or go. */
  event("upstream.configured", {
    upstream,
    ...upstreamSpec.shape,
    nodes: z.array(z.strictObject({ address, weight: z.number() })),
  }),
  event("upstream.removed", { upstream }),
  event("node.status", { ...nodeResult, from: nodeStatus, to: nodeStatus }),
  /** A result that left the status alone but changed something else, or ended staleness. */
  event("node.observed", nodeResult),
  event("node.stale", { upstream, address, observedAt: time.nullable() }),

  /** Sent again when the settings change; the verdict is kept. */
  event("cluster.configured", { cluster, ...clusterSpec.shape }),
  event("cluster.removed", { cluster }),
  event("cluster.observed", {
    cluster,
    ...clusterVerdict.shape,
    previous: z.strictObject({ observed: observedState, ready: readiness }).optional(),
  }),
  event("cluster.stale", { cluster, observedAt: time.nullable() }),
  event("cluster.nodes", { cluster, nodes: nodeReadiness.optional() }),
  event("cluster.karmada", { cluster, ...karmadaView.shape }),

  ...findingEvents,
  ...gatewayEvents,
  ...waitEvents,
]);

export type RecordedEvent = z.infer<typeof eventSchema>;
export type EventType = RecordedEvent["type"];
export type EventOf<Type extends EventType> = Extract<RecordedEvent, { type: Type }>;

/** An event as a source emits it. The recorder adds `seq` and `at`. */
export type EventBody = { [Type in EventType]: Omit<EventOf<Type>, "seq" | "at"> }[EventType];

/** Stands in for a run of `object.changed` on the socket. It is never journalled. */
export interface ChangeDigest {
  type: "objects.digest";
  /** `seq`, `at`, `key`, `revision` and `change` are those of the run's last change. */
  seq: number;
  at: string;
  key: string;
  revision: string;
  change: EventOf<"object.changed">["change"];
  watch: string;
  inferred: boolean;
  added: number;
  modified: number;
  deleted: number;
}

export type StreamEvent = RecordedEvent | ChangeDigest;
