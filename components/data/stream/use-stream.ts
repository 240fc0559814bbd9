import {
  skipToken,
  useQuery,
  useQueryClient,
  type QueryFunction,
  type QueryKey,
  type SkipToken,
} from "@tanstack/react-query";
import { narrow } from "@/lib/core/selection";
import { emptyState, type State } from "@/lib/core/state";
import { nodeKey, type UpstreamNode } from "@/lib/kinds/node/node";
import type { SeriesPage } from "@/lib/protocol/answers";
import type { PageState } from "@/lib/protocol/page/page";
import type { Point, SeriesId } from "@/lib/protocol/socket";
import { useSelector } from "../address/use-labels";
import { seriesRange, type Frame } from "../replay/frame";
import { useIsLive, usePreload, useShown, type Shown } from "../replay/use-replay";
import { fetchApi } from "./fetch-api";
import { queryKeys } from "./query-cache";
import type { Link } from "./stream-client";
import { useFollow } from "./stream-provider";
import {
  connecting,
  useCachedLink,
  useCachedSeen,
  useCachedState,
  useLiveStatus,
} from "./use-live";

// Every hook here answers as of the cursor, so that a view need not know whether it is live.

const noPoints: Point[] = [];

/** One part of the state. The component renders again only when that part changes. */
export function usePart<Part extends Exclude<keyof State, "nodes">>(part: Part): State[Part] {
  const { status, frame } = useShown();
  const data = useCachedState((state) => state[part], status === "live");
  return (status === "live" ? data : frame?.state[part]) ?? emptyState[part];
}

/** All that a page holds of the state. The component renders again at each change, and each heartbeat. */
export function useShownState(): PageState {
  const { status, frame } = useShown();
  const data = useCachedState((state) => state, status === "live");
  return ((status === "live" ? data : frame?.state) ?? emptyState) as PageState;
}

/** The rows that the label filter takes in, for lists and counts. */
export function useSelected(): PageState {
  return narrow(useShownState(), useSelector()) as PageState;
}

/** A card holds its whole state, and is always live. */
export function useCardState(): State {
  return useCachedState((state) => state) ?? emptyState;
}

/** When a node was last probed. While it is followed live, that is later than its row says. */
export function useObservedAt(node: UpstreamNode): string | null {
  const [key, recorded] = [nodeKey(node), node.observedAt];
  useFollow("nodes", key);
  const seen = useCachedSeen(
    (all) => all.find((each) => each.key === key)?.observedAt,
    useIsLive(),
  );
  return recorded && seen && seen > recorded ? seen : recorded;
}

/** How fresh the state is. While live, it renders the component again every second. */
export function useLink(): Link {
  const shown = useShown();
  const data = useCachedLink((link) => link, shown.status === "live");
  return replayedLink(shown) ?? data ?? connecting;
}

export function useLinkStatus(): Link["status"] {
  const live = useLiveStatus();
  return replayedLink(useShown())?.status ?? live;
}

/** A recorded moment is current as of itself. One in a gap is as stale as a link that is lost. */
function replayedLink({ status, frame }: Shown): Link | undefined {
  if (!frame) return status === "live" ? undefined : connecting;
  const { at: now, gap } = frame;
  return gap
    ? { status: "reconnecting", now, heardAt: Date.parse(gap.from) }
    : { status: "live", now, heardAt: now };
}

/**
 * The server's time, every second, or the cursor's. `now` tells how long ago something was. `asOf`
 * stops when the link does, and tells how long a state has lasted, since nobody knows that it
 * lasted longer.
 */
export function useClock(): { now: number; asOf: number } {
  const link = useLink();
  const shown = useShown();
  if (link.status === "connecting") {
    const now = shown.status === "live" ? 0 : shown.at;
    return { now, asOf: now };
  }
  return { now: link.now, asOf: link.status === "live" ? link.now : link.heardAt };
}

export function useSeries(id: SeriesId): Point[] {
  useFollow("series", id);
  const live = { queryKey: queryKeys.series(id), queryFn: skipToken } as const;
  return useAsOfCursor(live, (frame) => recordedSeries(frame, id)).data ?? noPoints;
}

function recordedSeries({ recording, at }: Frame, id: SeriesId) {
  const params = { id, ...seriesRange(at) };
  return {
    queryKey: queryKeys.replayed(recording.key, "series", params),
    queryFn: async ({ signal }: { signal: AbortSignal }) =>
      (await fetchApi<SeriesPage>(recording.path("series"), params, signal)).points,
  };
}

interface Source<Data> {
  queryKey: QueryKey;
  queryFn: QueryFunction<Data> | SkipToken;
}

/** The `live` query, or in replay the `recorded` one of the frame. Neither stands in for the other. */
export function useAsOfCursor<Data>(live: Source<Data>, recorded: (frame: Frame) => Source<Data>) {
  const queries = useQueryClient();
  const { status, frame } = useShown();
  usePreload((next) => queries.query(recorded(next)));
  const awaited: Source<Data> = { queryKey: queryKeys.noFrame, queryFn: skipToken };
  return useQuery(status === "live" ? live : frame ? recorded(frame) : awaited);
}
