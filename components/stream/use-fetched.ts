import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import type { EventOf, StreamEvent } from "@/lib/events";
import type { FeedFilter } from "@/lib/live/feed";
import { holdPage, type HeldPage, type ObjectsFilter } from "@/lib/live/object-pages";
import type { EventsPage, ObjectsPage } from "@/lib/protocol";
import { fetchApi } from "./fetch-api";
import { queryKeys } from "./query-keys";

const OBJECTS_PER_PAGE = 200;
const MOST_OF_A_DIFF = 200;

/** The newest matching events, kept current from the socket. */
export function useFeed(filter: FeedFilter) {
  const { types, ...rest } = filter;
  return useQuery({
    queryKey: queryKeys.feed(filter),
    queryFn: async ({ signal }): Promise<StreamEvent[]> => {
      const params = { order: "desc", type: types.join(","), ...rest };
      return (await fetchApi<EventsPage>("events", params, signal)).events;
    },
  });
}

/** A watch's objects, a page at a time, kept current while the watch is followed. */
export function useObjects(filter: ObjectsFilter) {
  return useInfiniteQuery({
    queryKey: queryKeys.objects(filter),
    queryFn: async ({ pageParam, signal }): Promise<HeldPage> => {
      const params = { ...filter, cursor: pageParam, limit: OBJECTS_PER_PAGE };
      return holdPage(await fetchApi<ObjectsPage>("objects", params, signal));
    },
    initialPageParam: "",
    getNextPageParam: (page) => page.cursor,
    placeholderData: keepPreviousData,
  });
}

/** The changes that a resync found: those of its watch that come just before it. */
export function useResyncDiff({ seq, watch, added, modified, deleted }: EventOf<"watch.resynced">) {
  const limit = Math.min(added + modified + deleted, MOST_OF_A_DIFF);
  return useQuery({
    queryKey: queryKeys.resyncDiff(seq),
    queryFn: async ({ signal }) => {
      if (limit === 0) return [];
      const params = { type: "object.changed", watch, before: seq, order: "desc", limit };
      const { events } = await fetchApi<EventsPage>("events", params, signal);
      return events.filter((event) => event.type === "object.changed").reverse();
    },
  });
}
