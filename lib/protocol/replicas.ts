import { z } from "zod";

const replicaRow = z.object({
  id: z.string(),
  role: z.enum(["leader", "follower"]),
  /** Whether it is the one that answered. */
  self: z.boolean(),
  version: z.string(),
  /** Set while it cannot reach PostgreSQL, and observes by itself. It then knows of no others. */
  alone: z.boolean().optional(),
});
export type ReplicaRow = z.infer<typeof replicaRow>;

export const replicasPage = z.object({
  replicas: z.array(replicaRow),
  /** Whether the history is in PostgreSQL, so that there can be more than one. */
  shared: z.boolean(),
});
export type ReplicasPage = z.infer<typeof replicasPage>;
