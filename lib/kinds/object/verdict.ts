import type { Reading } from "@/lib/model/assessment";
import type { Condition, KubeSummary } from "../watch/kube-summary";

/** What is wrong with an object. */
export interface Trouble {
  tone: "bad" | "warn";
  /** Fits after "is": "Crash-looping". */
  label: string;
  /** In our own words, or a controller's one-word reason. */
  reason: string;
  /** A controller's own words. */
  message?: string;
  /** The type of the condition that says so. */
  condition?: string;
  /** The kind of problem, if not `object_unhealthy`. */
  problem?: "kube_node_not_ready" | "kube_node_pressure";
  /** The controller that has yet to act. */
  awaits?: "manager" | "scheduler";
}

/** What an object's own status says of it. It has no clock: whoever follows the object times it. */
export type Verdict =
  | { is: "healthy" | "neutral"; label: string; reason?: string }
  | { is: "failing"; trouble: Trouble; /** It looks well between its failures. */ recurs?: boolean }
  | Passing;

/** A state that is normal for a while. */
export interface Passing {
  is: "passing";
  label: string;
  reason: string;
  /** What it comes to once the grace period is over. Without it, it may last for ever. */
  overdue?: Trouble;
  /** When it began, by the cluster's clock. */
  since?: string;
  /** Its grace period is at most this. */
  mostMs?: number;
  /** It is normal only on the way up, so it has no grace if this same generation was once healthy. */
  onlyAtFirst?: boolean;
  /** Its status is of an older generation, so it neither shows a failure nor ends one. */
  outdated?: boolean;
}

export function readVerdict(verdict: Verdict): { reading: Reading; reason?: string } {
  if (verdict.is === "failing") {
    const { tone, label } = verdict.trouble;
    return { reading: { tone, label }, reason: explain(verdict.trouble) };
  }
  const tone = ({ healthy: "ok", neutral: "off", passing: "busy" } as const)[verdict.is];
  return { reading: { tone, label: verdict.label }, reason: verdict.reason };
}

export function explain({ reason, message }: Pick<Trouble, "reason" | "message">): string {
  return message ? `${reason}: ${message}` : reason;
}

export function find(
  { conditions = [] }: Pick<KubeSummary, "conditions">,
  type: string,
  status?: string,
): Condition | undefined {
  return conditions.find((one) => one.type === type && one.status === (status ?? one.status));
}

/** The trouble that a condition states. */
export function stated(tone: Trouble["tone"], label: string, condition: Condition): Trouble {
  const { type, status, reason = `${type} is ${status}`, message } = condition;
  return { tone, label, reason, message, condition: type };
}

export const failing = (trouble: Trouble): Verdict => ({ is: "failing", trouble });
export const healthy = (label: string): Verdict => ({ is: "healthy", label });
export const neutral = (label: string, reason?: string): Verdict => ({
  is: "neutral",
  label,
  reason,
});

/** Normal for now, and `overdue` if it lasts. */
export function passing(label: string, overdue: Trouble, more: Partial<Passing> = {}): Passing {
  return { is: "passing", label, reason: explain(overdue), overdue, ...more };
}
