import { skipToken, useQuery } from "@tanstack/react-query";
import { emptyState, type ServerRun, type State } from "@/lib/state";
import { queryKeys } from "./query-keys";
import type { Link } from "./stream-client";

// These tell of the server as it is now, wherever the cursor is. Views use `use-stream` instead.

export const connecting: Link = { status: "connecting" };

/** Renders the component again every second. */
export function useLiveLink(): Link {
  return useQuery<Link>({ queryKey: queryKeys.link, queryFn: skipToken }).data ?? connecting;
}

export function useLiveRun(): ServerRun {
  const select = (state: State) => state.run;
  return useQuery({ queryKey: queryKeys.state, queryFn: skipToken, select }).data ?? emptyState.run;
}
