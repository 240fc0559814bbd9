const NUMERIC = /^\d+$/;

/**
 * Whether revision `a` comes before `b`. Revisions outgrow a double, so they are compared as big
 * integers. Some aggregated Kubernetes APIs use versions that have no order; none of those comes
 * before another.
 */
export function isBefore(a: string, b: string): boolean {
  return NUMERIC.test(a) && NUMERIC.test(b) && BigInt(a) < BigInt(b);
}
