import { hashKey, notifyManager, useQueryClient, type QueryKey } from "@tanstack/react-query";
import { useCallback, useSyncExternalStore } from "react";
import { emptyState, type State } from "@/lib/core/state";
import type { Freshness, ServerRun } from "@/lib/kinds/run/run";
import type { Answers } from "@/lib/protocol/page/questions";
import { queryKeys } from "./query-cache";
import type { Link } from "./stream-client";

// These tell of the server as it is now, wherever the cursor is. Views use `use-stream` instead.

export const connecting: Link = { status: "connecting" };

export const useCachedLink = cachedAt<Link>(queryKeys.link);
export const useCachedState = cachedAt<State>(queryKeys.state);
export const useCachedAnswers = cachedAt<Answers>(queryKeys.answers);
export const useCachedSeen = cachedAt<Freshness["nodes"]>(queryKeys.seen);

/** Renders the component again every second. */
export function useLiveLink(): Link {
  return useCachedLink((link) => link) ?? connecting;
}

export function useLiveStatus(): Link["status"] {
  return useCachedLink((link) => link.status) ?? "connecting";
}

export function useLiveRun(): ServerRun {
  return useCachedState((state) => state.run) ?? emptyState.run;
}

/** For handlers: gives the latest moment that the server is known to have reached. */
export function useServerTime(): () => number | undefined {
  const queries = useQueryClient();
  return useCallback(() => {
    const state = queries.getQueryData<State>(queryKeys.state);
    return state && Date.parse(state.at);
  }, [queries]);
}

type UseCached<Data> = <Part>(
  select: (data: Data) => Part,
  subscribed?: boolean,
) => Part | undefined;

/**
 * A hook that reads what the socket keeps in the query cache. Every row on screen reads it several
 * times, and `useQuery` would build an observer for each, which made a search slow to draw.
 */
function cachedAt<Data>(key: QueryKey): UseCached<Data> {
  const hash = hashKey(key);

  return function useCached(select, subscribed = true) {
    const cache = useQueryClient().getQueryCache();
    const subscribe = useCallback(
      (onChange: () => void) => {
        const notify = notifyManager.batchCalls(onChange);
        return cache.subscribe(({ query }) => {
          if (subscribed && query.queryHash === hash) notify();
        });
      },
      [cache, subscribed],
    );
    const read = () => {
      const data = cache.get<Data>(hash)?.state.data;
      return data === undefined || !subscribed ? undefined : select(data);
    };
    return useSyncExternalStore(subscribe, read, () => undefined);
  };
}
