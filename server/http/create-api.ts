import { Hono } from "hono";
import { z } from "zod";
import { eventSchema } from "@/lib/events";
import type { EventsPage, ObjectsPage } from "@/lib/protocol";
import { toSnapshot } from "@/lib/state";
import type { Logger } from "../log";
import { messageOf } from "../message-of";
import type { Recorder } from "../recorder/recorder";
import type { ObjectCache } from "../watch/object-cache";
import { parseInput, Problem } from "./problem";

const MAX_LIMIT = 1000;

function wholeNumber(least: number, most: number, rule: string) {
  const inRange = (value: number) => value >= least && value <= most;
  return z.string().regex(/^\d+$/, rule).transform(Number).refine(inRange, rule);
}

const seq = wholeNumber(0, Number.MAX_SAFE_INTEGER, "must be an event's seq: a whole number");
const limit = wholeNumber(1, MAX_LIMIT, `must be a whole number from 1 to ${MAX_LIMIT}`);
const eventTypes = eventSchema.options.map((option) => option.shape.type.value);

const eventsQuery = z.object({
  after: seq.optional(),
  before: seq.optional(),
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

const objectsQuery = z.object({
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

export interface ApiOptions {
  recorder: Recorder;
  cacheOf: (watch: string) => ObjectCache | undefined;
  log: Logger;
}

export function isApiPath(url: string): boolean {
  return /^\/(api|livez|readyz)(?=[/?]|$)/.test(url);
}

export function createApi({ recorder, cacheOf, log }: ApiOptions): Hono {
  const app = new Hono();

  app.use(async (c, next) => {
    await next();
    c.header("cache-control", "no-store");
    c.header("x-content-type-options", "nosniff");
  });

  app.on("GET", ["/livez", "/readyz"], (c) => c.text("ok"));

  app.get("/api/v1/state", (c) => {
    if (c.req.query("at") !== undefined) {
      throw new Problem(501, "at is not built yet: only the present state can be asked for");
    }
    return c.json(toSnapshot(recorder.current()));
  });

  app.get("/api/v1/events", (c) => {
    const { type: types, ...query } = parseInput(eventsQuery, c.req.query());
    const page: EventsPage = { events: recorder.read({ ...query, types }) };
    return Response.json(page);
  });

  app.get("/api/v1/objects", (c) => {
    const { watch, cursor: afterKey, ...query } = parseInput(objectsQuery, c.req.query());
    const cache = cacheOf(watch);
    if (!cache) throw new Problem(404, `there is no watch "${watch}"`);
    const { objects, total, more } = cache.page({ ...query, afterKey });
    const last = objects.at(-1);
    const cursor = more && last ? encodeCursor(last.key) : undefined;
    const page: ObjectsPage = { objects, total, cursor, seq: recorder.folded().seq };
    return Response.json(page);
  });

  app.notFound((c) => new Problem(404, `there is no ${c.req.method} ${c.req.path}`).toResponse());
  app.onError((error) => {
    if (error instanceof Problem) return error.toResponse();
    log.error({ err: error }, "a request failed");
    return new Problem(500, messageOf(error)).toResponse();
  });
  return app;
}

function encodeCursor(key: string): string {
  return Buffer.from(key).toString("base64url");
}

function decodeCursor(cursor: string): string {
  return Buffer.from(cursor, "base64url").toString();
}
