import type { Fault, WatchHistory } from "../history";
import { BACKOFF_MS, DETECTION_MS, recoveryMs } from "../limits";
import { describeFault, during, seconds, statusesOf, type Status } from "./statuses";

/** How late a timer, or the harness's sight of its effect, may be on a busy machine. */
const LATENESS_MS = 2500;
/** A timer may fire a little before the wall clock says so. */
const EARLINESS_MS = 20;

/**
 * Promise 2. A dead watch soon stops saying `live` and comes back by itself, no backoff passes the
 * cap, and a healthy watch stays live however quiet it is.
 */
export function checkLiveness(watch: WatchHistory): string[] {
  const statuses = statusesOf(watch);
  return [
    ...watch.faults.flatMap((fault) => checkFault(watch, statuses, fault)),
    ...backoffsOf(watch).flatMap(checkBackoff),
    ...statuses
      .filter((status) => status.from === "live" && !isExplained(watch, statuses, status))
      .map(
        ({ at, to, error }) => `went ${to} at ${at} with nothing wrong (${error ?? "no error"})`,
      ),
    ...(statuses.some(({ to }) => to === "live") ? [] : ["was never live"]),
  ];
}

/** For how long the watch went on saying `live`. */
export function detectionMs(statuses: Status[], { from }: Fault): number {
  const noticed = during(statuses, from, Infinity).find(({ to }) => to !== "live");
  return noticed ? Math.max(noticed.since - from, 0) : Infinity;
}

export interface Backoff {
  at: string;
  announcedMs: number;
  actualMs: number;
}

/** A wait is over at the next connection or, since a pooled one may be used, at the next status. */
export function backoffsOf(watch: WatchHistory): Backoff[] {
  return statusesOf(watch).flatMap(({ at, since, until, retryAt }) => {
    if (retryAt === undefined) return [];
    const due = Date.parse(retryAt);
    const connected = watch.connections.find((time) => time >= due - EARLINESS_MS) ?? Infinity;
    return [{ at, announcedMs: due - since, actualMs: Math.min(connected, until) - since }];
  });
}

function checkFault({ kind }: WatchHistory, statuses: Status[], fault: Fault): string[] {
  const violations: string[] = [];
  const limit = DETECTION_MS[kind];
  const isLiveIn = (from: number, to: number) =>
    from <= to && during(statuses, from, to).some((status) => status.to === "live");

  const took = detectionMs(statuses, fault);
  if (took > limit)
    return [`said live for more than ${seconds(limit)} after ${describeFault(fault)}`];
  if (isLiveIn(fault.from + limit + 1, fault.deadUntil)) {
    violations.push(`said live again while ${describeFault(fault)} went on`);
  }
  const clearFrom = Math.max(fault.to, fault.from + took + 1);
  if (!isLiveIn(clearFrom, fault.to + recoveryMs(kind))) {
    violations.push(
      `was not back ${seconds(recoveryMs(kind))} after ${describeFault(fault)} ended`,
    );
  }
  return violations;
}

function checkBackoff({ at, announcedMs, actualMs }: Backoff): string[] {
  if (announcedMs > BACKOFF_MS) return [`announced a backoff of ${seconds(announcedMs)} at ${at}`];
  if (actualMs > BACKOFF_MS + LATENESS_MS)
    return [`made no attempt for ${seconds(actualMs)} from ${at}`];
  return [];
}

function isExplained(watch: WatchHistory, statuses: Status[], status: Status): boolean {
  const byFault = watch.faults.some((fault) => {
    // A silence may be over long before it is noticed: its connection stays dark.
    const noticedAt = fault.from + detectionMs(statuses, fault);
    return (
      status.since >= fault.from && status.since <= Math.max(fault.to + LATENESS_MS, noticedAt)
    );
  });
  // A compaction can overtake a healthy watch. Promise 1 judges whether its resync was needed.
  const nextLive =
    statuses.find(({ seq, to }) => seq > status.seq && to === "live")?.seq ?? Infinity;
  const byResync = watch.events.some(
    ({ type, seq }) => type === "watch.resynced" && seq > status.seq && seq < nextLive,
  );
  return byFault || (status.to === "syncing" && byResync);
}
