import { z } from "zod";
import { time } from "./fields";

/** The recent past of one value, oldest first. Each entry holds until the next. */
export type Trail<Value> = readonly { at: string; value: Value }[];

/** How far back trails and roll-ups reach. */
export const RECENT_MS = 15 * 60_000;

/** Bounds a flapping value. What came before a trail's first entry is unknown. */
export const MAX_ENTRIES = 120;

/** Adds an entry, and drops those that ended before the recent past. */
export function mark<Value>(trail: Trail<Value>, at: string, value: Value): Trail<Value> {
  const horizon = Date.parse(at) - RECENT_MS;
  const inForce = trail.findLastIndex((entry) => Date.parse(entry.at) <= horizon);
  return [...trail.slice(Math.max(inForce, 0)), { at, value }].slice(-MAX_ENTRIES);
}

/** Like `mark`, unless the value is already in force. */
export function extend<Value>(trail: Trail<Value>, at: string, value: Value): Trail<Value> {
  return trail.at(-1)?.value === value ? trail : mark(trail, at, value);
}

export function trailOf<Value extends z.ZodType>(value: Value) {
  return z.array(z.object({ at: time, value })).readonly();
}

/** Since when every value has passed a test, as far back as the trail reaches. */
export function heldSince<Value>(
  trail: Trail<Value>,
  holds: (value: Value) => boolean,
): string | undefined {
  return trail[trail.findLastIndex(({ value }) => !holds(value)) + 1]?.at;
}
