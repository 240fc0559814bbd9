import { Hono } from "hono";
import { IncidentError } from "../queries/incidents/incident-error";
import { Unwritable } from "../store/json-file";
import { messageOf } from "../util/message-of";
import { Problem } from "../util/problem";

const INCIDENT_STATUSES = {
  foreign: 400,
  damaged: 400,
  newer: 400,
  oversized: 413,
  "read-only": 403,
  "not-kept": 404,
  unwritable: 503,
};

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

  app.notFound((c) => new Problem(404, `there is no ${c.req.method} ${c.req.path}`).toResponse());
  app.onError((error) => {
    if (error instanceof Problem) return error.toResponse();
    if (error instanceof IncidentError) {
      return new Problem(INCIDENT_STATUSES[error.reason], error.message).toResponse();
    }
    if (error instanceof Unwritable) return new Problem(503, error.message).toResponse();
    onFailure(error);
    return new Problem(500, messageOf(error)).toResponse();
  });
  return app;
}
