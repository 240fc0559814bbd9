import { z } from "zod";
import { count } from "./model";

/** How many of a cluster's Kubernetes nodes are Ready, by its watch on them. */
export const nodeReadiness = z.strictObject({ watch: z.string(), ready: count, total: count });
export type NodeReadiness = z.infer<typeof nodeReadiness>;
