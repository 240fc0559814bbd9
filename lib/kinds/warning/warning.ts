import { z } from "zod";
import { count, event, time } from "@/lib/model/fields";

/** The id of the built-in watch on Warning events. */
export const WARNINGS_WATCH = "warnings";
export const MOST_WARNINGS = 50;

/** One Kubernetes Event of type Warning, with its repeats. */
const warning = z.strictObject({
  /** The Event's own NAMESPACE/NAME. */
  id: z.string(),
  reason: z.string(),
  /** What it is about. */
  object: z.strictObject({ kind: z.string(), key: z.string() }),
  count,
  /** By the clock of whoever reported it, but never later than it was heard. */
  lastAt: time,
  /** Absent with `eventMessages: false`. */
  message: z.string().optional(),
});
export type Warning = z.infer<typeof warning>;

/** A cluster's recent Warning events. There is no row until they have been listed. */
export const warningsRow = z.strictObject({
  cluster: z.string(),
  /** The latest first. */
  recent: z.array(warning),
  /** How many the cluster holds, of which `recent` may be only some. */
  total: count,
  since: time,
  /** Set while their watch is not live. */
  staleSince: time.optional(),
});
export type Warnings = z.infer<typeof warningsRow>;

export const warningEvents = [
  /** `seen` are new or have been repeated. `dropped` are the ids that are no longer recent. */
  event("warnings.seen", {
    cluster: z.string(),
    seen: z.array(warning),
    dropped: z.array(z.string()),
    total: count,
  }),
] as const;

export function latestFirst(a: Warning, b: Warning): number {
  return Date.parse(b.lastAt) - Date.parse(a.lastAt) || (a.id < b.id ? -1 : 1);
}
