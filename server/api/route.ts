import { Hono, type Context } from "hono";
import { describeRoute, resolver } from "hono-openapi";
import { z } from "zod";
import { eventSchema } from "@/lib/core/events";
import { snapshotSchema } from "@/lib/core/state";
import { summary as objectSummary } from "@/lib/model/fields";
import { parseJson, readUpTo } from "../util/parse";
import { HttpError, parseInput } from "./http-error";
import { takesKey } from "./idempotency";

/** All that there is to say of a route. It is both served and described from this. */
interface Route<Query = unknown, Body = unknown, Answer = unknown> {
  summary: string;
  query?: z.ZodType<Query>;
  /** JSON, which is parsed for the handler. */
  body?: z.ZodType<Body>;
  /** In place of `body`, a file, which the handler gets as `bytes`. */
  file?: { type: string; maxBytes: number; tooLarge: string };
  /** The schema of what the handler returns, or the media type of its own `Response`. */
  answer?: z.ZodType<Answer> | string;
  /** Unless given, 200 with an answer and 204 without. */
  status?: 201 | 202;
  handle(request: {
    c: Context;
    /** The `:id` of the path. */
    id: string;
    query: Query;
    body: Body;
    bytes: Buffer;
  }): NoInfer<Answer | Response | Promise<Answer | Response>>;
}

/** Gives the handler the types of the route's own schemas. */
export function route<Query, Body, Answer = void>(definition: Route<Query, Body, Answer>): Route {
  return definition;
}

/** Routes by method and path, as in `GET /state`. The OpenAPI document lists them under `tag`. */
export function routes(tag: string, table: Record<string, Route>): Hono {
  const app = new Hono();
  for (const [line, definition] of Object.entries(table)) {
    const [method = "", path = ""] = line.split(" ");
    app.on(method, path, describe(tag, definition), (c) => respond(c, definition));
  }
  return app;
}

async function respond(c: Context, definition: Route): Promise<Response> {
  const { query, body, file, answer, status } = definition;
  const limit = file ?? (body && JSON_LIMIT);
  const bytes = limit ? await readBody(c, limit.maxBytes, limit.tooLarge) : Buffer.alloc(0);
  async function handle(): Promise<Response> {
    const result = await definition.handle({
      c,
      id: c.req.param("id") ?? "",
      query: query && parseInput(query, c.req.query()),
      body: body && parseBody(bytes, body),
      bytes,
    });
    if (result instanceof Response) return result;
    return answer ? c.json(result, status) : c.body(null, 204);
  }
  return takesKey(c.req) ? c.var.recentWrites.once(c, bytes, handle) : handle();
}

const problem = z.object({ title: z.string(), status: z.int().min(0), detail: z.string() });

/** These are written out once in the document, and referred to by name. */
const named = z
  .registry<{ id: string }>()
  .add(snapshotSchema, { id: "State" })
  .add(eventSchema, { id: "Event" })
  .add(objectSummary.valueType, { id: "Json" })
  .add(problem, { id: "Problem" });

/** Middleware that only puts its route in the OpenAPI document. */
export function describe(
  tag: string,
  { summary, query, file, body: json, answer, status }: Omit<Route, "handle">,
) {
  const body = json ?? file?.type;
  const { properties = {}, required = [] } = query ? z.toJSONSchema(query, { io: "input" }) : {};
  return describeRoute({
    tags: [tag],
    summary,
    parameters: Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema: schema as object,
    })),
    requestBody: body ? { required: !isOptional(body), content: content(body) } : undefined,
    responses: {
      [status ?? (answer ? 200 : 204)]: {
        description: summary,
        content: answer ? content(answer) : undefined,
      },
      default: {
        description: "What is wrong",
        content: content(problem, "application/problem+json"),
      },
    },
  });
}

function content(what: z.ZodType | string, type = "application/json") {
  if (typeof what === "string") return { [what]: {} };
  // Read as input, an object allows more fields, and a later release may well add some.
  return { [type]: { schema: resolver(what, { options: { io: "input", metadata: named } }) } };
}

/** A body may be left out where its schema has a default for all of it. */
function isOptional(body: z.ZodType | string): boolean {
  return typeof body === "object" && body.safeParse(undefined).success;
}

const JSON_LIMIT = { maxBytes: 64 * 1024, tooLarge: "the body may be at most 64 KiB" };

/** Stops reading as soon as the body is known to be too large. */
async function readBody(c: Context, maxBytes: number, tooLarge: string): Promise<Buffer> {
  if (Number(c.req.header("content-length")) > maxBytes) throw new HttpError(413, tooLarge);
  const { bytes, whole } = await readUpTo(c.req.raw.body ?? [], maxBytes);
  if (!whole) throw new HttpError(413, tooLarge);
  return bytes;
}

function parseBody(body: Buffer, schema: z.ZodType): unknown {
  if (body.length === 0 && isOptional(schema)) return schema.parse(undefined);
  const input = parseJson(body.toString());
  if (input === undefined) throw new HttpError(400, "the body must be JSON");
  return parseInput(schema, input);
}
