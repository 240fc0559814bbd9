import type { Hono } from "hono";
import { generateSpecs } from "hono-openapi";
import { description, version } from "@/package.json";
import { COOKIE } from "./access/access-control";
import { isPublic } from "./access/caller";

/** The OpenAPI 3.1 document of every route that is mounted. */
export async function describeApi(api: Hono, basePath: string) {
  const document = await generateSpecs(api, {
    // It would take timeline.csv for one.
    excludeStaticFile: false,
    documentation: {
      info: { title: "Watchglass", description, version },
      servers: [{ url: basePath || "/" }],
      security: [{ bearer: [] }, { signIn: [] }, {}],
      components: {
        securitySchemes: {
          bearer: { type: "http", scheme: "bearer" },
          signIn: { type: "apiKey", in: "cookie", name: COOKIE },
        },
      },
    },
  });
  for (const [path, operations] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      if (isPublic({ method: method.toUpperCase(), path }))
        Object.assign(operation, { security: [] });
    }
  }
  return document;
}
