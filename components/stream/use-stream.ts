import { skipToken, useQuery } from "@tanstack/react-query";
import type { Point, SeriesId } from "@/lib/protocol";
import { emptyState, type State } from "@/lib/state";
import { queryKeys } from "./query-keys";
import type { Link } from "./stream-client";
import { useFollow } from "./stream-provider";

const connecting: Link = { status: "connecting" };
const noPoints: Point[] = [];

/** One part of the state. The component renders again only when that part changes. */
export function usePart<Part extends keyof State>(part: Part): State[Part] {
  const { data } = useQuery({
    queryKey: queryKeys.state,
    queryFn: skipToken,
    select: (state: State) => state[part],
  });
  return data ?? emptyState[part];
}

/** Renders the component again every second. */
export function useLink(): Link {
  return useQuery<Link>({ queryKey: queryKeys.link, queryFn: skipToken }).data ?? connecting;
}

export function useLinkStatus(): Link["status"] {
  const select = (link: Link) => link.status;
  return useQuery({ queryKey: queryKeys.link, queryFn: skipToken, select }).data ?? "connecting";
}

/**
 * The server's time, every second. `now` tells how long ago something was. `asOf` stops when the
 * link does, and tells how long a state has lasted, since nobody knows that it lasted longer.
 */
export function useClock(): { now: number; asOf: number } {
  const link = useLink();
  if (link.status === "connecting") return { now: 0, asOf: 0 };
  return { now: link.now, asOf: link.status === "live" ? link.now : link.heardAt };
}

export function useSeries(id: SeriesId): Point[] {
  useFollow("series", id);
  return useQuery<Point[]>({ queryKey: queryKeys.series(id), queryFn: skipToken }).data ?? noPoints;
}
