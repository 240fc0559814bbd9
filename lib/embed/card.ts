import { z } from "zod";
import type { Timeline } from "../timeline/timeline";

export const cardViews = ["overview", "upstreams", "watches", "clusters", "timeline"] as const;
export type CardView = (typeof cardViews)[number];

/** What one embedded card may show. The server sends it nothing else. */
export const card = z.strictObject({
  view: z.enum(cardViews, `must be one of ${cardViews.join(", ")}`),
  /** Words that must all occur in a thing's names. Empty for everything of the view's kind. */
  q: z.string("must be text").trim().max(200, "must be at most 200 characters").default(""),
});
export type Card = z.infer<typeof card>;

const MINUTE_MS = 60_000;

/** How far back a card looks, in ms. */
export const cardRanges = {
  "5m": 5 * MINUTE_MS,
  "15m": 15 * MINUTE_MS,
  "1h": 60 * MINUTE_MS,
  "6h": 360 * MINUTE_MS,
  "24h": 1440 * MINUTE_MS,
  "7d": 10_080 * MINUTE_MS,
};
export type CardRange = keyof typeof cardRanges;

const rangeNames = Object.keys(cardRanges) as CardRange[];
export const cardRange = z.enum(rangeNames, `must be one of ${rangeNames.join(", ")}`);
export const DEFAULT_RANGE: CardRange = "15m";

/** `GET /api/v1/card/timeline?range=`: the lanes of the timeline, without its list. */
export type CardTimeline = Pick<Timeline, "from" | "to" | "kept" | "bucketMs" | "lanes" | "gaps">;
