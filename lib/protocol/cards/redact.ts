import type { FindingSpec } from "@/lib/kinds/finding/finding";
import type { Gap, HealthAnswer, ObservedState } from "@/lib/model/model";

export const SEE_FULL_VIEW = "the full view has the details";

const CAUSES: [RegExp, string][] = [
  [/ECONNREFUSED|connection refused/i, "connection refused"],
  [/ECONNRESET|connection reset/i, "connection reset"],
  [/ENOTFOUND|EAI_AGAIN|\bDNS\b/, "the name does not resolve"],
  [/ETIMEDOUT|timed out|no (answer|connection) within/i, "timed out"],
  [/ENOSPC|disk is full/i, "the disk is full"],
  [/\bforbidden\b|permission denied/i, "permission denied"],
  [/\bunauthorized\b|\bunauthenticated\b/i, "the credentials were refused"],
];

/** An error may name files, hosts or other clusters, so a card gets only words of our own. */
export function gistOf(error: string): string {
  return CAUSES.find(([pattern]) => pattern.test(error))?.[1] ?? SEE_FULL_VIEW;
}

export function redactError(error: string | undefined): string | undefined {
  return error === undefined ? undefined : gistOf(error);
}

export function redactGap({ from, to, cause }: Gap): Gap {
  return { from, to, cause };
}

/** A cluster that answered is described by its answer. One that did not, by an error. */
export function redactReason(reason: string, observed: ObservedState | undefined): string {
  return observed === "unreachable" || observed === "unauthorized" ? gistOf(reason) : reason;
}

export function redactAnswer({ path, status, failedChecks }: HealthAnswer): HealthAnswer {
  return { path, status, failedChecks };
}

/** Its message may name gateways, routes and other upstreams. */
export function redactFinding({ id, kind, source, object, address }: FindingSpec): FindingSpec {
  const topic = object === undefined ? { source } : { object, address };
  return { id, kind, ...topic, message: SEE_FULL_VIEW };
}
