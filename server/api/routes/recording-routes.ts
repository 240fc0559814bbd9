import type { Hono } from "hono";
import { z } from "zod";
import * as answers from "@/lib/protocol/answers";
import { eventSchema } from "@/lib/core/events";
import { healthOf } from "@/lib/core/health";
import { MOST_OBJECTS } from "@/lib/core/problems";
import { snapshotSchema, toSnapshot, type State } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { note } from "@/lib/model/note";
import { INCIDENT_EXTENSION, INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { trendSchema } from "@/lib/protocol/series";
import { cutSlice } from "@/server/queries/incidents/cut-slice";
import { writeIncident } from "@/server/queries/incidents/incident-file";
import { changesTo, pointsOf, stateAt, trendOf, type Recording } from "@/server/queries/recording";
import { ObjectCache } from "@/server/sources/watch/object-cache";
import { parseJson } from "@/server/util/parse";
import { runGently } from "@/server/util/steps";
import { HttpError } from "../http-error";
import { limit, MAX_LIMIT, moment, openRange, range, seq, words } from "../query";
import { route, routes } from "../route";
import { timelineRoutes, unlessGivenUp } from "./timeline-routes";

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
const CHANGES_BEFORE = { ms: 15 * 60_000, most: 10 };

const title = words(INCIDENT_LIMITS.titleLength).optional();

/** `id` is the incident's, where the path has one. */
export type RecordingOf = (id: string) => Recording | Promise<Recording>;

/** An incident is taken whole where a range is left out. All of history is never meant. */
export type Scope = "history" | "incident";

/** What can be asked of the server's own history and of an incident alike. */
export function recordingRoutes(recordingOf: RecordingOf, scope: Scope = "history"): Hono {
  return routes(scope === "incident" ? "Incidents" : "State and history", {
    "GET /state": route({
      summary: "The state, now or at a moment",
      query: stateQuery,
      answer: snapshotSchema,
      handle: async ({ id, query }) => toSnapshot(stateOf(await recordingOf(id), query.at)),
    }),
    "GET /health": route({
      summary: "The verdict, its problems and what is not checked, now or at a moment",
      query: stateQuery,
      answer: answers.health,
      handle: async ({ id, query }) => healthOf(stateOf(await recordingOf(id), query.at)),
    }),
    "GET /extent": route({
      summary: "The moments that can be asked for",
      answer: answers.extent,
      async handle({ id }) {
        const { from, to } = (await recordingOf(id)).extent;
        return { from: isoTime(from), to: isoTime(to) };
      },
    }),
    "GET /events": route({
      summary: "Events, in order",
      query: eventsQuery,
      answer: answers.eventsPage,
      async handle({ id, query: { type: types, ...query } }) {
        const { history, extent, outage: recordingStopped } = await recordingOf(id);
        // An incident also holds its lead-up, which is no part of its range.
        const from = scope === "incident" ? extent.from : undefined;
        const first = history.read({ from, limit: 1 })[0]?.seq ?? (history.oldest()?.seq ?? 0) + 1;
        const missed = first > (query.after ?? 0) + 1 && (query.from ?? 0) < extent.from;
        const events = history.read({
          ...query,
          types,
          from: from === undefined ? query.from : Math.max(from, query.from ?? 0),
        });
        return { events, keptFrom: missed ? first : undefined, recordingStopped };
      },
    }),
    "GET /objects": route({
      summary: "A page of a watch's objects",
      query: objectsQuery,
      answer: answers.objectsPage,
      async handle({ id, query: { watch, at, cursor: afterKey, ...query } }) {
        const recording = await recordingOf(id);
        const state = stateOf(recording, at);
        if (!state.watches.has(watch)) throw new HttpError(404, `there is no watch "${watch}"`);
        const cache =
          (at === undefined ? recording.cacheOf?.(watch) : undefined) ??
          recalled(recording, watch, state);
        const { objects, total, more } = cache.page({ ...query, afterKey });
        const last = objects.at(-1);
        const cursor = more && last ? encodeCursor(last.key) : undefined;
        return { objects, total, cursor, seq: state.seq };
      },
    }),
    "GET /series": route({
      summary: "The points of a chart",
      query: seriesQuery,
      answer: answers.seriesPage,
      async handle({ id, query: { id: series, ...interval } }) {
        return { points: pointsOf((await recordingOf(id)).history, series, interval) };
      },
    }),
    "GET /trend": route({
      summary: "The points of a long chart, joined into a few hundred steps",
      query: trendQuery,
      answer: trendSchema,
      async handle({ c, id, query: { id: series, ...interval } }) {
        const { signal } = c.req.raw;
        return unlessGivenUp(
          runGently(trendOf(await recordingOf(id), series, interval), signal),
          signal,
        );
      },
    }),
    "GET /changes": route({
      summary: "The changes to some objects in the 15 minutes before a moment, nearest first",
      query: changesQuery,
      answer: answers.listOf("changes", eventSchema),
      async handle({ id, query: { objects, before: to } }) {
        const { history } = await recordingOf(id);
        return {
          changes: changesTo(history, objects, { from: to - CHANGES_BEFORE.ms, to }).slice(
            0,
            CHANGES_BEFORE.most,
          ),
        };
      },
    }),
    "GET /notes": route({
      summary: "Notes",
      query: openRange,
      answer: answers.listOf("notes", note),
      handle: async ({ id, query }) => ({ notes: (await recordingOf(id)).history.notes(query) }),
    }),
    "GET /export": route({
      summary: "A range as an incident file",
      query: scope === "incident" ? openRange.extend({ title }) : range.safeExtend({ title }),
      answer: "application/gzip",
      async handle({ c, id, query: { title, ...wanted } }) {
        const recording = await recordingOf(id);
        const { slice, ...kept } = await cutSlice(recording, wanted);
        const head = {
          title: title ?? recording.title ?? `Incident of ${kept.from}`,
          ...kept,
          createdAt: isoTime(Date.now()),
        };
        const name = `incident-${kept.from.replace(/[-:]|\.\d+/g, "")}${INCIDENT_EXTENSION}`;
        return c.body(new Uint8Array(await writeIncident(head, slice)), 200, {
          "content-type": "application/gzip",
          "content-disposition": `attachment; filename="${name}"`,
        });
      },
    }),
    ...timelineRoutes(recordingOf, scope),
  });
}

/** A moment past the end gives the end, and says so in `at`. */
function stateOf(recording: Recording, at: number | undefined): State {
  const { from, to } = recording.extent;
  if (at === undefined || at >= to) return recording.latest();
  const state = at >= from ? stateAt(recording.history, at) : undefined;
  if (state) return state;
  if (recording.outage !== undefined && !recording.history.oldest()) {
    throw new HttpError(503, `the history cannot be read: ${recording.outage}`);
  }
  throw new HttpError(
    404,
    `nothing is kept from ${isoTime(at)}: the oldest moment is ${isoTime(from)}`,
  );
}

function recalled({ history }: Recording, watch: string, { seq }: State): ObjectCache {
  const objects = history.objects(watch, seq);
  if (!objects) {
    throw new HttpError(404, `the recording stopped before the objects of "${watch}" were written`);
  }
  const cache = new ObjectCache();
  cache.replace(objects);
  return cache;
}

function encodeCursor(key: string): string {
  return Buffer.from(key).toString("base64url");
}

function decodeCursor(cursor: string): string {
  return Buffer.from(cursor, "base64url").toString();
}
