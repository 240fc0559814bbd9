import { z } from "zod";
import { parseLabels } from "@/lib/model/labels";

export const MAX_LIMIT = 1000;

export function wholeNumber(least: number, most: number, rule: string) {
  const inRange = (value: number) => value >= least && value <= most;
  return z.string(rule).regex(/^\d+$/, rule).transform(Number).refine(inRange, rule);
}

export const seq = wholeNumber(
  0,
  Number.MAX_SAFE_INTEGER,
  "must be an event's seq: a whole number",
);
export const limit = wholeNumber(1, MAX_LIMIT, `must be a whole number from 1 to ${MAX_LIMIT}`);

const MOMENT_RULE = "must be an ISO 8601 time with a zone, such as 2026-03-01T03:12:40Z";

/** Gives epoch ms. In a URL, the plus of an offset that nobody escaped arrives as a space. */
export const moment = z
  .string(MOMENT_RULE)
  .transform((text) =>
    text.replace(/ (?=\d\d:\d\d$)/, "+").replace(/(T\d\d:\d\d)(?=[Z+-])/, "$1:00"),
  )
  .pipe(z.iso.datetime({ offset: true, error: MOMENT_RULE }))
  .transform((text) => Date.parse(text))
  .refine((time) => time >= 0 && time < Date.UTC(10_000), "must be from the year 1970 to 9999");

export const range = z
  .object({ from: moment, to: moment })
  .refine(({ from, to }) => from <= to, { path: ["to"], error: "must not be before from" });

const ALL_TIME = { from: Number.MIN_SAFE_INTEGER, to: Number.MAX_SAFE_INTEGER };

/** A range whose ends may be left open. */
export const openRange = z.object({
  from: moment.default(ALL_TIME.from),
  to: moment.default(ALL_TIME.to),
});

export function words(most: number) {
  const rule = `must be text of 1 to ${most} characters`;
  return z.string(rule).trim().min(1, rule).max(most, rule);
}

/** Gives the labels that must all match, or nothing if none is asked for. */
export const selector = z
  .string()
  .refine((text) => parseLabels(text), "must be exact labels, such as team=pay,env=prod")
  .transform((text) => (/\w/.test(text) ? parseLabels(text) : undefined))
  .optional();
