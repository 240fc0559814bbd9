import type { Readable } from "@/lib/core/state";
import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  problemId,
  readTrail,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
} from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { heldSince } from "@/lib/model/trail";
import { formatAge, formatDuration, formatList } from "@/lib/util/format";
import { followsDrain, type Cluster } from "../cluster/cluster";
import type { Watch, WatchStatus } from "./watch";

const QUIET_AFTER_MS = 30_000;
const STORM = { resyncs: 5, windowMs: 10 * 60_000 };
/** Neither a drain nor a first list excuses a watch for longer. */
const PATIENCE_MS = 5 * 60_000;

export const watchReadings: Record<WatchStatus, Reading> = {
  live: { tone: "ok", label: "Live" },
  syncing: { tone: "busy", label: "Syncing" },
  retrying: { tone: "warn", label: "Retrying" },
  failed: { tone: "bad", label: "Failed" },
};

const stalled: Reading = { tone: "stale", label: "Stalled" };
const unauditedReading: Reading = { tone: "warn", label: "Unaudited" };
const DOWN = [stalled, watchReadings.retrying, watchReadings.failed].map(({ label }) => label);

/** It says that it is live, but its source has not shown so within the limit. */
export function isSilent({ status, confirmedAt, since, silenceLimitMs }: Watch, at: string) {
  return status === "live" && Date.parse(at) - Date.parse(confirmedAt ?? since) > silenceLimitMs;
}

/** Only at a heartbeat does the record say when a watch was last confirmed. */
export function elapseWatch(watch: Watch, at: string, state: Readable): Watch {
  const silentSince = isSilent(watch, at) ? (watch.confirmedAt ?? watch.since) : undefined;
  const storm = stormOf(watch, at, state);
  const isSame =
    silentSince === watch.silentSince && storm?.causes.length === watch.storm?.causes.length;
  return isSame ? watch : { ...watch, silentSince, storm };
}

export function stormOf(watch: Watch, now: string, state: Readable): Watch["storm"] {
  const causes = watch.resyncTrail
    .filter(({ at }) => Date.parse(now) - Date.parse(at) < STORM.windowMs)
    // These two are Watchglass's own doing.
    .filter(({ value }) => value !== "restart" && value !== "unrecorded")
    .filter(({ at }) => !followsDrain(clusterOf(watch, state), Date.parse(at)))
    .map(({ value }) => value);
  return causes.length < STORM.resyncs ? undefined : { since: watch.storm?.since ?? now, causes };
}

export function assessWatch(watch: Watch, state: Readable): Assessment {
  const own = standingOf(watch, state.at);
  const isLive = own.reading.tone === "ok";
  const faults = [
    isLive ? undefined : notLive(watch, own),
    storm(watch),
    unaudited(watch, isLive),
  ].filter((fault) => fault !== undefined);
  const { reading, reason, since } = (isLive ? faults[0] : undefined) ?? own;
  return {
    name: watch.id,
    place: watchPlace(watch.id),
    reading,
    reason,
    since,
    isUp: isLive,
    faults,
    unended: watch.audit?.error === undefined ? [] : [unauditedReading.label],
    unchecked: watch.gateways === 0 ? [{ what: `the gateways of ${watch.id}`, ...noGateways }] : [],
  };
}

const noGateways = {
  why: "None is listed, so nobody checks which nodes they use, or whether their config is current.",
  fix: "Add each one's Control API to the source's gateways.",
};

function standingOf(watch: Watch, at: string): Standing {
  const { status, since, error, silentSince, lastKnown, changedAt } = watch;
  if (lastKnown) {
    return { reading: staleReading, reason: `not observed; last known ${lastKnown}`, since };
  }
  if (silentSince) {
    const reason = `no sign of life from the source, which is due every ${formatDuration(watch.silenceLimitMs)}`;
    return { reading: stalled, reason, since: silentSince };
  }
  const because = (reason: string) => ({ reading: watchReadings[status], reason, since });
  if (status === "syncing") return because(error ?? `listing ${watch.target}`);
  if (status !== "live") return because(error ?? "the connection was lost");
  if (changedAt === null) return because("quiet: no change since the first list");
  const quiet = Date.parse(at) - Date.parse(changedAt);
  return because(
    quiet < QUIET_AFTER_MS ? "changes are arriving" : `quiet: no change for ${formatAge(quiet)}`,
  );
}

function fault({ id }: Watch, kind: string, is: string, standing: Standing): Fault {
  return {
    kind,
    subject: id,
    title: `watch ${id} is ${is}`,
    several: `watches are ${is}`,
    ...standing,
  };
}

function notLive(watch: Watch, own: Standing): Fault {
  const { status, cluster, error, lastKnown, silentSince, trail } = watch;
  const isListing = status === "syncing" && error === undefined;
  const kind = lastKnown ? "watch_stale" : isListing ? "watch_syncing" : "watch_down";
  const is = status === "failed" ? "failing" : own.reading.label.toLowerCase();
  // A stall has no event, so only the strip has it.
  const past = watch.strip ?? readTrail(trail, watchReadings);
  const since = heldSince(past, ({ label }) => DOWN.includes(label)) ?? own.since;
  // A cluster that is down does not explain a refusal, which would outlast it.
  const causes =
    status === "failed"
      ? ["cluster_unauthorized"]
      : ["cluster_not_ready", "cluster_failing_probes", "cluster_flapping", "cluster_unauthorized"];
  return {
    ...fault(watch, kind, is, { ...own, since }),
    dependsOn: cluster === undefined ? [] : causes.map((cause) => problemId(cause, cluster)),
    described: silentSince === undefined,
  };
}

function storm(watch: Watch): Fault | undefined {
  if (!watch.storm) return undefined;
  const { causes, since } = watch.storm;
  const why = formatList([...new Set(causes)].sort());
  return fault(watch, "resync_storm", "resyncing often", {
    reading: { tone: "warn", label: "Resyncing often" },
    reason: `${causes.length} resyncs in ${formatAge(STORM.windowMs)}: ${why}`,
    since,
  });
}

function unaudited(watch: Watch, isLive: boolean): Fault | undefined {
  const { audit } = watch;
  if (!isLive || audit?.error === undefined) return undefined;
  return fault(watch, "watch_unaudited", "unaudited", {
    reading: unauditedReading,
    reason: audit.error,
    since: audit.failingSince ?? audit.at,
  });
}

export function watchPlace(watch: string): Place {
  return { view: "watches", watch };
}

function clusterOf({ cluster }: Watch, { clusters }: Readable): Cluster | undefined {
  return cluster === undefined ? undefined : clusters.get(cluster);
}

const endsOnceLive: AlertRule["ending"] = (id, { watches }) => {
  const watch = watches.get(id);
  if (!watch) return removed();
  return watch.status === "live" ? well : unsure("the watch is not live");
};

export const watchAlerts: AlertRule[] = [
  {
    kind: "watch_down",
    faults: ["watch_down", "watch_syncing"],
    label: "Watch down",
    severity: "critical",
    excuse(id, state, now) {
      const watch = state.watches.get(id);
      if (!watch) return undefined;
      const isRecent = (time: string) => now - Date.parse(time) < PATIENCE_MS;
      const cluster = clusterOf(watch, state);
      const isDrained = cluster?.ready !== "False" && followsDrain(cluster, now);
      if (isDrained && isRecent(watch.confirmedAt ?? watch.since)) {
        return "its API server is restarting";
      }
      const isListing = watch.status === "syncing" && watch.error === undefined;
      return isListing && isRecent(watch.since) ? `listing ${watch.target}` : undefined;
    },
    ending: endsOnceLive,
    place: watchPlace,
  },
  {
    kind: "resync_storm",
    label: "Resync storm",
    severity: "warning",
    ending: endsOnceLive,
    place: watchPlace,
  },
];
