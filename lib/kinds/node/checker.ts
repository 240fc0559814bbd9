import { noCounts, type CheckSpec, type Counters, type NodeStatus } from "./node";

/** What APISIX's checker knows of a node. */
export interface Health {
  status: Exclude<NodeStatus, "unknown" | "unchecked">;
  counters: Counters;
}

/** The counter that a result feeds. An HTTP status in neither list feeds none. */
export type Outcome = keyof Counters | "ignored";

export const initialHealth: Health = { status: "healthy", counters: noCounts };

export function outcomeOfStatus(status: number, check: CheckSpec): Outcome {
  if (check.healthyStatuses.includes(status)) return "success";
  return check.unhealthyStatuses.includes(status) ? "http" : "ignored";
}

/** Applies one result. Returns the same object when the result changes nothing. */
export function advance(health: Health, outcome: Outcome, thresholds: Counters): Health {
  if (outcome === "ignored") return health;
  const toward = outcome === "success" ? "healthy" : "unhealthy";
  if (health.status === toward) return health;

  // A success clears every failure, but a failure leaves the other kinds of failure standing.
  const kept = outcome === "success" ? noCounts : { ...health.counters, success: 0 };
  const counters = { ...kept, [outcome]: health.counters[outcome] + 1 };
  const reached = counters[outcome] >= thresholds[outcome];
  return { status: reached ? toward : shaken(health.status), counters };
}

export function getsTraffic(status: Health["status"]): boolean {
  return status === "healthy" || status === "mostly_healthy";
}

export function intervalMs({ status }: Health, check: CheckSpec): number {
  return getsTraffic(status) ? check.healthyIntervalMs : check.unhealthyIntervalMs;
}

function shaken(status: Health["status"]): Health["status"] {
  return getsTraffic(status) ? "mostly_healthy" : "mostly_unhealthy";
}
