import { z } from "zod";

export const cardViews = ["overview", "upstreams", "watches", "clusters", "timeline"] as const;
export type CardView = (typeof cardViews)[number];

/** What one embedded card may show. The server sends it nothing else. */
export const card = z.strictObject({
  view: z.enum(cardViews, `must be one of ${cardViews.join(", ")}`),
  /** Words that must all occur in a thing's names. Empty for everything of the view's kind. */
  q: z.string("must be text").trim().max(200, "must be at most 200 characters").default(""),
});
export type Card = z.infer<typeof card>;
