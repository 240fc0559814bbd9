import { z } from "zod";
import { redactSecrets } from "@/lib/util/redact-secrets";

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

/** A controller's words can quote anything. They are cut last, so that no secret is cut out of shape. */
export function safeMessage(message: string | undefined): string | undefined {
  return message && redactSecrets(message.slice(0, 8 * MAX_MESSAGE)).slice(0, MAX_MESSAGE);
}

/** The entries of `status.conditions` that are conditions, with their messages made safe. */
export function conditionsOf(entries: unknown): Condition[] {
  return (Array.isArray(entries) ? entries : []).flatMap((entry) => {
    const { data } = condition.safeParse(entry);
    return data ? [{ ...data, message: safeMessage(data.message) }] : [];
  });
}

const text = z.string().optional();
const number = z.number().optional();
const flag = z.boolean().optional();

const termination = z.object({ reason: text, exitCode: number, finishedAt: text });
export type Termination = z.infer<typeof termination>;

const container = z.object({
  name: z.string(),
  restarts: z.number(),
  waiting: z.object({ reason: text, message: text }).optional(),
  terminated: termination.optional(),
  lastTermination: termination.optional(),
});
export type Container = z.infer<typeof container>;

/** What a Kubernetes Event says, whichever of its two APIs it came through. */
const kubeEvent = z.object({
  type: text,
  reason: text,
  object: z.object({ kind: text, namespace: text, name: text }),
  count: z.number(),
  firstAt: text,
  lastAt: text,
  /** Absent when the config turns messages off. */
  message: text,
  /** The admission webhook that the message says could not be called. */
  webhook: text,
});
export type KubeEvent = z.infer<typeof kubeEvent>;

/** All that is kept of a Kubernetes object: never its annotations, `data` or `env`. */
export const kubeSummary = z.object({
  kind: z.string(),
  /** Absent in the core group, and in what was recorded before groups were. */
  group: text,
  uid: text,
  createdAt: text,
  deletedAt: text,
  generation: number,
  observedGeneration: number,
  labels: z.record(z.string(), z.string()).optional(),
  owners: z.array(z.object({ kind: z.string(), name: z.string() })).optional(),
  phase: text,
  /** Why it is in that phase, such as Evicted. */
  reason: text,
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
  /** Paused or suspended by its spec. */
  paused: flag,
  /** How many replicas its update strategy leaves on the old version. */
  heldBack: number,
  /** A Job's pods. */
  pods: z.object({ active: z.number(), succeeded: z.number(), failed: z.number() }).optional(),

  node: text,
  address: text,
  containers: z.array(container).optional(),
  cordoned: flag,
  taints: z.array(z.object({ key: z.string(), value: text, effect: text })).optional(),
  /** The first of an EndpointSlice's endpoints. `endpointCounts` is of them all. */
  endpoints: z
    .array(z.object({ address: text, ready: z.boolean(), pod: text, node: text }))
    .optional(),
  endpointCounts: z.object({ ready: z.number(), total: z.number() }).optional(),
  lease: z
    .object({ holder: text, renewedAt: text, durationSeconds: number, transitions: number })
    .optional(),
  event: kubeEvent.optional(),

  /** Health that is kept outside `status.conditions`: Argo CD's, KubeVirt's and the Gateway API's. */
  health: z.object({ status: z.string(), message: text }).optional(),
  sync: text,
  printableStatus: text,
  desiredGeneration: number,
  parents: z.array(z.object({ name: text, conditions: z.array(condition) })).optional(),
});
export type KubeSummary = z.infer<typeof kubeSummary>;

/**
 * The admission webhook that a message says could not be called. One that answered with a denial
 * ("admission webhook ... denied the request") is doing its job.
 */
export function failingWebhookIn(message = ""): string | undefined {
  const [, said, name] =
    /(failed calling|admission) webhook \\*"([\w.-]{1,253})\\*"/.exec(message) ?? [];
  return said === "failed calling" ? name : undefined;
}
