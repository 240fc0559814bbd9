import {
  infiniteQueryOptions,
  useInfiniteQuery,
  useQueryClient,
  type QueryKey,
} from "@tanstack/react-query";
import type { EventOf, StreamEvent } from "@/lib/core/events";
import type { EventsPage, ObjectsPage } from "@/lib/protocol/answers";
import type { Params } from "../address/paths";
import type { Frame } from "../replay/frame";
import { usePreload, useRecording, useShown } from "../replay/use-replay";
import { fetchApi } from "./fetch-api";
import { holdPage, type FeedFilter, type HeldPage, type ObjectsFilter } from "./fetched-lists";
import { queryKeys } from "./query-cache";
import { useAsOfCursor } from "./use-stream";

const OBJECTS_PER_PAGE = 200;
const CHANGES_PER_PAGE = 200;

/** The newest matching events as of the cursor. While live, the socket keeps them current. */
export function useFeed(filter: FeedFilter) {
  const { types, ...rest } = filter;
  const wanted = { order: "desc", type: types.join(","), ...rest };
  const read =
    (route: string, params: Params) =>
    async ({ signal }: { signal: AbortSignal }): Promise<StreamEvent[]> =>
      (await fetchApi<EventsPage>(route, params, signal)).events;

  const live = { queryKey: queryKeys.feed(filter), queryFn: read("events", wanted) };
  return useAsOfCursor(live, ({ recording, state }) => {
    const params = { ...wanted, before: Math.min(filter.before ?? Infinity, state.seq + 1) };
    return {
      queryKey: queryKeys.replayed(recording.key, "events", params),
      queryFn: read(recording.path("events"), params),
    };
  });
}

/** A watch's objects as of the cursor, a page at a time. While live, following keeps them current. */
export function useObjects(filter: ObjectsFilter) {
  const queries = useQueryClient();
  const shown = useShown();
  const { status, frame } = shown;
  const query = useInfiniteQuery({
    ...objectsQuery(filter, frame),
    ...(status !== "live" && !frame && { queryKey: queryKeys.noFrame, enabled: false }),
    meta: { shown },
    // The list stays while a search is typed, but never stands in for another moment's.
    placeholderData: (held, before) => (before?.meta?.shown === shown ? held : undefined),
  });
  const pages = query.data?.pages.length ?? 1;
  usePreload((next) => queries.infiniteQuery({ ...objectsQuery(filter, next), pages }));
  return query;
}

function objectsQuery(filter: ObjectsFilter, frame: Frame | undefined) {
  const route = frame?.recording.path("objects") ?? "objects";
  const at = frame?.state.at;
  const queryKey: QueryKey = frame
    ? queryKeys.replayed(frame.recording.key, "objects", { ...filter, seq: frame.state.seq })
    : queryKeys.objects(filter);
  return infiniteQueryOptions({
    queryKey,
    queryFn: async ({ pageParam, signal }): Promise<HeldPage> => {
      const params = { ...filter, at, cursor: pageParam, limit: OBJECTS_PER_PAGE };
      return holdPage(await fetchApi<ObjectsPage>(route, params, signal));
    },
    initialPageParam: "",
    getNextPageParam: (page) => page.cursor,
  });
}

/** The changes that a resync found, last first: those of its watch that come just before it. */
export function useResyncDiff({ seq, watch, added, modified, deleted }: EventOf<"watch.resynced">) {
  const { key, path } = useRecording();
  return useInfiniteQuery({
    queryKey: queryKeys.resyncDiff(key, seq),
    initialPageParam: { before: seq, left: added + modified + deleted },
    queryFn: async ({ pageParam: { before, left }, signal }) => {
      if (left === 0) return [];
      const limit = Math.min(left, CHANGES_PER_PAGE);
      const params = { type: "object.changed", watch, before, order: "desc", limit };
      const { events } = await fetchApi<EventsPage>(path("events"), params, signal);
      return events.filter((event) => event.type === "object.changed");
    },
    getNextPageParam: (page, _pages, { left }) => {
      const last = page.at(-1);
      return last && left > page.length
        ? { before: last.seq, left: left - page.length }
        : undefined;
    },
    select: ({ pages }) => pages.flat(),
  });
}
