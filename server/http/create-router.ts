import type { IncomingMessage, RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { SIGN_IN_PATH } from "@/lib/access";
import type { Gate } from "../access/gate";
import { isApiPath } from "./create-api";
import { locate } from "./locate";
import { Problem } from "./problem";
import { setSecureHeaders } from "./secure-headers";

export interface RouterOptions {
  api: Hono;
  pages: RequestListener;
  gate: Gate;
}

/** Sends each request to the API or to the pages. The socket has taken its own before this. */
export function createRouter({ api, pages, gate }: RouterOptions): RequestListener {
  const { basePath, frameAncestors } = gate.config.server;
  // Next needs the real Request and Response, which the adapter would otherwise replace.
  const serveApi = getRequestListener(api.fetch, { overrideGlobalObjects: false });

  function route(request: IncomingMessage): RequestListener {
    const { path, url } = locate(request.url ?? "", basePath);
    request.url = url;
    try {
      gate.admit(request, { method: request.method ?? "", path });
    } catch (error) {
      const isBrowsing = !isApiPath(path) && request.headers.accept?.includes("text/html");
      if (!(error instanceof Problem && error.status === 401 && isBrowsing)) throw error;
      return signInPage(error, request);
    }
    return isApiPath(path) ? (...both) => void serveApi(...both) : pages;
  }

  /** It stands in for the page at that page's address, so a reload after signing in is enough. */
  function signInPage({ status, headers, message }: Problem, request: IncomingMessage) {
    request.method = "GET";
    request.url = SIGN_IN_PATH;
    request.headers["x-watchglass-refusal"] = JSON.stringify({ mode: gate.mode, detail: message });
    return ((_, response) => {
      response.statusCode = status;
      response.setHeaders(new Headers(headers));
      pages(request, response);
    }) satisfies RequestListener;
  }

  return (request, response) => {
    setSecureHeaders(request, response, frameAncestors);
    try {
      route(request)(request, response);
    } catch (error) {
      Problem.from(error).send(response);
    }
  };
}
