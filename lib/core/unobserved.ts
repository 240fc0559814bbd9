import { extend } from "../model/trail";
import type { Draft } from "../model/draft";
import { settleCluster } from "../kinds/cluster/settle-clusters";

/** Nobody has looked since `since`, so all that is known is only what was last known. */
export function markUnobserved(draft: Draft, since: string): void {
  for (const id of draft.watches.rows.keys()) {
    draft.watches.update(id, ({ trail }) => ({
      status: "syncing",
      since,
      error: undefined,
      retryAt: undefined,
      trail: extend(trail, since, "syncing"),
    }));
  }
  for (const key of draft.nodes.rows.keys()) {
    draft.nodes.update(key, ({ upstream, status, trail }) => ({
      configStale: draft.upstreams.get(upstream)?.watch !== undefined,
      ...(status !== "unchecked" && { stale: true, trail: extend(trail, since, "stale") }),
    }));
  }
  for (const cluster of [...draft.clusters.rows.values()]) {
    draft.clusters.update(cluster.name, ({ readyTrail, observedTrail }) => ({
      stale: true,
      pending: undefined,
      readyTrail: extend(readyTrail, since, "stale"),
      observedTrail: extend(observedTrail, since, "stale"),
    }));
    settleCluster(draft, cluster, since);
  }
  // These are judgements of the moment, which their sources make afresh.
  for (const id of draft.gateways.rows.keys()) draft.gateways.delete(id);
  for (const id of draft.findings.rows.keys()) draft.findings.delete(id);
}
