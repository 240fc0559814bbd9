import { QueryClient } from "@tanstack/react-query";
import type { SeriesId } from "@/lib/protocol/socket";
import type { FeedFilter, ObjectsFilter } from "./fetched-lists";

/** Where the stream keeps things in the query cache. All that HTTP fills is under `fetched`. */
export const queryKeys = {
  state: ["state"],
  answers: ["answers"],
  /** When each followed node was last probed. */
  seen: ["seen"],
  link: ["link"],
  lab: ["lab"],
  series: (id: SeriesId) => ["series", id],
  fetched: ["fetched"],
  feeds: ["fetched", "feed"],
  feed: (filter: FeedFilter) => ["fetched", "feed", filter],
  objectLists: ["fetched", "objects"],
  objects: (filter: ObjectsFilter) => ["fetched", "objects", filter],
  resyncDiff: (recording: string, seq: number) => ["fetched", "resync", recording, seq],
  /** A prefix: all under it is fetched again when a note changes. */
  notes: ["fetched", "notes"],
  incidents: ["fetched", "incidents"],
  alerts: ["fetched", "alerts"],
  /** What was fetched for a past moment. The socket leaves these alone. */
  replay: ["replay"],
  replayed: (recording: string, route: string, params: object) => [
    "replay",
    recording,
    route,
    params,
  ],
  noFrame: ["replay", "no frame"],
} as const;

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
  queries.setQueryDefaults(queryKeys.answers, { gcTime: Infinity });
  queries.setQueryDefaults(queryKeys.seen, { gcTime: Infinity });
  queries.setQueryDefaults(queryKeys.link, { gcTime: Infinity });
  queries.setQueryDefaults(queryKeys.lab, { gcTime: Infinity });
  // A list is kept current only while it is on screen.
  queries.setQueryDefaults(queryKeys.fetched, { gcTime: 0 });
  // These are fetched just before their frame is drawn, and a retry would hold that up.
  queries.setQueryDefaults(queryKeys.replay, { gcTime: 10_000, retry: false });
  return queries;
}
