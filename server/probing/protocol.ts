import { z } from "zod";
import { slowdown } from "@/lib/kinds/run/run";

/**
 * What the server and a runner say to each other: orders one way, and batches the other. They are
 * the same over the probing thread's port and over an agent's socket. A runner knows no upstream and
 * keeps no counter, so any runner can take over from any other.
 */

/** An agent must speak the server's. Raise it with any change that the other side could misread. */
export const PROTOCOL = 1;

const id = z.int();
const ms = z.number().nonnegative();
const words = z.string().max(300);

/** All that one probe needs. `request` may hold secrets, so a target is never emitted. */
const target = z.object({
  host: z.string(),
  port: z.int(),
  timeoutMs: ms,
  /** The name to ask for and to verify. Absent without TLS. */
  tls: z.object({ name: z.string(), verify: z.boolean() }).optional(),
  /** Absent when a connection is all that is asked. */
  request: z.string().optional(),
});
export type ProbeTarget = z.infer<typeof target>;

/** One probe to make again and again. An id is never given to another target. */
const plan = z.object({
  id,
  target,
  intervalMs: z.number().positive(),
  /** At most `concurrency` probes of one group are made at once. */
  group: id,
  concurrency: z.number(),
  /** A node has come to share it, and should not wait a whole interval for its first result. */
  soon: z.boolean(),
});
export type Plan = z.infer<typeof plan>;

const limits = z.object({
  deny: z.array(z.string()),
  maxRate: z.number().positive().optional(),
  maxRatePerAddress: z.number().positive(),
});
export type Limits = z.infer<typeof limits>;

/** Changes to what a runner was told before. */
export const ordersSchema = z.object({
  limits: limits.optional(),
  stops: z.array(id),
  plans: z.array(plan),
});
export type Orders = z.infer<typeof ordersSchema>;

const reply = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("connected") }),
  z.object({ kind: z.literal("status"), status: z.number() }),
  /** Named after the counter that they feed. */
  z.object({
    kind: z.enum(["http", "tcp", "timeout"]),
    reason: words,
    unreached: z.boolean().optional(),
  }),
]);
export type Reply = z.infer<typeof reply>;

const news = z.union([
  reply,
  z.object({ kind: z.literal("denied"), reason: words }),
  /** No result has come in time. */
  z.object({ kind: z.literal("overdue") }),
]);
export type News = z.infer<typeof news>;

const certificate = z.object({ fingerprint256: words, subject: words, validTo: words });
export type ShownCertificate = z.infer<typeof certificate>;

/** A runner sends one at least every second, so that its silence means something. */
export const batchSchema = z.object({
  /** By the runner's monotonic clock. Its wall clock may be anything, and is never sent. */
  sentAt: z.number(),
  /** Each of them once: most results are alike. */
  news: z.array(news),
  /**
   * The plan, the index of its news, how long before `sentAt` that came, how long the probe took,
   * and whether that is the node's response time.
   */
  results: z.array(z.tuple([id, id, ms, ms, z.boolean()])),
  /** How long after its time each probe started. */
  delays: z.array(ms),
  /** Of each full TLS handshake. */
  certificates: z.array(z.tuple([id, certificate])),
  /** When it has changed. */
  load: z.object({ stretch: slowdown.optional(), again: z.boolean() }).optional(),
});
export type Batch = z.infer<typeof batchSchema>;
export type Load = NonNullable<Batch["load"]>;
