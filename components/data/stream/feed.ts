import type { EventType, StreamEvent } from "@/lib/core/events";

/** The newest events that match, as `/api/v1/events` takes it. */
export interface FeedFilter {
  types: EventType[];
  watch?: string;
  key?: string;
  limit: number;
}

/**
 * Adds events to a feed, newest first. Adding the same ones again changes nothing. A feed of all
 * object changes takes digests; one of a single watch takes only the changes in full.
 */
export function extendFeed(
  feed: StreamEvent[],
  filter: FeedFilter,
  events: readonly StreamEvent[],
): StreamEvent[] {
  const newest = feed[0]?.seq ?? 0;
  const added = events.filter((event) => event.seq > newest && matches(filter, event));
  if (added.length === 0) return feed;
  return [...added.reverse(), ...feed].slice(0, filter.limit);
}

function matches({ types, watch, key }: FeedFilter, event: StreamEvent): boolean {
  if (event.type === "objects.digest") {
    return watch === undefined && types.includes("object.changed");
  }
  if (!types.includes(event.type)) return false;
  if (watch === undefined) return event.type !== "object.changed";
  if (!("watch" in event) || event.watch !== watch) return false;
  return key === undefined || ("key" in event && event.key === key);
}
