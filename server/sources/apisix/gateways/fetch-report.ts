import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { z } from "zod";
import { formatDuration } from "@/lib/util/format";
import { errorCode, messageOf } from "@/server/util/errors";
import { parseJson, readUpTo } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";
import { readMetrics, VERSION, type Metrics } from "./read-metrics";

export const TIMEOUT_MS = 3000;
/** Room for some 100,000 nodes. */
const MAX_MIB = 16;

/**
 * All that a Control API is ever asked. Never add `/v1/routes`, `/v1/upstreams`, `/v1/services` or
 * their single forms: before 3.12 a GET of them makes proxied requests fail, and they hold secrets.
 */
type ControlPath = "/v1/healthcheck" | "/v1/server_info";

const serverInfo = z.object({ version: z.string().regex(VERSION) });

/** Asks a Control API for its health checkers. No error quotes what it answered. */
export function fetchReport(base: string, signal: AbortSignal): Promise<unknown> {
  return askControl(base, "/v1/healthcheck", signal);
}

/** It fails where the `server-info` plugin is off, as it is by default in 3.18. */
export async function fetchVersion(base: string, signal: AbortSignal): Promise<string> {
  return serverInfo.parse(await askControl(base, "/v1/server_info", signal)).version;
}

/** What has not arrived whole in time counts for nothing. */
export function fetchMetrics(
  url: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Metrics> {
  return scoped(signal, async (scope) => {
    deadline(scope, timeoutMs, `no full answer within ${formatDuration(timeoutMs)}`);
    const response = await get(url, "it", "text/plain", scope.signal);
    return readMetrics(response.setEncoding("latin1"));
  });
}

/** Without the prometheus plugin, its port is closed or its path is not found. */
export function isPluginOff(error: unknown): boolean {
  return errorCode(error) === "ECONNREFUSED" || messageOf(error).endsWith("HTTP 404");
}

function askControl(base: string, path: ControlPath, signal: AbortSignal): Promise<unknown> {
  return scoped(signal, async (scope) => {
    deadline(scope, TIMEOUT_MS, `no full answer within ${TIMEOUT_MS / 1000} s`);
    // With text/html anywhere in this header, the answer is a page.
    const response = await get(base + path, path, "application/json", scope.signal);
    return parseJson(await readBody(response));
  });
}

async function get(url: string, name: string, accept: string, signal: AbortSignal) {
  // A connection that is kept would stay with one worker, and a gateway's workers may differ.
  const options = { agent: false, headers: { accept }, signal };
  const request = (url.startsWith("https:") ? https : http).get(url, options);
  // Once there is a response, it is the one that reports a failure.
  request.on("error", () => undefined);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  if (response.statusCode === 200) return response;
  throw new Error(`${name} answered HTTP ${response.statusCode ?? 0}`);
}

async function readBody(response: IncomingMessage): Promise<string> {
  const { bytes, whole } = await readUpTo(response, MAX_MIB * 2 ** 20);
  if (!whole) throw new Error(`the answer is larger than ${MAX_MIB} MiB`);
  return bytes.toString();
}
