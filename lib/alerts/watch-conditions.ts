import { formatAge, formatList } from "../util/format";
import { isStalled, watchReason } from "../kinds/watch/read-watch";
import type { Cluster, State, Watch } from "../core/state";
import { failing, removed, unsure, well, type Condition } from "./judgement";

const STORM = { resyncs: 5, windowMs: 10 * 60_000 };
/** For the API server to stop, start and be found again, after the last probe that saw it drain. */
const AFTER_DRAIN_MS = 2 * 60_000;
/** Neither a drain nor a first list excuses a watch for longer. */
const PATIENCE_MS = 5 * 60_000;

export const watchDown: Condition = {
  subjects: ({ watches }) => watches.keys(),
  judge(id, state, now) {
    const watch = state.watches.get(id);
    if (!watch) return removed();
    if (watch.status === "live" && !isStalled(watch, now)) return well;

    const isRecent = (time: string) => now - Date.parse(time) < PATIENCE_MS;
    const cluster = clusterOf(watch, state);
    const isDrained = cluster?.ready !== "False" && followsDrain(cluster, now);
    if (isDrained && isRecent(watch.confirmedAt ?? watch.since)) {
      return unsure("its API server is restarting");
    }
    const reason = watchReason(watch, now);
    const isListing = watch.status === "syncing" && watch.error === undefined;
    return isListing && isRecent(watch.since) ? unsure(reason) : failing(id, reason);
  },
};

export const resyncStorm: Condition = {
  subjects: ({ watches }) => watches.keys(),
  judge(id, state, now) {
    const watch = state.watches.get(id);
    if (!watch) return removed();
    const cluster = clusterOf(watch, state);
    const causes = watch.resyncTrail
      .filter(({ at }) => now - Date.parse(at) < STORM.windowMs)
      // These two are Watchglass's own doing.
      .filter(({ value }) => value !== "restart" && value !== "unrecorded")
      .filter(({ at }) => !followsDrain(cluster, Date.parse(at)))
      .map(({ value }) => value);
    if (causes.length < STORM.resyncs) {
      return watch.status === "live" ? well : unsure("the watch is not live");
    }
    const why = formatList([...new Set(causes)].sort());
    return failing(id, `${causes.length} resyncs in ${formatAge(STORM.windowMs)}: ${why}`);
  },
};

function clusterOf({ cluster }: Watch, { clusters }: State): Cluster | undefined {
  return cluster === undefined ? undefined : clusters.get(cluster);
}

/** Whether the cluster was seen draining at `time`, or shortly before it. */
function followsDrain(cluster: Cluster | undefined, time: number): boolean {
  return (cluster?.observedTrail ?? []).some(({ at, value }, index, trail) => {
    if (value !== "draining" || Date.parse(at) > time) return false;
    const next = trail[index + 1];
    return !next || time - Date.parse(next.at) < AFTER_DRAIN_MS;
  });
}
