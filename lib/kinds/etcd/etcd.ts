import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { count, event, time } from "@/lib/model/fields";
import type { Place } from "@/lib/model/place";

const etcdStatus = z.enum([
  /** Before the first answer, and while Watchglass itself cannot ask. */
  "unknown",
  "has_leader",
  /** No member that answers has a leader. */
  "no_leader",
  /** Nothing answers, which says nothing of its quorum. */
  "unreachable",
  /** Its auth does not let us ask. */
  "refused",
]);

/** How its voting members stand. Those that are neither up nor unchecked are failing. */
const voters = z.strictObject({ total: count, up: count, unchecked: count });
export type Voters = z.infer<typeof voters>;

/** The database of the member that is nearest to its quota, in bytes. */
const database = z.strictObject({
  member: z.string(),
  size: count,
  inUse: count.optional(),
  quota: count.optional(),
});
export type Database = z.infer<typeof database>;

const spec = {
  /** The watches that read it. One that is given by its metrics URLs alone has none. */
  watches: z.array(z.string()),
  /** The clusters that keep their objects in it. */
  backs: z.array(z.string()),
};

const observation = z.strictObject({
  status: etcdStatus,
  /** Why it could not be asked. */
  error: z.string().optional(),
  /** Absent where the member list is hidden, as it is behind a grpc-proxy. */
  voters: voters.optional(),
  /** As etcd names them, such as `NOSPACE`. */
  alarms: z.array(z.string()),
  /** Configured addresses that give no answer, and are not those of a member. */
  strays: z.array(z.string()),
});
export type EtcdObservation = z.infer<typeof observation>;

export const etcdRow = z.strictObject({
  name: z.string(),
  ...spec,
  ...observation.shape,
  since: time,
  /** Nobody has looked since `since`, so the rest is what was last known. */
  stale: z.boolean(),
  alarmedSince: time.optional(),
  /** The name of the last leader that was seen. It leads only while the status is `has_leader`. */
  leader: z.string().optional(),
  term: count.optional(),
  /** When the leader has lately changed. */
  leaderChanges: z.array(time),
  database: database.optional(),
  space: z.object({ is: z.enum(["near_quota", "mostly_free"]), since: time }).optional(),
  strip: keptStrip,
});
export type Etcd = z.infer<typeof etcdRow>;

const etcd = z.string();
/** Metrics give no term, and name the leader only if it is among those asked. */
const leadership = { leader: z.string().optional(), term: count.optional() };

export const etcdEvents = [
  event("etcd.configured", { etcd, ...spec }),
  /** The first one after a start has no `from`. */
  event("etcd.observed", { etcd, from: etcdStatus.optional(), ...observation.shape }),
  /** Without `election`, this is the leader that it was found with. */
  event("etcd.leader", {
    etcd,
    ...leadership,
    election: z.strictObject({ previous: z.string().optional(), changed: z.boolean() }).optional(),
  }),
  /** Recorded when the size has moved by a step that matters, and not at each look. */
  event("etcd.database", { etcd, database }),
  event("etcd.removed", { etcd }),
] as const;

export function etcdPlace(name: string): Place {
  return { view: "clusters", etcd: name };
}

function quorumOf({ total }: Voters): number {
  return Math.floor(total / 2) + 1;
}

/** How many more voters can fail, if those that are not checked are up. Below 0, too many have. */
export function spareOf(of: Voters): number {
  return of.up + of.unchecked - quorumOf(of);
}

/** "2 of 3 members are up, and no more can fail". */
export function describeMargin(of: Voters): string {
  const { total, up, unchecked } = of;
  if (total === 1 && up === 1) return "its only member is up";
  const share = `${up} of ${total} members ${up === 1 ? "is" : "are"} up`;
  const spare = spareOf(of);
  if (spare < 0) return `${share}, and a quorum takes ${quorumOf(of)}`;
  const more = up + unchecked < total ? " more" : "";
  const margin = spare === 0 ? `no${more || "ne"} can fail` : `${spare}${more} can fail`;
  return unchecked === 0
    ? `${share}, and ${margin}`
    : `${share} and ${unchecked} not checked, so at best ${margin}`;
}
