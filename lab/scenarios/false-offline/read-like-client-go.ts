import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "@/server/util/errors";
import type { Get } from "./setup";

const MOST_RETRIES = 10;
const RETRY_AFTER_RESET_MS = 1000;

/**
 * Whether a read succeeds before the deadline. As in client-go, it is tried again only after a
 * connection that broke, or a 429 or 5xx that has a `Retry-After`.
 */
export async function readLikeClientGo(get: Get, path: string, deadline: AbortSignal) {
  for (let retries = 0; ; retries++) {
    const outcome = await attempt(get, path, deadline);
    if (typeof outcome === "boolean") return outcome;
    if (retries === MOST_RETRIES) return false;
    await sleep(outcome.retryInMs, undefined, { signal: deadline }).catch(() => undefined);
    if (deadline.aborted) return false;
  }
}

async function attempt(get: Get, path: string, deadline: AbortSignal) {
  try {
    const { statusCode = 0, headers } = await get(path, deadline);
    const seconds = Number(headers["retry-after"]);
    const mayRetry = (statusCode === 429 || statusCode >= 500) && Number.isInteger(seconds);
    return mayRetry ? { retryInMs: seconds * 1000 } : statusCode === 200;
  } catch (error) {
    // Node gives this code for an EOF too.
    return errorCode(error) === "ECONNRESET" && { retryInMs: RETRY_AFTER_RESET_MS };
  }
}
