import { z } from "zod";
import { count } from "@/lib/model/model";

/** How many of a cluster's Kubernetes nodes are Ready, by its watch on them. */
export const nodeReadiness = z.strictObject({
  watch: z.string(),
  /** The watch has a name or a selector, so the cluster may have other nodes. */
  filtered: z.boolean(),
  ready: count,
  total: count,
  /** The names of the first few that are not. */
  notReady: z.array(z.string()),
});
export type NodeReadiness = z.infer<typeof nodeReadiness>;

export interface NodeReadinessState extends NodeReadiness {
  /** The watch is not live, so these are only the last counts known. */
  stale: boolean;
  /** Since when all have been ready, or some have not. */
  since: string;
}
