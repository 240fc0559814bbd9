import { useQueryClient } from "@tanstack/react-query";
import { useCallback } from "react";
import { emptyState, type State } from "@/lib/core/state";
import type { ServerRun } from "@/lib/kinds/run/run";
import { cachedAt } from "./cached-at";
import { queryKeys } from "./query-keys";
import type { Link } from "./stream-client";

// These tell of the server as it is now, wherever the cursor is. Views use `use-stream` instead.

export const connecting: Link = { status: "connecting" };

export const useCachedLink = cachedAt<Link>(queryKeys.link);
export const useCachedState = cachedAt<State>(queryKeys.state);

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
