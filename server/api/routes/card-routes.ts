import type { IncomingMessage } from "node:http";
import type { Hono } from "hono";
import { z } from "zod";
import * as answers from "@/lib/protocol/answers";
import { addressedCard, cardRange, DEFAULT_RANGE, type Card } from "@/lib/protocol/cards/card";
import { presets } from "@/lib/timeline/zoom";
import type { Reader } from "@/server/queries/queries";
import { callerOf, incomingOf } from "../access/caller";
import { HttpError, parseInput } from "../http-error";
import { route, routes } from "../route";
import { relay } from "./relay";

/** `card`, `q` and `labels` are read by `cardOf`, since an embed token overrules them. */
const timelineQuery = z.object({
  range: cardRange.default(DEFAULT_RANGE),
  card: z.string().optional().meta({ const: "timeline" }),
  q: addressedCard.shape.q,
  labels: z.string().optional(),
});

/** What a card needs beyond its stream. An embed token reaches these, so each obeys `cardOf`. */
export function cardRoutes(own: () => Promise<Reader>): Hono {
  return routes("Access and cards", {
    "GET /card/timeline": route({
      summary: "The lanes of a timeline card",
      query: timelineQuery,
      answer: answers.cardTimeline,
      async handle({ c, query: { range, q, labels } }) {
        const card =
          cardOf(incomingOf(c)) ?? parseInput(addressedCard, { view: "timeline", q, labels });
        if (card.view !== "timeline")
          throw new HttpError(403, `the ${card.view} card has no timeline`);
        return relay(c, await own(), { ask: "cardTimeline", card, lengthMs: presets[range] });
      },
    }),
  });
}

/** The card that a request is limited to: its embed token's, or else the one that it asks for. */
export function cardOf(request: IncomingMessage): Card | undefined {
  const granted = callerOf(request).card;
  if (granted) return granted;
  const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
  const [view, q, labels] = ["card", "q", "labels"].map((name) => query.get(name) ?? undefined);
  return view === undefined ? undefined : parseInput(addressedCard, { view, q, labels });
}
