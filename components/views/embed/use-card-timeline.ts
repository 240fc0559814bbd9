import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import type { Card, CardRange, CardTimeline } from "@/lib/protocol/cards/card";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-keys";
import { useClock, usePart } from "@/components/data/stream/use-stream";
import { longestLag } from "../timeline/use-timeline";

/** A card's lanes. They are asked for again only when the socket has told of later events. */
export function useCardTimeline({ view, q }: Card, range: CardRange) {
  const seq = usePart("seq");
  const { asOf } = useClock();
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: [...queryKeys.fetched, "card", view, q, range],
    async queryFn({ signal }) {
      const params = { card: view, q, range };
      return { ...(await fetchApi<CardTimeline>("card/timeline", params, signal)), seq };
    },
  });
  const isCurrent = data?.seq === seq;

  const catchUp = useEffectEvent((now: number) => {
    if (!data || isCurrent || isFetching) return;
    if (now - data.kept.to >= longestLag(data.bucketMs)) void refetch();
  });
  useEffect(() => catchUp(asOf), [asOf]);

  // A lane's last state is drawn on only for as long as nothing is known to have happened.
  const [currentAt, setCurrentAt] = useState(0);
  if (isCurrent && currentAt !== asOf) setCurrentAt(asOf);
  return { data, error, knownUntil: Math.max(data?.kept.to ?? 0, currentAt) };
}
