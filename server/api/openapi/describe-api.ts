import { z } from "zod";
import { eventSchema } from "@/lib/core/events";
import { snapshotSchema } from "@/lib/core/snapshot-schema";
import { summary as objectSummary } from "@/lib/model/model";
import { description, version } from "@/package.json";
import { COOKIE } from "../access/gate";
import { isPublic } from "../access/needs";
import { problem } from "./answers";
import { operations, type Operation } from "./operations";

const COMPONENTS = "#/components/schemas/";
const named = {
  State: snapshotSchema,
  Event: eventSchema,
  Json: objectSummary.valueType,
  Problem: problem,
};

/** The OpenAPI 3.1 document of the HTTP API. */
export function describeApi(basePath: string) {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(named)) registry.add(schema, { id });
  const schemas: Record<string, unknown> = {};

  /** Read as input, an object allows more fields, and a later release may well add some. */
  function jsonSchema(schema: z.ZodType) {
    const { $defs, properties } = z.toJSONSchema(z.object({ it: schema }), {
      io: "input",
      metadata: registry,
    });
    const relink = <Part>(part: Part) =>
      JSON.parse(JSON.stringify(part ?? {}).replaceAll("#/$defs/", COMPONENTS)) as Part;
    Object.assign(schemas, relink($defs));
    return relink(properties?.it);
  }

  function content(what: z.ZodType | string, type = "application/json") {
    return typeof what === "string" ? { [what]: {} } : { [type]: { schema: jsonSchema(what) } };
  }

  const isRequired = (what: z.ZodType | string) =>
    typeof what === "string" || !what.safeParse(undefined).success;

  function describe(
    method: string,
    path: string,
    { summary, query, body, answer, status }: Operation,
  ) {
    const inQuery = Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, schema]) => ({
      name,
      in: "query",
      required: isRequired(schema),
      schema: jsonSchema(schema),
    }));
    const id = { name: "id", in: "path", required: true, schema: { type: "string" } };
    return {
      summary,
      security: isPublic({ method, path }) ? [] : undefined,
      parameters: [...(path.includes("{id}") ? [id] : []), ...inQuery],
      requestBody: body && { required: isRequired(body), content: content(body) },
      responses: {
        [status ?? (answer ? 200 : 204)]: {
          description: summary,
          content: answer && content(answer),
        },
        default: {
          description: "What is wrong",
          content: content(problem, "application/problem+json"),
        },
      },
    };
  }

  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, group] of Object.entries(operations)) {
    for (const [line, operation] of Object.entries(group)) {
      const [method = "", path = ""] = line.split(" ");
      (paths[path] ??= {})[method.toLowerCase()] = {
        tags: [tag],
        ...describe(method, path, operation),
      };
    }
  }

  return {
    openapi: "3.1.0",
    info: { title: "Watchglass", description, version },
    servers: [{ url: basePath || "/" }],
    security: [{ bearer: [] }, { signIn: [] }, {}],
    paths,
    components: {
      schemas,
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer" },
        signIn: { type: "apiKey", in: "cookie", name: COOKIE },
      },
    },
  };
}
