import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { errorCode, failureReason } from "../util/errors";
import { deadline, scoped } from "../util/signals";

const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

export interface Letter {
  url: string;
  headers?: Record<string, string>;
  /** Posted as JSON. Without one, the request is a GET. */
  body?: unknown;
}

/** It quotes neither the address nor the answer, which may echo the request and its secrets. */
export interface Failure {
  error: string;
  status?: number;
  retryAfterMs?: number;
}

export type Send = (letter: Letter, signal: AbortSignal) => Promise<Failure | undefined>;

/** Makes one request, and says why it failed if it did. No redirect is followed. */
export const send: Send = ({ url, headers, body }, signal) =>
  scoped(signal, async (scope) => {
    deadline(scope, TIMEOUT_MS, "timed out");
    const request = (url.startsWith("https:") ? https : http).request(url, {
      method: body === undefined ? "GET" : "POST",
      agent: false,
      headers: {
        "user-agent": "watchglass",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
      signal: scope.signal,
    });
    request.on("error", () => undefined).end(JSON.stringify(body));
    const [response] = (await once(request, "response")) as [IncomingMessage];
    response.destroy();
    return judge(response);
  }).catch((error: unknown) => ({ error: explain(error) }));

function judge({ statusCode: status = 0, headers }: IncomingMessage): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const note = status >= 300 && status < 400 ? ", a redirect, which is not followed" : "";
  const asked = headers["retry-after"] ?? "";
  const askedMs = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  const retryAfterMs = askedMs > 0 ? Math.min(askedMs, LONGEST_RETRY_AFTER_MS) : undefined;
  return { error: `it answered HTTP ${status}${note}`, status, retryAfterMs };
}

function explain(error: unknown): string {
  const code = errorCode(error);
  if (code === "EPROTO") return "the TLS handshake failed: it may speak plain http://";
  if (code !== undefined) return failureReason(error);
  const isLate = error instanceof Error && error.message === "timed out";
  return isLate ? `no answer within ${TIMEOUT_MS / 1000} s` : "the request could not be made";
}
