import type { Hono } from "hono";
import { generateSpecs } from "hono-openapi";
import { description, version } from "@/package.json";
import { isPublic } from "./access/caller";
import { SESSION_COOKIE } from "./access/cookies";
import { KEY_FORM, KEY_HEADER, takesKey } from "./idempotency";

const keyParameter = {
  name: KEY_HEADER,
  in: "header",
  description: "The same write under the same key is done once, and gets the same answer",
  schema: { type: "string", pattern: KEY_FORM.source },
};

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
          signIn: {
            type: "apiKey",
            in: "cookie",
            name: SESSION_COOKIE,
            description: "A browser is given this name with a suffix, and either is taken",
          },
        },
      },
    },
  });
  for (const [path, operations] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      const line = { method: method.toUpperCase(), path };
      if (isPublic(line)) Object.assign(operation, { security: [] });
      if (takesKey(line)) {
        const { parameters = [] } = operation as { parameters?: object[] };
        Object.assign(operation, { parameters: [...parameters, keyParameter] });
      }
    }
  }
  return document;
}
