import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { z } from "zod";
import { parseJson, readUpTo } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";
import { HistoryLost, Refused, Throttled } from "../watch/source";
import type { KubeApi, RequestOptions } from "./api";
import type { Call } from "./official-client";

const MAX_ERROR_BYTES = 64 * 1024;
/** A string cannot be much longer than this. */
const MAX_JSON_BYTES = 500 * 2 ** 20;

export interface JsonOptions {
  signal: AbortSignal;
  /** How long the server may go without sending anything. */
  patienceMs: number;
  accept?: string;
}

/** The body as it was before any compression. An error on either side comes out of the result. */
export function bodyOf(response: IncomingMessage): Readable {
  if (response.headers["content-encoding"] !== "gzip") return response;
  return pipeline(response, createGunzip({ chunkSize: 2 ** 16 }), () => undefined);
}

/** Throws the server's own words unless the reply is a success that may be JSON. */
export async function assertOk(response: IncomingMessage): Promise<void> {
  const isPage = /html|xml/.test(response.headers["content-type"] ?? "");
  if ([200, 201].includes(response.statusCode ?? 0) && !isPage) return;
  const { bytes } = await readUpTo(bodyOf(response), MAX_ERROR_BYTES);
  throw responseError(response, bytes.toString());
}

/** Sends a request of the official client, which is loaded only for the first. */
export async function callJson<Reply>(
  api: KubeApi,
  call: Call,
  schema: z.ZodType<Reply>,
  options: JsonOptions,
): Promise<Reply> {
  const { clients, partsOf } = await import("./official-client");
  const { method, path, body } = partsOf(await call(clients));
  const isRead = method === "GET" || path.endsWith("/selfsubjectaccessreviews");
  if (!isRead) throw new Error(`Watchglass only reads, and will not ${method} ${path}`);
  return getJson(api, path, schema, { ...options, review: body });
}

export function getJson<Reply>(
  api: KubeApi,
  path: string,
  schema: z.ZodType<Reply>,
  { signal, patienceMs, accept, review }: JsonOptions & Pick<RequestOptions, "review">,
): Promise<Reply> {
  return scoped(signal, async (scope) => {
    const timer = deadline(scope, patienceMs, `no answer within ${patienceMs / 1000} s`);
    const response = await api.get(path, { signal: scope.signal, accept, review, gzip: true });
    await assertOk(response);
    const { bytes, whole } = await readUpTo(bodyOf(response), MAX_JSON_BYTES, () =>
      timer.refresh(),
    );
    const [route] = path.split("?", 1);
    if (!whole) throw new Error(`the answer to ${route ?? path} is larger than 500 MiB`);

    const reply = schema.safeParse(parseJson(bytes.toString()));
    if (reply.success) return reply.data;
    throw new Error(`the answer to ${route ?? path} is not what a Kubernetes API server sends`);
  });
}

const MAX_WORDS = 500;

const statusSchema = z.object({
  code: z.number().optional(),
  message: z.string().optional(),
  reason: z.string().optional(),
  /** Not part of a Status, but what many proxies send. */
  error: z.string().optional().catch(undefined),
  details: z.object({ retryAfterSeconds: z.number().optional() }).optional(),
});

const REFUSALS = new Map<number, Refused["reason"]>([
  [400, "invalid"],
  [401, "credentials"],
  [403, "permission"],
  [404, "not-found"],
  [405, "invalid"],
  [422, "invalid"],
]);

/** The error for a reply that is not 200, or is not JSON: a Status, plain text or a proxy's page. */
function responseError(response: IncomingMessage, body: string): Error {
  const { code, ...status } = statusSchema.safeParse(parseJson(body)).data ?? {
    message: pageWords(response, body),
  };
  const retryAfterMs = parseRetryAfter(response.headers["retry-after"]);
  return toError(response.statusCode ?? code ?? 0, status, retryAfterMs);
}

/** The error for a watch's `ERROR` event, which arrives inside a 200. */
export function eventError(object: unknown): Error {
  const status = statusSchema.safeParse(object).data ?? {};
  return toError(status.code ?? 500, status);
}

function toError(code: number, status: z.infer<typeof statusSchema>, retryAfterMs?: number): Error {
  const words = (status.message ?? status.reason ?? status.error ?? "").slice(0, MAX_WORDS);
  const message = words ? `HTTP ${code}: ${words}` : `HTTP ${code}`;
  if (code === 410) return new HistoryLost("expired", message);

  const refusal = REFUSALS.get(code);
  if (refusal) return new Refused(refusal, message);

  const pauseMs = retryAfterMs ?? (status.details?.retryAfterSeconds ?? 0) * 1000;
  return pauseMs > 0 ? new Throttled(message, pauseMs) : new Error(message);
}

/** A page's title or a text's first line. The rest may echo our request, credentials and all. */
function pageWords(response: IncomingMessage, body: string): string | undefined {
  if (!body.trimStart().startsWith("<")) {
    const [firstLine] = body.trim().split(/\r?\n/, 1);
    return firstLine === "" ? response.statusMessage : firstLine;
  }
  const title = /<(?:title|h1)[^>]{0,200}>([^<]{1,200})</i.exec(body)?.[1]?.trim();
  return `an HTML page came in place of the API server's answer${title ? ` ("${title}")` : ""}`;
}

function parseRetryAfter(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : undefined;
}
