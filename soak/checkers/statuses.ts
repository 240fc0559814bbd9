import type { EventOf } from "@/lib/core/events";
import { isoTime } from "@/lib/model/fields";
import type { Fault, WatchHistory } from "../history";

/** A status event, and the time for which it was in force. */
export interface Status extends EventOf<"watch.status"> {
  since: number;
  until: number;
}

export function statusesOf({ events, endedAt }: WatchHistory): Status[] {
  const changes = events.filter((event) => event.type === "watch.status");
  return changes.map((event, index) => {
    const next = changes[index + 1];
    return { ...event, since: Date.parse(event.at), until: next ? Date.parse(next.at) : endedAt };
  });
}

/** The statuses that were in force at some time from `from` to `to`. */
export function during(statuses: Status[], from: number, to: number): Status[] {
  return statuses.filter(({ since, until }) => since <= to && until >= from);
}

export function describeFault({ kind, from }: Fault): string {
  return `the ${kind} at ${isoTime(from)}`;
}

export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}
