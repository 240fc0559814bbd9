import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { isApiPath } from "./create-api";
import { Problem } from "./problem";

export interface RouterOptions {
  api: Hono;
  pages: RequestListener;
  /** Why a request is refused, if it is. */
  refusal: (request: Parameters<RequestListener>[0]) => string | undefined;
}

/** Sends each request to the API or to the pages. The socket has taken its own before this. */
export function createRouter({ api, pages, refusal }: RouterOptions): RequestListener {
  // Next needs the real Request and Response, which the adapter would otherwise replace.
  const listener = (answer: Hono["fetch"]) =>
    getRequestListener(answer, { overrideGlobalObjects: false });
  const serveApi = listener(api.fetch);

  return (request, response) => {
    const reason = refusal(request);
    if (reason) void listener(() => new Problem(403, reason).toResponse())(request, response);
    else if (isApiPath(request.url ?? "")) void serveApi(request, response);
    else pages(request, response);
  };
}
