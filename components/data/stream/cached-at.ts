import { hashKey, notifyManager, useQueryClient, type QueryKey } from "@tanstack/react-query";
import { useCallback, useSyncExternalStore } from "react";

type UseCached<Data> = <Part>(
  select: (data: Data) => Part,
  subscribed?: boolean,
) => Part | undefined;

/**
 * A hook that reads what the socket keeps in the query cache. Every row on screen reads it several
 * times, and `useQuery` would build an observer for each, which made a search slow to draw.
 */
export function cachedAt<Data>(key: QueryKey): UseCached<Data> {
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
