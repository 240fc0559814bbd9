import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { Hono } from "hono";
import type { Config } from "../config/config";
import type { Logger } from "../log";
import type { Recorder } from "../recorder/recorder";
import { attachStream, type FollowLab } from "../stream/attach-stream";
import { createApi } from "./create-api";
import { createRouter } from "./create-router";
import { hostRefusal, originRefusal } from "./guard";
import { listen } from "./listen";

export interface HttpOptions extends Pick<Config, "server" | "auth"> {
  routes: Hono[];
  pages: RequestListener;
  recorder: Recorder;
  followLab?: FollowLab;
  log: Logger;
  signal: AbortSignal;
}

/** Serves the pages, the API and the socket on one port. */
export async function serveHttp({
  server,
  auth,
  routes,
  pages,
  recorder,
  followLab,
  log,
  signal,
}: HttpOptions) {
  const api = createApi(routes, (error) => {
    log.error({ err: error }, "a request failed");
    recorder.archive.noteReadFailure(error);
  });
  const byHost = ({ headers }: IncomingMessage) => (auth ? undefined : hostRefusal(headers));
  const byBoth = (request: IncomingMessage) => byHost(request) ?? originRefusal(request.headers);
  const refusal = (request: IncomingMessage) =>
    request.method === "GET" || request.method === "HEAD" ? byHost(request) : byBoth(request);

  const http = createServer(createRouter({ api, pages, refusal }));
  const listening = await listen(http, server, signal);
  attachStream(http, { recorder, followLab, refusal: byBoth, log, signal });
  return listening;
}
