import { createServer, type RequestListener } from "node:http";
import type { Hono } from "hono";
import { accessRoutes } from "./access/access-routes";
import type { Gate } from "./access/gate";
import { LIMITS } from "./access/limits";
import type { Logger } from "../util/log";
import type { Recorder } from "../recorder/recorder";
import { attachStream, type FollowLab } from "./socket/attach-stream";
import { createApi } from "./create-api";
import { createRouter } from "./create-router";
import { listen } from "./listen";

export interface HttpOptions {
  gate: Gate;
  /** Under `/api/v1`. */
  routes: Hono[];
  metrics?: Hono;
  pages: RequestListener;
  recorder: Recorder;
  followLab?: FollowLab;
  log: Logger;
  signal: AbortSignal;
}

/** Serves the pages, the API and the socket on one port. `url` has the base path. */
export async function serveHttp({ routes, metrics, pages, ...options }: HttpOptions) {
  const { gate, recorder, log, signal } = options;
  const { server } = gate.config;
  const api = createApi([accessRoutes(gate, log), ...routes], (error) => {
    log.error({ err: error }, "a request failed");
    recorder.archive.noteReadFailure(error);
  });
  if (metrics) api.route("/", metrics);

  const http = createServer(createRouter({ api, pages: loggingFailures(pages, log), gate }));
  http.maxConnections = LIMITS.connections;
  const { url, stopped } = await listen(http, server, signal);
  attachStream(http, options);
  return { url: url + server.basePath, stopped };
}

/** The browser renders such a page again, and often succeeds, so nobody else would notice. */
function loggingFailures(pages: RequestListener, log: Logger): RequestListener {
  return (request, response) => {
    response.once("finish", () => {
      if (response.statusCode >= 500) log.error("a page failed: the cause is on standard error");
    });
    pages(request, response);
  };
}
