import type { Hono } from "hono";
import { z } from "zod";
import * as answers from "@/lib/protocol/answers";
import { eventSchema } from "@/lib/core/events";
import { judge } from "@/lib/core/health";
import { MOST_OBJECTS } from "@/lib/core/problems";
import { snapshotSchema } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { note } from "@/lib/model/note";
import { INCIDENT_EXTENSION, INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { askedSchema, LONGEST_SEARCH } from "@/lib/protocol/page/asked";
import { pageOf } from "@/lib/protocol/page/questions";
import { trendSchema } from "@/lib/protocol/series";
import { decodeCursor, encodeCursor, withCursor } from "@/server/queries/object-pages";
import type { Reader } from "@/server/queries/queries";
import { parseJson } from "@/server/util/parse";
import { runGently } from "@/server/util/steps";
import { limit, MAX_LIMIT, moment, openRange, range, seq, words } from "../query";
import { route, routes } from "../route";
import { download, relay, sendState, type ReaderOf, type Scope } from "./relay";
import { timelineRoutes } from "./timeline-routes";

const MAX_SERIES_MS = 6 * 3_600_000;
const MAX_TREND_MS = 8 * 24 * 3_600_000;

const eventTypes = eventSchema.options.map((option) => option.shape.type.value);

const eventsQuery = z.object({
  after: seq.optional(),
  before: seq.optional(),
  from: moment.optional(),
  to: moment.optional(),
  limit: limit.default(MAX_LIMIT),
  order: z.enum(["asc", "desc"], "must be asc or desc").optional(),
  type: z
    .string()
    .transform((list) => [...new Set(list.split(","))])
    .pipe(z.array(z.enum(eventTypes, `must be one of ${eventTypes.join(", ")}`)))
    .optional(),
  watch: z.string().optional(),
  key: z.string().optional(),
});

const stateQuery = z.object({ at: moment.optional() });

const pageQuery = stateQuery.extend({
  ask: z
    .string()
    .transform((text) => parseJson(text) ?? null)
    .pipe(askedSchema)
    .optional(),
});

const objectsQuery = stateQuery.extend({
  watch: z.string("is required: the id of a watch in /api/v1/state"),
  cursor: z
    .string()
    .refine(
      (cursor) => encodeCursor(decodeCursor(cursor)) === cursor,
      "must come from the page before",
    )
    .transform(decodeCursor)
    .optional(),
  limit: limit.default(500),
  search: z.string().optional(),
  route: z.string().max(LONGEST_SEARCH).optional(),
  key: z.string().optional(),
});

const seriesQuery = range
  .safeExtend({ id: z.string("is required: a series such as cluster-latency:prod") })
  .refine(({ from, to }) => to - from <= MAX_SERIES_MS, {
    path: ["to"],
    error: "must be within 6 h of from",
  });

const trendQuery = range
  .safeExtend({ id: z.string("is required: a series such as cluster-latency:prod") })
  .refine(({ from, to }) => to - from <= MAX_TREND_MS, {
    path: ["to"],
    error: "must be within 8 d of from",
  });

const OBJECTS_RULE = `must be a problem's objects as JSON: up to ${MOST_OBJECTS} of { source, key }`;
const objectRefs = z
  .array(z.object({ source: z.string(), key: z.string() }, OBJECTS_RULE), OBJECTS_RULE)
  .max(MOST_OBJECTS, OBJECTS_RULE);
const changesQuery = z.object({
  objects: z
    .string(OBJECTS_RULE)
    .transform((text) => parseJson(text))
    .pipe(objectRefs),
  before: moment,
});

const title = words(INCIDENT_LIMITS.titleLength).optional();

/** What can be asked of the server's own history and of an incident alike. */
export function recordingRoutes(readerOf: ReaderOf, scope: Scope = "history"): Hono {
  return routes(scope === "incident" ? "Incidents" : "State and history", {
    "GET /state": route({
      summary: "The state, now or at a moment",
      query: stateQuery,
      answer: snapshotSchema,
      async handle({ c, id, query: { at } }) {
        const reader = await readerOf(id);
        const live = liveAt(reader, at);
        return live ? sendState(c, live.state()) : relay(c, reader, { ask: "state", at });
      },
    }),
    "GET /health": route({
      summary: "The verdict, its problems and what is not checked, now or at a moment",
      query: stateQuery,
      answer: answers.health,
      async handle({ c, id, query: { at } }) {
        const reader = await readerOf(id);
        const live = liveAt(reader, at);
        if (!live) return relay(c, reader, { ask: "health", at });
        return (await runGently(judge(live.state([])))).health;
      },
    }),
    "GET /page": route({
      summary: "What the dashboard shows, now or at a moment. Its shape may change in any release",
      query: pageQuery,
      answer: z.object({ change: z.object({}), answers: z.object({}) }),
      async handle({ c, id, query: { at, ask: asked = {} } }) {
        const reader = await readerOf(id);
        const live = liveAt(reader, at);
        if (!live) return relay(c, reader, { ask: "page", at, asked });
        return c.json(await runGently(pageOf(live.state([]), asked)));
      },
    }),
    "GET /extent": route({
      summary: "The moments that can be asked for",
      answer: answers.extent,
      async handle({ id }) {
        const { from, to } = (await readerOf(id)).extent;
        return { from: isoTime(from), to: isoTime(to) };
      },
    }),
    "GET /events": route({
      summary: "Events, in order",
      query: eventsQuery,
      answer: answers.eventsPage,
      handle: async ({ c, id, query: { type: types, ...query } }) =>
        relay(c, await readerOf(id), { ask: "events", ...query, types }),
    }),
    "GET /objects": route({
      summary: "A page of a watch's objects",
      query: objectsQuery,
      answer: answers.objectsPage,
      async handle({ c, id, query: { watch, at, cursor: afterKey, ...rest } }) {
        const reader = await readerOf(id);
        const query = { ...rest, afterKey };
        const page = liveAt(reader, at)?.objects(watch, query);
        if (page) return withCursor(page, page.seq);
        return relay(c, reader, { ask: "objects", watch, at, ...query });
      },
    }),
    "GET /series": route({
      summary: "The points of a chart",
      query: seriesQuery,
      answer: answers.seriesPage,
      handle: async ({ c, id, query: { id: series, ...range } }) =>
        relay(c, await readerOf(id), { ask: "series", series, ...range }),
    }),
    "GET /trend": route({
      summary: "The points of a long chart, joined into a few hundred steps",
      query: trendQuery,
      answer: trendSchema,
      handle: async ({ c, id, query: { id: series, ...range } }) =>
        relay(c, await readerOf(id), { ask: "trend", series, ...range }),
    }),
    "GET /changes": route({
      summary: "The changes to some objects in the 15 minutes before a moment, nearest first",
      query: changesQuery,
      answer: answers.listOf("changes", eventSchema),
      handle: async ({ c, id, query }) =>
        relay(c, await readerOf(id), { ask: "changes", ...query }),
    }),
    "GET /notes": route({
      summary: "Notes",
      query: openRange,
      answer: answers.listOf("notes", note),
      handle: async ({ c, id, query }) => relay(c, await readerOf(id), { ask: "notes", ...query }),
    }),
    "GET /export": route({
      summary: "A range as an incident file",
      query: scope === "incident" ? openRange.extend({ title }) : range.safeExtend({ title }),
      answer: "application/gzip",
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        const from = Math.max(query.from, reader.extent.from);
        const headers = download("application/gzip", "incident", from, INCIDENT_EXTENSION);
        return relay(c, reader, { ask: "export", ...query }, headers);
      },
    }),
    ...timelineRoutes(readerOf, scope),
  });
}

/** A moment past the end of the server's own history is the present. */
function liveAt({ live, extent }: Reader, at: number | undefined): Reader["live"] {
  return at === undefined || at >= extent.to ? live : undefined;
}
