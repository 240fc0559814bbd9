import type { IncomingMessage } from "node:http";
import type { Hono } from "hono";
import { z } from "zod";
import * as answers from "@/lib/protocol/answers";
import { kindOf } from "@/lib/core/state";
import {
  card,
  card as cardSchema,
  cardRange,
  DEFAULT_RANGE,
  type Card,
  type CardTimeline,
} from "@/lib/protocol/cards/card";
import { cardScope } from "@/lib/protocol/cards/project";
import { LaneTicks, layLanes, Tracks } from "@/lib/timeline/lanes";
import { noFilter, type TimelineEntry } from "@/lib/timeline/timeline";
import type { LaneMember } from "@/lib/timeline/turns";
import { presets, roundStep } from "@/lib/timeline/zoom";
import { intervalOf, overlap } from "@/lib/util/interval";
import type { Recording } from "@/server/queries/recording";
import { gapsIn, joinGaps } from "@/server/queries/timeline/build-timeline";
import { scanHealth } from "@/server/queries/timeline/scan-health";
import { callerOf, incomingOf } from "../access/caller";
import { HttpError, parseInput } from "../http-error";
import { route, routes } from "../route";
import { unlessGivenUp } from "./timeline-routes";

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

const BUCKETS = 240;

/**
 * The last stretch of each thing on a card. The full timeline's search also reads what happened,
 * and its entries and suggestions join things up, so neither could be held to a filter.
 */
async function cardTimeline(
  recording: Recording,
  card: Card,
  lengthMs: number,
  signal: AbortSignal,
): Promise<CardTimeline> {
  const { history, extent: kept } = recording;
  const wanted = { from: kept.to - lengthMs, to: kept.to };
  const range = overlap(wanted, kept);
  const bucketMs = roundStep(wanted, BUCKETS);
  const gaps = gapsIn(history, range).map(intervalOf);

  const tracks = new Tracks(range, bucketMs, gaps);
  const resyncs = new LaneTicks(bucketMs);
  const onEntry = (entry: TimelineEntry) => entry.kind === "watches" && resyncs.addEntry(entry);
  await scanHealth(history, range, { tracks, onEntry }, signal);

  const scope = cardScope(card, recording.latest());
  /** What has been removed since is known only by its name. */
  function isShown({ table, id, name, group }: LaneMember): boolean {
    if (table === "findings" || !scope.is(kindOf(table).cards)) return false;
    return scope.shows(table, id) || scope.picks([card.view], name, group?.id, group?.name);
  }
  const own = tracks.finish().filter(({ member }) => isShown(member));
  return {
    ...{ ...wanted, kept, bucketMs },
    lanes: layLanes(own, { range, bucketMs, isLatest: true, ticks: resyncs, filter: noFilter }),
    gaps: joinGaps(gaps, range, bucketMs),
  };
}

/** The card that a request is limited to: its embed token's, or else the one that it asks for. */
export function cardOf(request: IncomingMessage): Card | undefined {
  const granted = callerOf(request).card;
  if (granted) return granted;
  const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
  const view = query.get("card");
  return view === null ? undefined : parseInput(card, { view, q: query.get("q") ?? "" });
}
