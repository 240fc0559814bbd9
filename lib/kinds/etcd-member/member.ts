import { z } from "zod";
import type { Readable } from "@/lib/core/state";
import { keptStrip } from "@/lib/model/assessment";
import { event, time } from "@/lib/model/fields";
import { compareNames } from "@/lib/util/format";
import { etcdRow } from "../etcd/etcd";

const memberStatus = z.enum([
  "up",
  /** It has not applied what the others had committed some seconds ago. */
  "lagging",
  /** It answers without a leader, while another member has one. */
  "cut_off",
  /** It answers without a leader, and so do the rest. */
  "leaderless",
  "down",
  /** It is in the member list, and no configured address is its own. */
  "unlisted",
  /** Its auth or its TLS does not let us ask. */
  "refused",
  /** Too little has been heard to say, as when no member answers. */
  "unknown",
]);

const observation = z.strictObject({
  /** Its name in the member list, or its address where that is all that is known. */
  name: z.string(),
  status: memberStatus,
  /** Where it is asked, as `host:port`. For one that is not, where it says that it can be. */
  address: z.string().optional(),
  version: z.string().optional(),
  /** A learner has no vote. */
  isLearner: z.boolean(),
  error: z.string().optional(),
});
export type MemberObservation = z.infer<typeof observation>;

export const memberRow = z.strictObject({
  etcd: z.string(),
  ...observation.shape,
  since: time,
  stale: z.boolean(),
  strip: keptStrip,
});
export type EtcdMember = z.infer<typeof memberRow>;

export const memberEvents = [
  /** The first one after a start has no `from`. `voters` is how the whole etcd then stood. */
  event("etcd.member", {
    etcd: z.string(),
    from: memberStatus.optional(),
    ...observation.shape,
    voters: etcdRow.shape.voters,
  }),
  event("etcd.member.removed", { etcd: z.string(), name: z.string() }),
] as const;

/** An etcd's name has no slash in it. */
export function memberKey({ etcd, name }: Pick<EtcdMember, "etcd" | "name">): string {
  return `${etcd}/${name}`;
}

export function membersOf(members: Readable["etcdMembers"], etcd: string): EtcdMember[] {
  return [...members.values()]
    .filter((member) => member.etcd === etcd)
    .sort((a, b) => compareNames(a.name, b.name));
}
