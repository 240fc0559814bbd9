import { z } from "zod";
import { count, event, time } from "@/lib/model/fields";

export const WAIT_LIMITS = { running: 50, ended: 100, goals: 10, goalLength: 500, timeout: "24h" };

const waitOutcome = z.enum([
  "met",
  "timedOut",
  "failed",
  "invalid",
  "deleted",
  "replaced",
  "absent",
  "refused",
  "cancelled",
  "interrupted",
]);
export type WaitOutcome = z.infer<typeof waitOutcome>;

/** One object of a Kubernetes watch, and the `--for` forms that it has to meet. */
const subject = { watch: z.string(), key: z.string(), for: z.array(z.string()) };

const progress = z.strictObject({
  /** What the object last said about the goal in hand. Absent until the first list. */
  lastSeen: z.string().optional(),
  /** Set while the API server cannot be followed, when `lastSeen` may be out of date. */
  error: z.string().optional(),
  /** Among replicas, for the next leader: the object's UID, and how many goals it has met. */
  reached: z.strictObject({ uid: z.string().optional(), goals: count }).optional(),
});
export type WaitProgress = z.infer<typeof progress>;

export const waitRow = z.strictObject({
  id: z.string(),
  ...subject,
  timeoutMs: count,
  startedAt: time,
  ...progress.shape,
  /** These three are absent while it runs. */
  outcome: waitOutcome.optional(),
  detail: z.string().optional(),
  endedAt: time.optional(),
});
export type Wait = z.infer<typeof waitRow>;

const wait = z.string();

export const waitEvents = [
  event("wait.started", { wait, ...subject, timeoutMs: count }),
  event("wait.observed", { wait, ...progress.shape }),
  event("wait.ended", { wait, ...subject, outcome: waitOutcome, detail: z.string() }),
] as const;
