import { createServer, type RequestListener } from "node:http";
import type { Hono } from "hono";
import { accessRoutes } from "./access/access-routes";
import type { Gate } from "./access/gate";
import { LIMITS } from "./access/limits";
import type { Logger } from "../util/log";
import type { Recorder } from "../recorder/recorder";
import { attachStream } from "./socket/attach-stream";
import { createApi } from "./create-api";
import { createRouter } from "./create-router";
import { listen } from "./listen";
import type { LabControls } from "./routes/lab-routes";

export interface HttpOptions {
  gate: Gate;
  /** Under `/api/v1`. */
  routes: Hono[];
  metrics?: Hono;
  pages: RequestListener;
  recorder: Recorder;
  lab?: LabControls;
  log: Logger;
  signal: AbortSignal;
}

/** Serves the pages, the API and the socket on one port. `url` has the base path. */
export async function serveHttp({ routes, metrics, pages, ...options }: HttpOptions) {
  const { gate, recorder, log, signal } = options;
  const { server } = gate.config;
  function onFailure(error: Error): void {
    log.error({ err: error }, "a request failed");
    recorder.journal.noteReadFailure(error);
  }
  const { basePath } = server;
  const api = createApi([...routes, accessRoutes(gate, log)], onFailure, { basePath, metrics });

  const http = createServer(createRouter({ api, pages: loggingFailures(pages, log), gate }));
  http.maxConnections = LIMITS.connections;
  const { url, stopped } = await listen(http, server, signal);
  attachStream(http, options);
  return { url: url + basePath, stopped };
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
