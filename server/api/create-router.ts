import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { REFUSAL_HEADER, SIGN_IN_PATH, type SignInRefusal } from "@/lib/protocol/access";
import type { AccessControl } from "./access/access-control";
import { isRead, type RequestLine } from "./access/caller";
import { isApiPath } from "./create-api";
import { HttpError } from "./http-error";

export interface RouterOptions {
  api: Hono;
  pages: RequestListener;
  access: AccessControl;
}

/** Sends each request to the API or to the pages. The socket has taken its own before this. */
export function createRouter({ api, pages, access }: RouterOptions): RequestListener {
  const { basePath, frameAncestors } = access.config.server;
  // Next needs the real Request and Response, which the adapter would otherwise replace.
  const serveApi = getRequestListener(api.fetch, { overrideGlobalObjects: false });

  function route(request: IncomingMessage): RequestListener {
    const { path, url } = locate(request.url ?? "", basePath);
    request.url = url;
    const line = { method: request.method ?? "", path };
    const { oidc } = access;
    if (line.method === "GET" && oidc?.handles(path)) {
      return (_, response) =>
        void oidc.serve(path, request, response).then((failed) => {
          if (failed) signInPage(request, failed.problem, failed.next)(request, response);
        });
    }
    const problem = refusalOf(request, line);
    if (problem) {
      if (isApiPath(path) || !suitsSignInPage(problem, request)) throw problem;
      return signInPage(request, problem);
    }
    if (isApiPath(path)) return (...both) => void serveApi(...both);
    // Next would take a post for a server action, of which there are none.
    if (!isRead(line)) {
      const detail = "a page can only be read. The API is under /api/v1";
      throw new HttpError(405, detail, { allow: "GET, HEAD" });
    }
    // Next makes this page of its own at build time, so it has no nonce.
    if (path === "/_global-error") request.url = "/_not-found";
    if (path === SIGN_IN_PATH) explain(request, refusalOf(request, { method: "GET", path: "/" }));
    return pages;
  }

  function refusalOf(request: IncomingMessage, line: RequestLine): HttpError | undefined {
    try {
      access.admit(request, line);
      return undefined;
    } catch (error) {
      return HttpError.from(error);
    }
  }

  /** Under a host name that is refused, the page could not load its own styles. */
  function suitsSignInPage({ status }: HttpError, { headers }: IncomingMessage) {
    return headers.accept?.includes("text/html") && (status === 401 || access.mode !== "none");
  }

  /** It stands in for the page at that page's address, so a reload after signing in is enough. */
  function signInPage(
    request: IncomingMessage,
    problem: HttpError,
    failedOnWayTo?: string,
  ): RequestListener {
    explain(request, problem, failedOnWayTo);
    request.method = "GET";
    request.url = request.url?.replace(/^[^?]*/, SIGN_IN_PATH);
    return (_, response) => {
      response.statusCode = problem.status;
      response.setHeaders(new Headers(problem.headers));
      pages(request, response);
    };
  }

  /** Every way to the sign-in page leads through here, so what a client sent is never read. */
  function explain(
    { headers, url = "/" }: IncomingMessage,
    problem: HttpError | undefined,
    failedOnWayTo?: string,
  ): void {
    const refusal: SignInRefusal = {
      mode: access.mode,
      detail: problem?.message,
      next: failedOnWayTo ?? url,
      hasFailed: failedOnWayTo !== undefined,
    };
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

/**
 * A request's address below the base path. Access is judged by `path`, which is decoded as the
 * routers decode it. They are handed `url`, so that no spelling of a path is two things to them.
 */
function locate(target: string, basePath: string): { path: string; url: string } {
  const { pathname, search } = URL.parse(`http://host${target}`) ?? {};
  if (!target.startsWith("/") || pathname === undefined) {
    throw new HttpError(400, "the request's target must be a path");
  }
  if (pathname !== basePath && !pathname.startsWith(`${basePath}/`)) {
    const detail = `Watchglass is served under ${basePath}, and a proxy must not strip that`;
    throw pathname === "/"
      ? new HttpError(307, detail, { location: `${basePath}${search ?? ""}` })
      : new HttpError(404, detail);
  }
  // Next would redirect from a final or a doubled slash, to a path without our prefix.
  const below = `/${pathname.slice(basePath.length).split("/").filter(Boolean).join("/")}`;
  try {
    return { path: decodeURI(below), url: below + (search ?? "") };
  } catch {
    throw new HttpError(400, "the path has a broken %-escape");
  }
}

/** Only our own scripts run, they talk only to us, and only the listed origins may frame us. */
function setSecureHeaders(
  request: IncomingMessage,
  response: ServerResponse,
  frameAncestors: readonly string[],
): void {
  const nonce = `'nonce-${randomBytes(16).toString("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${nonce} 'strict-dynamic'`,
    `style-src 'self' ${nonce}`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    `frame-ancestors ${frameAncestors.join(" ") || "'none'"}`,
  ].join("; ");
  // Next takes the nonce for its scripts from the request.
  request.headers["content-security-policy"] = policy;
  response.setHeader("content-security-policy", policy);
  response.setHeader("x-content-type-options", "nosniff");
  // A card's address holds its token. `no-referrer` would blank the Origin of our own writes too.
  response.setHeader("referrer-policy", "strict-origin");
}
