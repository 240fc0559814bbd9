import { isUpTo } from "@/lib/kinds/gateway/version";
import { isRecord, valueAt } from "@/server/config/data-path";
import { UPSTREAM_KEYS } from "@/server/config/upstream-schema";

/** Why APISIX refuses an upstream that Watchglass can read. It never quotes a value. */
export interface Rejection {
  reason: string;
  /** Only some versions mind a key that they do not know. */
  isOfKey?: boolean;
}

/** `upstream` is as it is stored, and has passed our own schema. */
export function rejectionOf(upstream: unknown): Rejection | undefined {
  if (!isRecord(upstream)) return undefined;
  const { checks, type, hash_on, key, pass_host, upstream_host } = upstream;
  if (checks !== undefined && valueAt(checks, ["active"]) === undefined) {
    return { reason: "checks has no active block, which APISIX requires even for passive checks" };
  }
  for (const block of ["healthy", "unhealthy"]) {
    if (!Number.isInteger(valueAt(checks, ["active", block, "interval"]) ?? 1)) {
      return { reason: `checks.active.${block}.interval must be a whole number of seconds` };
    }
  }
  if (type === "chash" && hash_on !== "consumer" && key === undefined) {
    return { reason: "type chash needs a key" };
  }
  if (pass_host === "rewrite" && upstream_host === undefined) {
    return { reason: "pass_host rewrite needs an upstream_host" };
  }
  const unknown = Object.keys(upstream).find((name) => !UPSTREAM_KEYS.has(name));
  if (unknown === undefined) return undefined;
  // A key that is no plain word may be anything, even a header with its secret.
  const named = /^[a-z_]{1,40}$/i.test(unknown) ? `the key ${unknown}` : "a key";
  return { reason: `an upstream has ${named}, which APISIX refuses from 3.6 on`, isOfKey: true };
}

/**
 * Whether gateways of these versions refuse it. With none known, today's rules hold. A release
 * later than 3.18 may have keys that we have not heard of.
 */
export function isRefused({ isOfKey }: Rejection, versions: readonly string[]): boolean {
  if (!isOfKey || versions.length === 0) return true;
  return versions.some((version) => !isUpTo(version, "3.5") && isUpTo(version, "3.18"));
}
