import { z } from "zod";
import { cardViews } from "@/lib/model/card";
import { formatLabels, LABEL_LIMITS, parseLabels } from "@/lib/model/labels";
import type { Timeline } from "@/lib/timeline/timeline";
import { presets } from "@/lib/timeline/zoom";

const LABELS_RULE = `must be up to ${LABEL_LIMITS.count} names with one exact value each, such as team=pay, env=prod`;

const labels = z
  .record(
    z
      .string()
      .regex(/^[\w./-]+$/)
      .max(LABEL_LIMITS.name),
    z.string(LABELS_RULE).min(1, LABELS_RULE).max(LABEL_LIMITS.value, LABELS_RULE),
    LABELS_RULE,
  )
  .refine((all) => Object.keys(all).length <= LABEL_LIMITS.count, LABELS_RULE);

/** What one embedded card may show. The server sends it nothing else. */
export const card = z.strictObject({
  view: z.enum(cardViews, `must be one of ${cardViews.join(", ")}`),
  /** Words that must all occur in a thing's names. Empty for everything of the view's kind. */
  q: z.string("must be text").trim().max(200, "must be at most 200 characters").default(""),
  /** Labels that a thing must have too, each with exactly this value. */
  labels: labels.optional(),
});
export type Card = z.infer<typeof card>;

/** A card as an address names it. Labels that cannot be read are an error, and never "any". */
export const addressedCard = card.extend({
  labels: z
    .string()
    .transform((text): unknown => parseLabels(text) ?? text)
    .pipe(labels)
    .optional(),
});

/** A card's filter as the parameters of an address. */
export function filterParams({ q, labels }: Pick<Card, "q" | "labels">) {
  return { q, labels: formatLabels(labels, ",") };
}

/** Whether labels limit it. */
export function hasSelector({ labels = {} }: Card): boolean {
  return Object.keys(labels).length > 0;
}

/** "team=pay “shop”", or nothing for a card of everything. */
export function describeFilter({ q, labels }: Card): string {
  return [formatLabels(labels), q && `“${q}”`].filter(Boolean).join(" ");
}

/** How far back a card looks. */
export type CardRange = keyof typeof presets;

const rangeNames = Object.keys(presets) as CardRange[];
export const cardRange = z.enum(rangeNames, `must be one of ${rangeNames.join(", ")}`);
export const DEFAULT_RANGE: CardRange = "15m";

/** What a card posts to the page that frames it, as `{ type, height }`. */
export const HEIGHT_MESSAGE = "watchglass:height";

/** `GET /api/v1/card/timeline?range=`: the lanes of the timeline, without its list. */
export type CardTimeline = Pick<Timeline, "from" | "to" | "kept" | "bucketMs" | "lanes" | "gaps">;
