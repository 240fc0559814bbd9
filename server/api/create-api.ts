import { Hono } from "hono";
import { z } from "zod";
import { Refusal } from "../util/errors";
import { HttpError } from "./http-error";
import { RecentWrites } from "./idempotency";
import { describeApi } from "./openapi";
import { describe, route, routes } from "./route";

export function isApiPath(path: string): boolean {
  return /^\/(api|livez|readyz|metrics)(?=\/|$)/.test(path);
}

interface ApiOptions {
  basePath?: string;
  /** Answers `GET /metrics`. */
  metrics?: Hono;
  recentWrites?: RecentWrites;
}

/** Mounts routes under `/api/v1`, and answers every error as a problem. */
export function createApi(
  groups: readonly Hono[],
  onFailure: (error: Error) => void,
  { basePath = "", metrics, recentWrites = new RecentWrites() }: ApiOptions = {},
): Hono {
  const app = new Hono();
  let document: ReturnType<typeof describeApi> | undefined;
  const up = (summary: string) =>
    route({ summary, answer: "text/plain", handle: ({ c }) => c.text("ok") });

  app.use(async (c, next) => {
    c.set("recentWrites", recentWrites);
    await next();
    c.header("cache-control", "no-store");
  });
  for (const group of groups) app.route("/api/v1", group);
  app.route(
    "/",
    routes("Operations", {
      "GET /livez": up("200 once serving"),
      "GET /readyz": up("200 once serving, whatever the state of the sources"),
      "GET /api/v1/openapi.json": route({
        summary: "This document",
        answer: z.object({ openapi: z.string() }),
        handle: () => (document ??= describeApi(app, basePath)),
      }),
    }),
  );
  if (metrics) {
    const scrape = { summary: "Prometheus metrics", answer: "text/plain" };
    app.get("/metrics", describe("Operations", scrape)).route("/", metrics);
  }

  app.notFound((c) => new HttpError(404, `there is no ${c.req.method} ${c.req.path}`).toResponse());
  app.onError((error) => {
    if (!(error instanceof HttpError || error instanceof Refusal)) onFailure(error);
    return HttpError.from(error).toResponse();
  });
  return app;
}
