import { z } from "zod";
import { time } from "../model/fields";

export const INCIDENT_FORMAT = "watchglass-incident";
export const INCIDENT_VERSION = 2;
export const INCIDENT_EXTENSION = ".watchglass";

export const INCIDENT_LIMITS = {
  compressedBytes: 64 * 2 ** 20,
  bytes: 256 * 2 ** 20,
  lineBytes: 64 * 2 ** 20,
  /** Counted as commas and opening brackets. */
  lineValues: 5_000_000,
  /** Checkpoints count too. */
  marks: 100_000,
  titleLength: 200,
};

/** What the first line of an incident file says of it, beside its format and version. */
export const incidentHead = z.object({
  title: z.string().max(INCIDENT_LIMITS.titleLength),
  from: time,
  to: time,
  createdAt: time,
});
export type IncidentHead = z.infer<typeof incidentHead>;
