import { QueryClient } from "@tanstack/react-query";
import { queryKeys } from "./query-keys";

/** A cache that the socket keeps current, so nothing in it expires or is polled. */
export function createQueryClient(): QueryClient {
  const queries = new QueryClient({
    defaultOptions: {
      queries: {
        staleTime: Infinity,
        retry: 1,
        // A server on this machine is in reach while the browser thinks that it is offline.
        networkMode: "always",
        refetchOnWindowFocus: false,
        // The reducer already shares what has not changed.
        structuralSharing: false,
      },
    },
  });
  queries.setQueryDefaults(queryKeys.state, { gcTime: Infinity });
  queries.setQueryDefaults(queryKeys.link, { gcTime: Infinity });
  // A list is kept current only while it is on screen.
  queries.setQueryDefaults(queryKeys.fetched, { gcTime: 0 });
  return queries;
}
