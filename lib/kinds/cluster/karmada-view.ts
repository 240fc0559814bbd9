import { z } from "zod";
import { count, readiness } from "@/lib/model/model";

/** What a Karmada control plane says of one of its members. None of it is our own observation. */
export const karmadaView = z.strictObject({
  hub: z.string(),
  /** The watch that this is read from. */
  watch: z.string(),
  syncMode: z.string().optional(),
  /** False when the hub has no address or credentials for the member, so that this is all we know. */
  probed: z.boolean(),
  /** The Ready condition. Absent until Karmada has set one. */
  ready: z
    .strictObject({
      status: readiness,
      reason: z.string().optional(),
      message: z.string().optional(),
      since: z.iso.datetime({ offset: true }).optional(),
    })
    .optional(),
  taints: z.array(
    z.strictObject({ key: z.string(), value: z.string().optional(), effect: z.string() }),
  ),
  kubernetesVersion: z.string().optional(),
  nodes: z.strictObject({ ready: count, total: count }).optional(),
});
export type KarmadaView = z.infer<typeof karmadaView>;

export interface KarmadaState extends KarmadaView {
  /** The hub's watch is not live, so Karmada may say something else by now. */
  stale: boolean;
  staleSince?: string;
  /** How Karmada's verdict differs from our last probe. Absent while either is stale. */
  disagreement?: string;
}

/** A Kubernetes name has no "/", so the members of two hubs never share one of these. */
export function memberName(hub: string, member: string): string {
  return `${hub}/${member}`;
}
