import { z } from "zod";
import { labelMap } from "@/lib/model/labels";
import { keptStrip } from "@/lib/model/assessment";
import { count, event, time } from "@/lib/model/fields";
import { origin } from "./origin";

/** A watched object that is unhealthy. Healthy ones stay on the server, and are no rows. */
const unhealthyObject = z.strictObject({
  ...origin.shape,
  /** By `objectId`. */
  id: z.string(),
  kind: z.string(),
  /** NAMESPACE/NAME or NAME. Empty in the row that counts those that have none. */
  key: z.string(),
  /** How many unhealthy objects of its watch, past the limit, this row stands for. */
  more: count.optional(),
  problem: z.enum(["object_unhealthy", "kube_node_not_ready", "kube_node_pressure"]),
  tone: z.enum(["bad", "warn"]),
  label: z.string(),
  reason: z.string(),
  /** Its controller's own words. */
  message: z.string().optional(),
  pages: z.boolean(),
  /** Those of its own that the config lists. */
  labels: labelMap.optional(),
  /** The workloads that it belongs to, nearest first. */
  owners: z.array(z.object({ kind: z.string(), key: z.string() })).optional(),
  /** The cluster node of a pod. */
  node: z.string().optional(),
  /** The admission webhook that its status says could not be called. */
  webhook: z.string().optional(),
  /** The controller that has yet to act on it. */
  awaits: z.enum(["manager", "scheduler"]).optional(),
  /** The controller manager keeps its status. */
  managed: z.boolean(),
});
export type UnhealthyObject = z.infer<typeof unhealthyObject>;

const ending = z.enum(["recovered", "deleted", "unwatched"]);
export type ObjectEnding = z.infer<typeof ending>;

export const objectRow = unhealthyObject.extend({
  /** The `seq` of the event that raised it, which is all that a card knows it by. */
  serial: count,
  since: time,
  /** Set while its watch is not live. */
  staleSince: time.optional(),
  /** Set while its cluster's controller manager is down, if that keeps its status. */
  frozen: z.literal(true).optional(),
  /** It went without recovering. The row stays a while only so that its alert can say so. */
  gone: z.object({ at: time, how: ending }).optional(),
  strip: keptStrip,
});
export type ObjectRow = z.infer<typeof objectRow>;

const named = unhealthyObject.pick({ cluster: true, watch: true, kind: true, key: true }).shape;

export const objectEvents = [
  /** `again` is set when only its words have changed. */
  event("object.unhealthy", { ...unhealthyObject.shape, again: z.boolean() }),
  event("object.cleared", { id: z.string(), ...named, how: ending }),
  event("object.cordoned", { ...named, cordoned: z.boolean() }),
] as const;

/** Starts the key that stands for a name on a card. No Kubernetes name has it. */
export const UNNAMED = "#";

/** `prod/Deployment/shop/web`. It is the subject of the object's problem and of its alert. */
export function objectId({ cluster, kind, key }: Record<"cluster" | "kind" | "key", string>) {
  return `${cluster}/${kind}/${key}`;
}
