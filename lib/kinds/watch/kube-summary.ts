import { z } from "zod";

export const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional().catch(undefined),
  message: z.string().optional().catch(undefined),
  lastTransitionTime: z.string().optional().catch(undefined),
  observedGeneration: z.number().optional().catch(undefined),
});
export type Condition = z.infer<typeof condition>;

export const MAX_MESSAGE = 500;

/** The entries of `status.conditions` that are conditions, with their messages cut short. */
export function conditionsOf(entries: unknown): Condition[] {
  return (Array.isArray(entries) ? entries : []).flatMap((entry) => {
    const { data } = condition.safeParse(entry);
    return data ? [{ ...data, message: data.message?.slice(0, MAX_MESSAGE) }] : [];
  });
}

/** All that is kept of a Kubernetes object: never its annotations, `data` or `env`. */
export const kubeSummary = z.object({
  kind: z.string(),
  uid: z.string().optional(),
  createdAt: z.string().optional(),
  deletedAt: z.string().optional(),
  generation: z.number().optional(),
  observedGeneration: z.number().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  owners: z.array(z.object({ kind: z.string(), name: z.string() })).optional(),
  phase: z.string().optional(),
  conditions: z.array(condition).optional(),
  replicas: z
    .object({
      desired: z.number(),
      current: z.number(),
      ready: z.number(),
      updated: z.number(),
      available: z.number(),
    })
    .optional(),
  images: z.array(z.string()).optional(),
});
export type KubeSummary = z.infer<typeof kubeSummary>;
