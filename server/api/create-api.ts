import { Hono } from "hono";
import { Refusal } from "../util/errors";
import { HttpError } from "./http-error";

export function isApiPath(path: string): boolean {
  return /^\/(api|livez|readyz|metrics)(?=\/|$)/.test(path);
}

/** Mounts routes under `/api/v1`, and answers every error as a problem. */
export function createApi(routes: readonly Hono[], onFailure: (error: Error) => void): Hono {
  const app = new Hono();

  app.use(async (c, next) => {
    await next();
    c.header("cache-control", "no-store");
  });
  app.on("GET", ["/livez", "/readyz"], (c) => c.text("ok"));
  for (const group of routes) app.route("/api/v1", group);

  app.notFound((c) => new HttpError(404, `there is no ${c.req.method} ${c.req.path}`).toResponse());
  app.onError((error) => {
    if (!(error instanceof HttpError || error instanceof Refusal)) onFailure(error);
    return HttpError.from(error).toResponse();
  });
  return app;
}
