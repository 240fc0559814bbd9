import type { SourceKind } from "./history";

// These are the promised figures. They are not imported from the product, which is on trial.

export const DETECTION_MS: Record<SourceKind, number> = { etcd: 10_000, kubernetes: 30_000 };
export const BACKOFF_MS = 10_000;

/** After a fault: time to give up on a dead connection, to back off, and to connect and list. */
export function recoveryMs(kind: SourceKind): number {
  return DETECTION_MS[kind] + BACKOFF_MS + 5000;
}

/** After a leader is lost. How soon after a SIGTERM is for the benchmark to say. */
export const TAKEOVER_MS = 10_000;
/** A replica without a leader is stale after 2 s. The rest is for a batch that was on its way. */
export const STALE_MS = 2500;
/** Time for an agent to notice, to back off, to find the leader, and to probe every node. */
export const AGENT_RECOVERY_MS = 30_000;
export const HEAP_GROWTH_BYTES = 4 * 2 ** 20;
