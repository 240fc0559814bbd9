import { setTimeout as sleep } from "node:timers/promises";
import type { ClusterSpec } from "@/lib/kinds/cluster/cluster";
import { advanceReadiness, noReadiness } from "@/lib/kinds/cluster/readiness";
import { errorCode } from "@/server/util/errors";
import { pause } from "@/server/util/signals";
import type { Verdict } from "./scorecard";
import type { Get } from "./setup";

/** The default of Watchglass's own probe, which the demo keeps. */
const TIMEOUT_MS = 5000;

/**
 * A model of Karmada's old check: any status of `/readyz` but 200 is a failure. Its thresholds are
 * Watchglass's own code and settings, so that the two differ only in how they ask and what they read.
 */
export async function checkStatus(
  get: Get,
  { intervalMs, failureThresholdMs, successThresholdMs }: ClusterSpec,
  report: (verdict: Verdict) => void,
  signal: AbortSignal,
): Promise<void> {
  const thresholds = { failureThreshold: failureThresholdMs, successThreshold: successThresholdMs };
  let state = noReadiness;
  let lastResult: number | undefined;
  for (;;) {
    const nextAt = performance.now() + intervalMs;
    const answer = await get("/readyz", AbortSignal.timeout(TIMEOUT_MS)).catch(() => undefined);
    if (signal.aborted) return;
    const now = performance.now();
    const implies = answer?.statusCode === 200 ? "True" : "False";
    const observedMs = now - (lastResult ?? now);
    lastResult = now;
    state = advanceReadiness(state, { implies, at: Date.now(), observedMs }, thresholds);
    const reason = answer ? `/readyz answered ${answer.statusCode}` : "/readyz did not answer";
    report({ ready: state.ready, reason, failedChecks: [] });
    await pause(Math.max(0, nextAt - performance.now()), signal);
  }
}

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
