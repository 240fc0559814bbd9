import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { count, event, time } from "@/lib/model/fields";

export const CONTROLLER_MANAGER = "kube-controller-manager";
export const SCHEDULER = "kube-scheduler";
export const KARMADA_MANAGER = "karmada-controller-manager";
export const KARMADA_AGENT = "karmada-agent";

/**
 * What its Lease shows. `unconfirmed` has been neither renewed nor silent for long since we began
 * to look. `released` was given up, and a successor still has time to take it.
 */
export const controllerStatus = z.enum([
  "renewing",
  "released",
  "lapsed",
  "unconfirmed",
  "stale",
  "absent",
]);
export type ControllerStatus = z.infer<typeof controllerStatus>;

const observation = z.strictObject({
  cluster: z.string(),
  name: z.string(),
  /** The built-in watch that its Lease is read from. */
  watch: z.string(),
  /** The cluster that has that watch, where it is not its own. */
  hub: z.string().optional(),
  status: controllerStatus,
  /** The leader, or else the last one that was seen. */
  holder: z.string().optional(),
  leaseMs: count.optional(),
  /** Set once it has lapsed: since when we have seen no renewal. */
  silentSince: time.optional(),
});
export type ControllerObservation = z.infer<typeof observation>;

export const controllerRow = observation.extend({ id: z.string(), since: time, strip: keptStrip });
export type Controller = z.infer<typeof controllerRow>;

export const controllerEvents = [
  /** Sent when the status or the holder changes, and not for each renewal. */
  event("controller.observed", {
    ...observation.shape,
    /** Set when the leader has changed. */
    holderWas: z.string().optional(),
    /** Set when it is renewing again after a lapse. */
    recovered: z.boolean().optional(),
  }),
  event("controller.removed", { cluster: z.string(), name: z.string() }),
] as const;

export function controllerId({ cluster, name }: Pick<Controller, "cluster" | "name">): string {
  return `${cluster}/${name}`;
}
