import { z } from "zod";

const UNIT_MS = new Map([
  ["ms", 1],
  ["s", 1000],
  ["m", 60_000],
  ["h", 3_600_000],
  ["d", 86_400_000],
  ["w", 7 * 86_400_000],
  ["y", 365 * 86_400_000],
]);
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w|y) ?/g;
const RULE = "must be a duration with a unit (ms, s, m, h or d), such as 500ms or 1m30s";

/** Milliseconds from Go's notation, `1m30s`. Only zero may go without a unit. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  if (text === "" || text.replace(PART, "") !== "") return undefined;
  const parts = [...text.matchAll(PART)].map(
    ([, amount, unit = ""]) => Number(amount) * (UNIT_MS.get(unit) ?? NaN),
  );
  return Math.round(parts.reduce((sum, part) => sum + part));
}

/** A duration from `minMs` to `max`. A day is well within what a timer can hold. */
export function duration(minMs: number, max = "24h") {
  const maxMs = parseDuration(max) ?? 0;
  return z.union([z.string(), z.number()], RULE).transform((value, context) => {
    const ms = parseDuration(String(value).trim());
    if (ms !== undefined && ms >= minMs && ms <= maxMs) return ms;
    context.addIssue(ms === undefined ? RULE : `must be from ${minMs}ms to ${max}`);
    return z.NEVER;
  });
}
