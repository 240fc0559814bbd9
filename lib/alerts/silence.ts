import { z } from "zod";
import { hasLabels, labelMap } from "../model/labels";
import { wildcard } from "../util/search";
import { time } from "../model/fields";
import { alertKind, type Routed } from "./alert";

export const SILENCE_LIMITS = { subject: 500, reason: 500, author: 100, active: 200, past: 100 };

export const silenceSchema = z.object({
  id: z.string(),
  /** It has at least one of these three. In a subject, `*` stands for any text. */
  kind: alertKind.optional(),
  subject: z.string().optional(),
  labels: labelMap.optional(),
  reason: z.string(),
  author: z.string(),
  createdAt: time,
  /** Set for one that was planned. */
  startsAt: time.optional(),
  expiresAt: time,
  /** Set when someone ended it early. */
  ended: z.object({ at: time, by: z.string() }).optional(),
});
export type Silence = z.infer<typeof silenceSchema>;

export type Matcher = Pick<Silence, "kind" | "subject" | "labels">;

/** In force, or yet to begin. */
export function isOpen({ ended, expiresAt }: Silence, now: number): boolean {
  return !ended && Date.parse(expiresAt) > now;
}

export function isActive(silence: Silence, now: number): boolean {
  return isOpen(silence, now) && !(Date.parse(silence.startsAt ?? "") > now);
}

/** A subject is matched by its id or its name, and an upstream node's by its address or its upstream too. */
export function matcher({ kind, subject = "*", labels }: Matcher): (alert: Routed) => boolean {
  const fits = wildcard(subject);
  return (alert) => {
    if ((kind ?? alert.kind) !== alert.kind || !hasLabels(alert.labels, labels)) return false;
    const upstream = alert.labels?.upstream;
    const parts = upstream === undefined ? [] : [upstream, ...alert.subject.split(/@(?=[^@]*$)/)];
    return [alert.subject, alert.name ?? alert.subject, ...parts].some(fits);
  };
}

/** Gives a function that finds, of the silences in force, the one that covers an alert for longest. */
export function silencer(silences: readonly Silence[], now: number) {
  const active = silences
    .filter((silence) => isActive(silence, now))
    .sort((a, b) => b.expiresAt.localeCompare(a.expiresAt))
    .map((silence) => ({ silence, matches: matcher(silence) }));
  return (alert: Routed): Silence | undefined =>
    active.find(({ matches }) => matches(alert))?.silence;
}
