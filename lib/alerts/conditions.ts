import { impliedBy } from "../kinds/cluster/readiness";
import type { AlertKind } from "./alert";
import { failing, removed, unsure, well, type Condition } from "./judgement";
import { gatewayDisagreement, nodeDown, upstreamDown } from "./upstream-conditions";
import { resyncStorm, watchDown } from "./watch-conditions";

const clusterNotReady: Condition = {
  subjects: ({ clusters }) => clusters.keys(),
  judge(name, { clusters, watches }) {
    const cluster = clusters.get(name);
    if (!cluster) {
      // A Karmada member is named HUB/NAME, and is known only through a watch of its hub.
      const hub = /^(.+)\/[^/]+$/.exec(name)?.[1];
      const isUnheard = [...watches.values()].some(
        (watch) => hub !== undefined && watch.cluster === hub && watch.status !== "live",
      );
      return isUnheard ? unsure("a watch of its hub is not live") : removed();
    }
    const { ready, observed, reason, stale, karmada } = cluster;
    // Karmada's own word does not page, because it can take a drain for an outage.
    if (karmada?.probed === false && !karmada.stale) return removed("it is no longer probed");
    if (stale) return unsure("its probe is overdue");
    // Until a threshold has passed, the last probe and Ready say different things.
    if (!observed || ready === "Unknown" || impliedBy(observed) !== ready) return unsure(reason);
    return ready === "True" ? well : failing(name, reason);
  },
};

const recordingStopped: Condition = {
  subjects: () => ["history"],
  judge: (subject, { run }) =>
    run.recordingStopped ? failing(subject, run.recordingStopped.error) : well,
};

export const conditions: Record<AlertKind, Condition> = {
  recording_stopped: recordingStopped,
  cluster_not_ready: clusterNotReady,
  upstream_down: upstreamDown,
  gateway_disagreement: gatewayDisagreement,
  watch_down: watchDown,
  resync_storm: resyncStorm,
  node_down: nodeDown,
};
