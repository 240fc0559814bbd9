import { z } from "zod";

/** ISO 8601, in UTC. */
export const time = z.iso.datetime();
export const count = z.int().nonnegative();

/** What may be shown of a watched object: built from an allow-list, so it holds no secret. */
export const summary = z.record(z.string(), z.json());
export type Summary = z.infer<typeof summary>;

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

/** The schema of one type of event. */
export function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ seq: count, at: time, type: z.literal(type), ...shape });
}
