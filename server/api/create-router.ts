import type { IncomingMessage, RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { SIGN_IN_PATH } from "@/lib/protocol/access";
import { REFUSAL_HEADER, type Refusal } from "@/lib/protocol/refusal";
import type { Gate } from "./access/gate";
import { isRead, type Asked } from "./access/needs";
import { isApiPath } from "./create-api";
import { locate } from "./locate";
import { HttpError } from "./http-error";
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
    const asked = { method: request.method ?? "", path };
    const problem = refusalOf(request, asked);
    if (problem) {
      if (isApiPath(path) || !suitsSignInPage(problem, request)) throw problem;
      return signInPage(request, problem);
    }
    if (isApiPath(path)) return (...both) => void serveApi(...both);
    // Next would take a post for a server action, of which there are none.
    if (!isRead(asked)) {
      const detail = "a page can only be read. The API is under /api/v1";
      throw new HttpError(405, detail, { allow: "GET, HEAD" });
    }
    // Next makes this page of its own at build time, so it has no nonce.
    if (path === "/_global-error") request.url = "/_not-found";
    if (path === SIGN_IN_PATH) explain(request, refusalOf(request, { method: "GET", path: "/" }));
    return pages;
  }

  function refusalOf(request: IncomingMessage, asked: Asked): HttpError | undefined {
    try {
      gate.admit(request, asked);
      return undefined;
    } catch (error) {
      return HttpError.from(error);
    }
  }

  /** Under a host name that is refused, the page could not load its own styles. */
  function suitsSignInPage({ status }: HttpError, { headers }: IncomingMessage) {
    return headers.accept?.includes("text/html") && (status === 401 || gate.mode !== "none");
  }

  /** It stands in for the page at that page's address, so a reload after signing in is enough. */
  function signInPage(request: IncomingMessage, problem: HttpError): RequestListener {
    request.method = "GET";
    request.url = request.url?.replace(/^[^?]*/, SIGN_IN_PATH);
    explain(request, problem);
    return (_, response) => {
      response.statusCode = problem.status;
      response.setHeaders(new Headers(problem.headers));
      pages(request, response);
    };
  }

  /** Every way to the sign-in page leads through here, so what a client sent is never read. */
  function explain({ headers }: IncomingMessage, problem: HttpError | undefined): void {
    const refusal: Refusal = { mode: gate.mode, detail: problem?.message };
    // A user's name may be in any script, and a header may not.
    headers[REFUSAL_HEADER] = JSON.stringify(refusal).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }

  return (request, response) => {
    setSecureHeaders(request, response, frameAncestors);
    try {
      route(request)(request, response);
    } catch (error) {
      HttpError.from(error).send(response);
    }
  };
}
