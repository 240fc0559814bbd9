import { skipToken, useQuery, useQueryClient } from "@tanstack/react-query";
import { useCallback } from "react";
import { emptyState, type ServerRun, type State } from "@/lib/state";
import { queryKeys } from "./query-keys";
import type { Link } from "./stream-client";

// These tell of the server as it is now, wherever the cursor is. Views use `use-stream` instead.

export const connecting: Link = { status: "connecting" };

/** Renders the component again every second. */
export function useLiveLink(): Link {
  return useQuery<Link>({ queryKey: queryKeys.link, queryFn: skipToken }).data ?? connecting;
}

export function useLiveStatus(): Link["status"] {
  const select = (link: Link) => link.status;
  return useQuery({ queryKey: queryKeys.link, queryFn: skipToken, select }).data ?? "connecting";
}

export function useLiveRun(): ServerRun {
  const select = (state: State) => state.run;
  return useQuery({ queryKey: queryKeys.state, queryFn: skipToken, select }).data ?? emptyState.run;
}

/** For handlers: gives the latest moment that the server is known to have reached. */
export function useServerTime(): () => number | undefined {
  const queries = useQueryClient();
  return useCallback(() => {
    const state = queries.getQueryData<State>(queryKeys.state);
    return state && Date.parse(state.at);
  }, [queries]);
}
