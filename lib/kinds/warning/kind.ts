import type { Readable } from "@/lib/core/state";
import { staleReading } from "@/lib/model/assessment";
import type { Kind } from "@/lib/model/kind";
import { plural } from "@/lib/util/format";
import { isUnchecked } from "../cluster/built-in";
import { clusterPlace } from "../cluster/cluster";
import { isHeard } from "../object/origin";
import { latestFirst, warningEvents, WARNINGS_WATCH, warningsRow, type Warnings } from "./warning";

/** Warnings are for reading, and are no problems. Their words never reach a card. */
export const warningKind: Kind<Warnings, typeof warningEvents> = {
  nouns: ["list of Warning events", "lists of Warning events"],
  counted: false,
  row: warningsRow,
  keyOf: ({ cluster }) => cluster,
  belongsTo: ({ cluster }) => ({ cluster }),
  events: warningEvents,
  apply: {
    "warnings.seen": ({ at, cluster, seen, dropped, total }, draft) => {
      const replaced = new Set([...dropped, ...seen.map(({ id }) => id)]);
      const kept = draft.warnings.get(cluster)?.recent.filter(({ id }) => !replaced.has(id)) ?? [];
      const recent = [...seen, ...kept].sort(latestFirst);
      draft.warnings.set(cluster, settle({ cluster, recent, total, since: at }, at, draft));
    },
    "cluster.builtin": ({ at, cluster: name }, draft) => {
      const cluster = draft.clusters.get(name);
      if (cluster && isUnchecked(cluster, WARNINGS_WATCH)) draft.warnings.delete(name);
      else draft.warnings.update(name, (row) => settle(row, at, draft));
    },
    "cluster.removed": ({ cluster }, { warnings }) => warnings.delete(cluster),
  },
  elapse: undefined,
  unobserved: settle,
  assess: ({ cluster, total, since, staleSince }) => ({
    name: `Warning events of ${cluster}`,
    place: clusterPlace(cluster),
    reading: staleSince ? staleReading : { tone: "off", label: plural(total, "warning") },
    reason: staleSince ? "their watch is not live" : "",
    since: staleSince ?? since,
    lane: false,
    faults: [],
  }),
  lanes: { kind: "objects", title: "Objects" },
  strip: () => [],
  describe: {},
  alerts: [],
  gauges: [
    {
      name: "cluster_warning_events",
      help: "The Warning events that a cluster holds, while the watch on them is live.",
      read: ({ cluster, total, staleSince }) => (staleSince ? [] : [[{ cluster }, total]]),
    },
  ],
  cards: [],
  isOnCard: () => false,
  forCard: (row) => ({ ...row, recent: [] }),
};

function settle(row: Warnings, at: string, state: Readable): Warnings {
  const isLive = isHeard({ cluster: row.cluster, builtIn: WARNINGS_WATCH }, state);
  return { ...row, staleSince: isLive ? undefined : (row.staleSince ?? at) };
}
