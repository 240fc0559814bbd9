import { z } from "zod";
import { cardViews } from "@/lib/model/card";
import type { Timeline } from "@/lib/timeline/timeline";
import { presets } from "@/lib/timeline/zoom";

/** What one embedded card may show. The server sends it nothing else. */
export const card = z.strictObject({
  view: z.enum(cardViews, `must be one of ${cardViews.join(", ")}`),
  /** Words that must all occur in a thing's names. Empty for everything of the view's kind. */
  q: z.string("must be text").trim().max(200, "must be at most 200 characters").default(""),
});
export type Card = z.infer<typeof card>;

/** How far back a card looks. */
export type CardRange = keyof typeof presets;

const rangeNames = Object.keys(presets) as CardRange[];
export const cardRange = z.enum(rangeNames, `must be one of ${rangeNames.join(", ")}`);
export const DEFAULT_RANGE: CardRange = "15m";

/** What a card posts to the page that frames it, as `{ type, height }`. */
export const HEIGHT_MESSAGE = "watchglass:height";

/** `GET /api/v1/card/timeline?range=`: the lanes of the timeline, without its list. */
export type CardTimeline = Pick<Timeline, "from" | "to" | "kept" | "bucketMs" | "lanes" | "gaps">;
