import { z } from "zod";
import { wildcard } from "../util/search";
import { time } from "../model/fields";
import { alertKind, type Alert } from "./alert";

export const SILENCE_LIMITS = { subject: 500, reason: 500, author: 100, active: 200, past: 100 };

export const silenceSchema = z.object({
  id: z.string(),
  /** It has at least one of these two. In a subject, `*` stands for any text. */
  kind: alertKind.optional(),
  subject: z.string().optional(),
  reason: z.string(),
  author: z.string(),
  createdAt: time,
  expiresAt: time,
  /** Set when someone ended it early. */
  ended: z.object({ at: time, by: z.string() }).optional(),
});
export type Silence = z.infer<typeof silenceSchema>;

export function isActive({ ended, expiresAt }: Silence, now: number): boolean {
  return !ended && Date.parse(expiresAt) > now;
}

/** Gives a function that finds, of the silences in force, the one that covers an alert for longest. */
export function silencer(silences: readonly Silence[], now: number) {
  const active = silences
    .filter((silence) => isActive(silence, now))
    .sort((a, b) => b.expiresAt.localeCompare(a.expiresAt))
    .map((silence) => ({ silence, fits: wildcard(silence.subject ?? "*") }));
  return ({ kind, subject }: Pick<Alert, "kind" | "subject">): Silence | undefined =>
    active.find(({ silence, fits }) => (silence.kind ?? kind) === kind && fits(subject))?.silence;
}
