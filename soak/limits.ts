import type { SourceKind } from "./history";

// These are the promised figures. They are not imported from the product, which is on trial.

export const DETECTION_MS: Record<SourceKind, number> = { etcd: 10_000, kubernetes: 30_000 };
export const BACKOFF_MS = 10_000;

/** After a fault: time to give up on a dead connection, to back off, and to connect and list. */
export function recoveryMs(kind: SourceKind): number {
  return DETECTION_MS[kind] + BACKOFF_MS + 5000;
}
