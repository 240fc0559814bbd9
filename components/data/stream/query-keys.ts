import type { FeedFilter } from "./feed";
import type { ObjectsFilter } from "./object-pages";
import type { SeriesId } from "@/lib/protocol/socket";

/** Where the stream keeps things in the query cache. All that HTTP fills is under `fetched`. */
export const queryKeys = {
  state: ["state"],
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
