import type { ObservedState, Readiness } from "./cluster";

export interface Thresholds {
  failureThreshold: number;
  successThreshold: number;
}

export interface ReadinessState {
  ready: Readiness;
  /** The last of True and False that Ready has been. A spell of Unknown does not erase it. */
  settled?: "True" | "False";
  /** `since` is epoch ms. */
  pending?: { to: "True" | "False"; since: number; remainingMs: number };
}

export interface Evidence {
  /** What Ready would be if there were no thresholds. */
  implies: Readiness;
  /** Epoch ms. */
  at: number;
  /** How much of the time since the evidence before was observed. Only that counts. */
  observedMs: number;
}

export const noReadiness: ReadinessState = { ready: "Unknown" };

/** A draining API server still serves, and one that refuses our credentials may be well or ill. */
export function impliedBy(observed: ObservedState): Readiness {
  switch (observed) {
    case "ready":
    case "draining":
      return "True";
    case "notReady":
    case "unreachable":
      return "False";
    case "unauthorized":
    case "misconfigured":
      return "Unknown";
  }
}

/**
 * Ready moves between True and False only when the evidence has been unbroken for the threshold.
 * The first evidence and Unknown need no threshold: there is no verdict to protect, or to give.
 */
export function advanceReadiness(
  { ready, settled, pending }: ReadinessState,
  { implies: to, at, observedMs }: Evidence,
  { failureThreshold, successThreshold }: Thresholds,
): ReadinessState {
  if (to === "Unknown") return { ready: to, settled };
  // Comparing with `settled` keeps a restarting API server's brief 403 from voiding the threshold.
  if (settled === undefined || settled === to) return { ready: to, settled: to };

  const threshold = to === "True" ? successThreshold : failureThreshold;
  const remainingMs = pending ? pending.remainingMs - observedMs : threshold;
  if (remainingMs <= 0) return { ready: to, settled: to };
  return { ready, settled, pending: { to, since: pending?.since ?? at, remainingMs } };
}
