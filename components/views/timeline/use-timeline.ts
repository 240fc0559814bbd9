import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useRecording, useReplay } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useLiveLink } from "@/components/data/stream/use-live";
import type { State } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { HINDSIGHT_MS, type Timeline, type TimelineFilter } from "@/lib/timeline/timeline";
import { lengthOf, type Interval } from "@/lib/util/interval";
import { filterParams } from "./use-filter";

/** A range that follows the clock asks for a little more, to reach the server's own present. */
const AHEAD_MS = 2000;
const LONGEST_LAG_MS = 30_000;

/** A long range is dear to ask for, and half a bucket's lag cannot be seen in it. */
export function longestLag(bucketMs: number): number {
  return Math.min(bucketMs / 2, LONGEST_LAG_MS);
}

interface Wanted {
  range: Interval;
  following?: boolean;
  filter: TimelineFilter;
  buckets: number;
}

/** A range's timeline. It is asked for again only when the socket has told of later events. */
export function useTimeline({ range, following = false, filter, buckets }: Wanted) {
  const queries = useQueryClient();
  const { key, path } = useRecording();
  const isOwn = useReplay().incident === undefined;
  const link = useLiveLink();
  const heardAt = link.status === "connecting" ? 0 : link.heardAt;
  const params = { ...filterParams(filter), buckets };

  const query = useQuery({
    queryKey: [...queryKeys.fetched, "timeline", key, following ? lengthOf(range) : range, params],
    queryFn({ signal }) {
      const times = {
        from: isoTime(range.from),
        to: isoTime(range.to + (following ? AHEAD_MS : 0)),
      };
      return fetchApi<Timeline>(path("timeline"), { ...times, ...params }, signal);
    },
    placeholderData: (held, before) => (before?.queryKey.includes(key) ? held : undefined),
  });
  const { data, error, isFetching, refetch } = query;

  const catchUp = useEffectEvent((now: number) => {
    if (!data || !isOwn || error || isFetching) return;
    const isOpen = following || data.to + HINDSIGHT_MS > data.kept.to;
    const seq = queries.getQueryData<State>(queryKeys.state)?.seq;
    const isBehind = seq !== data.seq || (following && data.to < data.kept.to);
    const isDue = now - data.kept.to >= longestLag(data.bucketMs);
    if (isOpen && isBehind && isDue) void refetch();
  });
  useEffect(() => catchUp(heardAt), [heardAt]);

  const reachesNow = data !== undefined && isOwn && !error && data.to >= data.kept.to;
  const asOf = link.status === "live" ? link.now : heardAt;
  return {
    query,
    /** The moments that something is known of. */
    known: data && { from: data.kept.from, to: Math.max(data.kept.to, reachesNow ? asOf : 0) },
  };
}
