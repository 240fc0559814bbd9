import { isoTime } from "@/lib/model/fields";
import type { WatchHistory } from "../history";
import { DETECTION_MS } from "../limits";
import { describeFault, during, seconds, statusesOf } from "./statuses";

/** Several faults in a row, each with its retries, a list and an audit, stay well under this. */
export const HOT_LOOP = { attempts: 30, withinMs: 10_000 };

/** Promise 3. Every failure shows on the watch with its error, and none becomes a hot loop. */
export function checkFailures(watch: WatchHistory): string[] {
  const statuses = statusesOf(watch);
  const down = statuses.filter(({ to }) => to !== "live");
  const shown = down.filter(({ error }) => error?.trim());
  const limit = DETECTION_MS[watch.kind];
  // Retries on a kept-alive connection pass the proxy unseen.
  const failures = down.map(({ since }) => since);

  return [
    ...watch.faults
      .filter(({ from, to }) => during(shown, from, Math.max(to, from + limit)).length === 0)
      .map((fault) => `showed no error for ${describeFault(fault)}`),
    ...down
      .filter((status) => !shown.includes(status))
      .map(({ to, at }) => `went ${to} at ${at} without saying why`),
    ...down
      .filter(({ to, retryAt }) => to !== "syncing" && retryAt === undefined)
      .map(({ to, at }) => `went ${to} at ${at} with no retry to come`),
    ...checkRate("connections", watch.connections),
    ...checkRate("failures", failures),
  ];
}

/** The window that holds the most of these times, which are in order. */
export function busiest(times: number[]): { from: number; count: number } {
  let most = { from: 0, count: 0 };
  let end = 0;
  times.forEach((from, start) => {
    while ((times[end] ?? Infinity) < from + HOT_LOOP.withinMs) end++;
    if (end - start > most.count) most = { from, count: end - start };
  });
  return most;
}

function checkRate(what: string, times: number[]): string[] {
  const { from, count } = busiest(times);
  if (count <= HOT_LOOP.attempts) return [];
  return [`a hot loop: ${count} ${what} within ${seconds(HOT_LOOP.withinMs)} of ${isoTime(from)}`];
}
