import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import type { Card, CardRange, CardTimeline } from "@/lib/embed/card";
import type { State } from "@/lib/state";
import { fetchApi } from "../stream/fetch-api";
import { queryKeys } from "../stream/query-keys";
import { useClock } from "../stream/use-stream";
import { longestLag } from "../timeline/use-timeline";

/** A card's lanes. They are asked for again only when the socket has told of later events. */
export function useCardTimeline({ view, q }: Card, range: CardRange) {
  const queries = useQueryClient();
  const seqNow = () => queries.getQueryData<State>(queryKeys.state)?.seq;
  const query = useQuery({
    queryKey: [...queryKeys.fetched, "card", view, q, range],
    async queryFn({ signal }) {
      const seq = seqNow();
      const params = { card: view, q, range };
      return { ...(await fetchApi<CardTimeline>("card/timeline", params, signal)), seq };
    },
  });

  const { asOf } = useClock();
  const catchUp = useEffectEvent((now: number) => {
    const { data, isFetching, refetch } = query;
    if (!data || isFetching || data.seq === seqNow()) return;
    if (now - data.kept.to >= longestLag(data.bucketMs)) void refetch();
  });
  useEffect(() => catchUp(asOf), [asOf]);
  return query;
}
