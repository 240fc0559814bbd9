import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { event, time } from "@/lib/model/fields";
import { slowdown } from "../run/run";

/** A site is `awaited` for the few seconds in which an agent may just be restarting. */
const siteStatus = z.enum(["observed", "awaited", "unobserved"]);
export type SiteStatus = z.infer<typeof siteStatus>;

const report = z.strictObject({
  name: z.string(),
  status: siteStatus,
  /** The names of those that are connected. */
  agents: z.array(z.string()),
  /** Set while one of them makes fewer probes than it is asked for. */
  stretch: slowdown.optional(),
  /** On a replica that is alone: another takes the agents, and it is that one which would miss them. */
  elsewhere: z.boolean().optional(),
});
export type SiteReport = z.infer<typeof report>;

/** A place from which agents probe. */
export const siteRow = report.extend({ since: time, strip: keptStrip });
export type Site = z.infer<typeof siteRow>;

export const siteEvents = [
  event("site.status", report.shape),
  event("site.removed", { name: z.string() }),
] as const;
