import { z } from "zod";
import { formatNumber } from "@/lib/util/format";
import { keptStrip } from "@/lib/model/assessment";
import { count, event, summary, time } from "@/lib/model/fields";
import { trailOf } from "@/lib/model/trail";

/**
 * `retrying` is trouble that may pass by itself. `failed` needs a person (credentials, RBAC, an
 * unknown resource). Both are retried for ever.
 */
export const watchStatus = z.enum(["syncing", "live", "retrying", "failed"]);
export type WatchStatus = z.infer<typeof watchStatus>;

const watchSpec = z.strictObject({
  kind: z.enum(["etcd", "kubernetes", "file"]),
  /** The cluster that a Kubernetes watch belongs to. */
  cluster: z.string().optional(),
  /** What is watched, in words: `/apisix/`, or `deployments.apps in shop`. */
  target: z.string(),
  /** For a watch on APISIX's config: how many of its gateways are listed. */
  gateways: count.optional(),
  /** A live watch is confirmed at least this often, however quiet it is. */
  silenceLimitMs: count,
});
export type WatchSpec = z.infer<typeof watchSpec>;

export const resyncCause = z.enum([
  "compacted",
  "expired",
  "rewound",
  "drift",
  "restart",
  "unrecorded",
  "undecodable",
  "oversized",
]);
export type ResyncCause = z.infer<typeof resyncCause>;

export const watchRow = watchSpec.extend({
  id: z.string(),
  status: watchStatus,
  since: time,
  /** The cursor: "0" before the first list. */
  revision: z.string(),
  /** etcd's cluster id, or the API server's URL. */
  store: z.string().optional(),
  objects: z.int(),
  resyncs: count,
  reconnects: count,
  /** The last time the source showed that this watch is alive. */
  confirmedAt: time.nullable(),
  /** The last time anything changed. A quiet watch has an old one, and a fresh `confirmedAt`. */
  changedAt: time.nullable(),
  /** What is wrong now, in the server's own words. */
  error: z.string().optional(),
  retryAt: time.optional(),
  /** Kept after the watch has recovered. */
  lastError: z.object({ at: time, message: z.string() }).optional(),
  /** The last audit. While they fail, `failingSince` is the time of the first that did. */
  audit: z
    .object({ at: time, error: z.string().optional(), failingSince: time.optional() })
    .optional(),
  /** Set while it says that it is live, but its source has not shown so within the limit. */
  silentSince: time.optional(),
  /** Set while it resyncs too often. */
  storm: z.object({ since: time, causes: z.array(resyncCause) }).optional(),
  /** Set while Watchglass itself is not running it: the status that it had before. */
  lastKnown: watchStatus.optional(),
  trail: trailOf(watchStatus),
  resyncTrail: trailOf(resyncCause),
  strip: keptStrip,
});
export type Watch = z.infer<typeof watchRow>;

/** A value that is hidden is left out, so `change` tells a field that came or went. */
const changedField = z.strictObject({
  path: z.string(),
  before: z.json().optional(),
  after: z.json().optional(),
  change: z.enum(["added", "removed"]).optional(),
});
export type ChangedField = z.infer<typeof changedField>;

/** What is reported, as opposed to asked for. A Lease is renewed in its spec. */
export function isStatusPath(path: string): boolean {
  return path.startsWith("status.") || REPORTED_ELSEWHERE.has(path);
}

/** What controllers report outside `status`. */
const REPORTED_ELSEWHERE = new Set([
  "spec.renewTime",
  'metadata.annotations["deployment.kubernetes.io/revision"]',
]);

const watch = z.string();
/** etcd's cluster id, or the API server's URL. */
const store = z.string().optional();

export const watchEvents = [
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
    /** Of a modification: the first of the fields that changed, and how many more did. */
    fields: z.array(changedField).optional(),
    moreFields: count.optional(),
    /** The client that `managedFields` names. It chose that name itself, and is no user. */
    by: z.string().optional(),
  }),
] as const;

/** Stands in for a run of `object.changed` on the socket. It is never journalled. */
export interface ChangeDigest {
  type: "objects.digest";
  /** `seq`, `at`, `key`, `revision` and `change` are those of the run's last change. */
  seq: number;
  at: string;
  key: string;
  revision: string;
  change: "added" | "modified" | "deleted";
  watch: string;
  inferred: boolean;
  added: number;
  modified: number;
  deleted: number;
}

export const resyncCauses: Record<ResyncCause, string> = {
  compacted: "Compacted",
  expired: "Expired (410)",
  rewound: "Rewound",
  drift: "Drift",
  restart: "Restart",
  unrecorded: "Not recorded",
  undecodable: "Undecodable event",
  oversized: "Oversized event",
};

/** "2 added, 1 deleted". */
export function describeCounts(counts: Record<"added" | "modified" | "deleted", number>): string {
  const parts = (["added", "modified", "deleted"] as const)
    .filter((change) => counts[change] > 0)
    .map((change) => `${formatNumber(counts[change])} ${change}`);
  return parts.join(", ") || "nothing changed";
}
