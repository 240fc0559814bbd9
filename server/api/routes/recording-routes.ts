import { Hono, type Context } from "hono";
import { z } from "zod";
import { eventSchema } from "@/lib/core/events";
import { INCIDENT_EXTENSION, INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { isoTime } from "@/lib/model/model";
import type { EventsPage, ObjectsPage, SeriesPage } from "@/lib/protocol/socket";
import { toSnapshot, type State } from "@/lib/core/state";
import type { Recording } from "@/server/queries/recording";
import { pointsOf } from "@/server/queries/points-of";
import { stateAt } from "@/server/queries/state-at";
import { cutSlice } from "@/server/queries/incidents/cut-slice";
import { writeIncident } from "@/server/queries/incidents/write-incident";
import { timelineRoutes } from "./timeline-routes";
import { ObjectCache } from "@/server/sources/watch/object-cache";
import { HttpError, parseInput } from "../http-error";
import { limit, MAX_LIMIT, moment, openRange, range, seq, words } from "../query";

const MAX_SERIES_MS = 6 * 3_600_000;

const eventTypes = eventSchema.options.map((option) => option.shape.type.value);

export const eventsQuery = z.object({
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

export const stateQuery = z.object({ at: moment.optional() });

export const objectsQuery = stateQuery.extend({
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
});

export const seriesQuery = range
  .safeExtend({ id: z.string("is required: a series such as cluster-latency:prod") })
  .refine(({ from, to }) => to - from <= MAX_SERIES_MS, {
    path: ["to"],
    error: "must be within 6 h of from",
  });

export const titleQuery = z.object({ title: words(INCIDENT_LIMITS.titleLength).optional() });

export type RecordingOf = (c: Context) => Recording | Promise<Recording>;

/** What can be asked of the server's own history and of an incident alike. */
export function recordingRoutes(recordingOf: RecordingOf): Hono {
  const app = new Hono();

  app.get("/state", async (c) => {
    const { at } = parseInput(stateQuery, c.req.query());
    return Response.json(toSnapshot(stateOf(await recordingOf(c), at)));
  });

  app.get("/extent", async (c) => {
    const { from, to } = (await recordingOf(c)).extent;
    return Response.json({ from: isoTime(from), to: isoTime(to) });
  });

  app.get("/events", async (c) => {
    const { type: types, ...query } = parseInput(eventsQuery, c.req.query());
    const { history, extent, outage: recordingStopped } = await recordingOf(c);
    const first = history.read({ limit: 1 })[0]?.seq ?? (history.oldest()?.seq ?? 0) + 1;
    const missed = first > (query.after ?? 0) + 1 && (query.from ?? 0) < extent.from;
    const events = history.read({ ...query, types });
    const page: EventsPage = { events, keptFrom: missed ? first : undefined, recordingStopped };
    return Response.json(page);
  });

  app.get("/objects", async (c) => {
    const { watch, at, cursor: afterKey, ...query } = parseInput(objectsQuery, c.req.query());
    const recording = await recordingOf(c);
    const state = stateOf(recording, at);
    if (!state.watches.has(watch)) throw new HttpError(404, `there is no watch "${watch}"`);
    const cache =
      (at === undefined ? recording.cacheOf?.(watch) : undefined) ??
      recalled(recording, watch, state);
    const { objects, total, more } = cache.page({ ...query, afterKey });
    const last = objects.at(-1);
    const cursor = more && last ? encodeCursor(last.key) : undefined;
    return Response.json({ objects, total, cursor, seq: state.seq } satisfies ObjectsPage);
  });

  app.get("/series", async (c) => {
    const { id, ...interval } = parseInput(seriesQuery, c.req.query());
    const { history } = await recordingOf(c);
    return Response.json({ points: pointsOf(history, id, interval) } satisfies SeriesPage);
  });

  app.get("/notes", async (c) => {
    const wanted = parseInput(openRange, c.req.query());
    return c.json({ notes: (await recordingOf(c)).history.notes(wanted) });
  });

  app.get("/export", async (c) => {
    const recording = await recordingOf(c);
    // An incident is exported whole unless told otherwise. All of history is never meant.
    const wanted = parseInput(recording.title === undefined ? range : openRange, c.req.query());
    const { title = recording.title } = parseInput(titleQuery, c.req.query());
    const { slice, ...kept } = await cutSlice(recording, wanted);
    const head = {
      title: title ?? `Incident of ${kept.from}`,
      ...kept,
      createdAt: isoTime(Date.now()),
    };
    const name = `incident-${kept.from.replace(/[-:]|\.\d+/g, "")}${INCIDENT_EXTENSION}`;
    return c.body(new Uint8Array(await writeIncident(head, slice)), 200, {
      "content-type": "application/gzip",
      "content-disposition": `attachment; filename="${name}"`,
    });
  });

  app.route("/", timelineRoutes(recordingOf));

  return app;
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
