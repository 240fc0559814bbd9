import { Hono } from "hono";
import { describeApi } from "./describe-api";

export function openapiRoute(basePath: string): Hono {
  let text: string | undefined;
  const app = new Hono();
  app.get("/openapi.json", (c) =>
    c.body((text ??= JSON.stringify(describeApi(basePath))), 200, {
      "content-type": "application/json",
    }),
  );
  return app;
}
