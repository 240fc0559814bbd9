import { Hono } from "hono";
import { z } from "zod";
import { cardRange, DEFAULT_RANGE } from "@/lib/protocol/cards/card";
import { presets } from "@/lib/timeline/zoom";
import { incomingOf } from "../access/grant";
import type { Recording } from "@/server/queries/recording";
import { HttpError, parseInput } from "../http-error";
import { unlessGivenUp } from "./timeline-routes";
import { cardOf } from "../cards/card-of";
import { cardTimeline } from "../cards/card-timeline";

const timelineQuery = z.object({ range: cardRange.default(DEFAULT_RANGE) });

/** What a card needs beyond its stream. An embed token reaches these, so each obeys `cardOf`. */
export function cardRoutes(own: () => Recording): Hono {
  const app = new Hono();
  app.get("/card/timeline", async (c) => {
    const card = cardOf(incomingOf(c)) ?? { view: "timeline", q: "" };
    if (card.view !== "timeline") throw new HttpError(403, `the ${card.view} card has no timeline`);
    const { range } = parseInput(timelineQuery, c.req.query());
    const { signal } = c.req.raw;
    return Response.json(
      await unlessGivenUp(cardTimeline(own(), card, presets[range], signal), signal),
    );
  });
  return app;
}
