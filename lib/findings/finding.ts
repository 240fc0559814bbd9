import { z } from "zod";
import { event } from "../event-shape";

const findingSpec = z.strictObject({
  /** Stays the same for as long as it is the same problem. */
  id: z.string(),
  /** The etcd source that it came from, if any. */
  source: z.string().optional(),
  kind: z.string(),
  message: z.string(),
});

/** Something wrong that no single status shows. */
export interface Finding extends z.infer<typeof findingSpec> {
  since: string;
}

export const findingEvents = [
  /** Sent again when its words change. */
  event("finding.raised", findingSpec.shape),
  event("finding.cleared", { id: z.string() }),
] as const;
