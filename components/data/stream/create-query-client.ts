import { QueryClient } from "@tanstack/react-query";
import { queryKeys } from "./query-keys";

/** A cache that the socket keeps current, so nothing in it expires or is polled. */
export function createQueryClient(): QueryClient {
  const queries = new QueryClient({
    defaultOptions: {
      queries: {
        staleTime: Infinity,
        // The stream client asks again, once it has heard that the server is there.
        retry: false,
        // A server on this machine is in reach while the browser thinks that it is offline.
        networkMode: "always",
        refetchOnWindowFocus: false,
        // The reducer already shares what has not changed.
        structuralSharing: false,
      },
      mutations: { networkMode: "always" },
    },
  });
  queries.setQueryDefaults(queryKeys.state, { gcTime: Infinity });
  queries.setQueryDefaults(queryKeys.link, { gcTime: Infinity });
  queries.setQueryDefaults(queryKeys.lab, { gcTime: Infinity });
  // A list is kept current only while it is on screen.
  queries.setQueryDefaults(queryKeys.fetched, { gcTime: 0 });
  // These are fetched just before their frame is drawn, and a retry would hold that up.
  queries.setQueryDefaults(queryKeys.replay, { gcTime: 10_000, retry: false });
  return queries;
}
