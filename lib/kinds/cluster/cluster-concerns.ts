import { formatAge, formatList, formatNumber, plural } from "@/lib/util/format";
import { isoTime } from "@/lib/model/model";
import { impliedBy } from "./readiness";
import type { Cluster, Watch } from "@/lib/core/state";
import { RECENT_MS } from "@/lib/model/trail";
import { readWatch, watchSince } from "../watch/read-watch";
import type { Reading } from "@/lib/model/reading";

const DRAINING_LIMIT_MS = 5 * 60_000;
const FLAPPING = { falls: 3, windowMs: 5 * 60_000, intervals: 10 };
const MOST_NAMED = 3;

/** A reading, with why and since when. */
export interface Concern {
  reading: Reading;
  reason: string;
  since: string;
}

export const flappingReading: Reading = { tone: "warn", label: "Flapping" };

/** What a cluster's Ready condition hides, most telling first. `watches` are its own. */
export function clusterConcerns(
  cluster: Cluster,
  watches: readonly Watch[],
  now: number,
): Concern[] {
  const ofProbes = cluster.stale ? [] : [flapping(cluster, now), stuckDraining(cluster, now)];
  return [...ofProbes, dispute(cluster), nodesDown(cluster), deadWatches(watches, now)].filter(
    (concern) => concern !== undefined,
  );
}

/** One passing probe restarts the failure threshold, so a cluster that mostly fails stays Ready. */
function flapping({ observedTrail, intervalMs }: Cluster, now: number): Concern | undefined {
  const windowMs = Math.min(
    RECENT_MS,
    Math.max(FLAPPING.windowMs, FLAPPING.intervals * intervalMs),
  );
  const results = observedTrail
    .map(({ at, value }) => ({ at, ready: value === "stale" ? "Unknown" : impliedBy(value) }))
    .filter(({ ready }) => ready !== "Unknown");
  const falls = results.filter(
    ({ at, ready }, index) =>
      ready === "False" && results[index - 1]?.ready === "True" && now - Date.parse(at) <= windowMs,
  );
  const [first] = falls;
  if (!first || falls.length < FLAPPING.falls) return undefined;
  const span = formatAge(now - Date.parse(first.at));
  const reason = `probes have gone from passing to failing ${falls.length} times in ${span}`;
  return { reading: flappingReading, reason, since: first.at };
}

/** By the trail, where time that nobody observed starts the count again. */
function stuckDraining({ observedTrail }: Cluster, now: number): Concern | undefined {
  const last = observedTrail.at(-1);
  if (last?.value !== "draining" || now - Date.parse(last.at) <= DRAINING_LIMIT_MS)
    return undefined;
  return {
    reading: { tone: "warn", label: "Stuck draining" },
    reason: `draining for over ${formatAge(DRAINING_LIMIT_MS)}, which is longer than a restart takes`,
    since: last.at,
  };
}

function dispute({ karmada, observedSince }: Cluster): Concern | undefined {
  if (!karmada?.disagreement) return undefined;
  const began = [observedSince, karmada.ready?.since ?? observedSince].map((at) => Date.parse(at));
  return {
    reading: { tone: "warn", label: "Disputed by Karmada" },
    reason: karmada.disagreement,
    since: isoTime(Math.max(...began)),
  };
}

function nodesDown({ nodes }: Cluster): Concern | undefined {
  if (!nodes || nodes.stale || nodes.ready === nodes.total) return undefined;
  const down = nodes.total - nodes.ready;
  const share = `${formatNumber(down)} of ${plural(nodes.total, "node")}`;
  return {
    reading: { tone: "warn", label: "Short of nodes" },
    reason: `${share} ${down === 1 ? "is" : "are"} not ready: ${someOf(nodes.notReady, down)}`,
    since: nodes.since,
  };
}

function deadWatches(watches: readonly Watch[], now: number): Concern | undefined {
  const dead = watches.filter((watch) => !["ok", "busy"].includes(readWatch(watch, now).tone));
  const [since] = dead.map((watch) => watchSince(watch, now)).sort();
  if (since === undefined) return undefined;
  const targets = someOf(
    dead.map(({ target }) => target),
    dead.length,
  );
  return {
    reading: { tone: "warn", label: "Partly unwatched" },
    reason: `${plural(dead.length, "watch is", "watches are")} not live: ${targets}`,
    since,
  };
}

function someOf(names: readonly string[], total: number): string {
  const named = names.slice(0, MOST_NAMED);
  const rest = total - named.length;
  return formatList(rest > 0 ? [...named, `${formatNumber(rest)} more`] : named);
}
