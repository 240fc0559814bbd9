import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { count, event, time } from "@/lib/model/fields";

/** `restarting` has failed since it drained, but not yet for the failure threshold. */
const apiServerStatus = z.enum(["ready", "draining", "restarting", "down", "unknown", "stale"]);
export type ApiServerStatus = z.infer<typeof apiServerStatus>;

const observation = z.strictObject({
  cluster: z.string(),
  /** Its host and port if it is probed, and otherwise the host name on its identity Lease. */
  name: z.string(),
  by: z.enum(["probe", "lease"]),
  status: apiServerStatus,
  reason: z.string(),
  failedChecks: z.array(z.string()),
  /** It has been down for longer than a restart or a replacement takes. */
  lasting: z.boolean(),
});
export type ApiServerObservation = z.infer<typeof observation>;

export const apiServerRow = observation.extend({
  id: z.string(),
  since: time,
  /** When it was last seen to stop draining. */
  drainedAt: time.optional(),
  /** Of all its cluster's API servers, itself included. */
  replicas: z.strictObject({ down: count, total: count }),
  strip: keptStrip,
});
export type ApiServer = z.infer<typeof apiServerRow>;

export const apiServerEvents = [
  /** `was` is the status that was last reported. */
  event("apiserver.observed", { ...observation.shape, was: apiServerStatus.optional() }),
  event("apiserver.removed", { cluster: z.string(), name: z.string() }),
] as const;

export function apiServerId({ cluster, name }: Pick<ApiServer, "cluster" | "name">): string {
  return `${cluster}/${name}`;
}
