import type { Hono } from "hono";
import { z } from "zod";
import { card as cardSchema, cardRange, DEFAULT_RANGE } from "@/lib/protocol/cards/card";
import { presets } from "@/lib/timeline/zoom";
import { incomingOf } from "../access/caller";
import type { Recording } from "@/server/queries/recording";
import { HttpError } from "../http-error";
import { route, routes } from "../route";
import * as answers from "./answers";
import { unlessGivenUp } from "./timeline-routes";
import { cardOf } from "../cards/card-of";
import { cardTimeline } from "../cards/card-timeline";

/** `card` and `q` are read by `cardOf`, since an embed token overrules them. */
const timelineQuery = z.object({
  range: cardRange.default(DEFAULT_RANGE),
  card: z.string().optional().meta({ const: "timeline" }),
  q: cardSchema.shape.q,
});

/** What a card needs beyond its stream. An embed token reaches these, so each obeys `cardOf`. */
export function cardRoutes(own: () => Promise<Recording>): Hono {
  return routes("Access and cards", {
    "GET /card/timeline": route({
      summary: "The lanes of a timeline card",
      query: timelineQuery,
      answer: answers.cardTimeline,
      async handle({ c, query: { range } }) {
        const card = cardOf(incomingOf(c)) ?? { view: "timeline", q: "" };
        if (card.view !== "timeline")
          throw new HttpError(403, `the ${card.view} card has no timeline`);
        const { signal } = c.req.raw;
        return unlessGivenUp(cardTimeline(await own(), card, presets[range], signal), signal);
      },
    }),
  });
}
