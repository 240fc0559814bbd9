import { useQuery } from "@tanstack/react-query";
import type { Incident } from "@/lib/protocol/answers";
import { intervalOf, type Interval } from "@/lib/util/interval";
import { fetchApi } from "../stream/fetch-api";
import { queryKeys } from "../stream/query-cache";
import { useLiveLink } from "../stream/use-live";
import { incidentRoute } from "./frame";
import { useReplay } from "./use-replay";

/** Retention moves the oldest moment, and no event tells of that. */
const OLDEST_EVERY_MS = 60_000;

interface Kept extends Interval {
  /** Absent for the server's own history, whose `to` is only when it was asked for. */
  incident?: Incident;
}

/** What an incident holds, or else what the server's own history does. */
export function useKept(id: string | undefined) {
  return useQuery({
    queryKey: [...queryKeys.incidents, "kept", id],
    queryFn: async ({ signal }): Promise<Kept> => {
      if (id === undefined) return intervalOf(await fetchApi("extent", {}, signal));
      const incident = await fetchApi<Incident>(incidentRoute(id), {}, signal);
      return { ...intervalOf(incident), incident };
    },
    // The page that tells of a failure uses this too, and asking again would take that page away.
    retryOnMount: false,
    refetchInterval: id === undefined && OLDEST_EVERY_MS,
  });
}

/** The moments that the cursor can go to. In the server's own history, `to` moves every second. */
export function useExtent(): Interval | undefined {
  const { data: kept } = useKept(useReplay().incident);
  const link = useLiveLink();
  if (!kept || kept.incident || link.status === "connecting") return kept;
  return { from: kept.from, to: Math.max(kept.to, link.heardAt) };
}
