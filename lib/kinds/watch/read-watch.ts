import { formatAge, formatDuration } from "@/lib/util/format";
import type { WatchStatus } from "@/lib/model/model";
import type { Watch } from "@/lib/core/state";
import type { Reading } from "@/lib/model/reading";

const QUIET_AFTER_MS = 30_000;

export const watchReadings: Record<WatchStatus, Reading> = {
  live: { tone: "ok", label: "Live" },
  syncing: { tone: "busy", label: "Syncing" },
  retrying: { tone: "warn", label: "Retrying" },
  failed: { tone: "bad", label: "Failed" },
};

/** It says that it is live, but its source has not shown so within the limit. */
export function isStalled(watch: Watch, now: number): boolean {
  const silence = now - Date.parse(watch.confirmedAt ?? watch.since);
  return watch.status === "live" && silence > watch.silenceLimitMs;
}

export function readWatch(watch: Watch, now: number): Reading {
  return isStalled(watch, now) ? { tone: "stale", label: "Stalled" } : watchReadings[watch.status];
}

/** When the watch's present reading began. */
export function watchSince(watch: Watch, now: number): string {
  return isStalled(watch, now) ? (watch.confirmedAt ?? watch.since) : watch.since;
}

export function watchReason(watch: Watch, now: number): string {
  if (isStalled(watch, now)) {
    return `no sign of life from the source, which is due every ${formatDuration(watch.silenceLimitMs)}`;
  }
  if (watch.status === "syncing") return watch.error ?? `listing ${watch.target}`;
  if (watch.status !== "live") return watch.error ?? "the connection was lost";
  if (watch.changedAt === null) return "quiet: no change since the first list";
  const quiet = now - Date.parse(watch.changedAt);
  return quiet < QUIET_AFTER_MS
    ? "changes are arriving"
    : `quiet: no change for ${formatAge(quiet)}`;
}
