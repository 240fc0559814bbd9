import type { ClusterSpec } from "@/lib/kinds/cluster/cluster";
import { advanceReadiness, noReadiness } from "@/lib/kinds/cluster/readiness";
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
