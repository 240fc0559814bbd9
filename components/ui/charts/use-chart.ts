import { skipToken, useQuery } from "@tanstack/react-query";
import { useLongRange, useTimeWindow } from "@/components/data/address/use-preferences";
import { useRecording } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useSeries } from "@/components/data/stream/use-stream";
import type { Reading } from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import type { Trail } from "@/lib/model/trail";
import { buckets, type Trend } from "@/lib/protocol/series";
import { BUCKET_MS, type Point, type SeriesId } from "@/lib/protocol/socket";
import { spans, unobserved } from "@/lib/timeline/spans";
import { presets } from "@/lib/timeline/zoom";
import { floorTo, lengthOf, type Interval } from "@/lib/util/interval";

export interface Chart {
  window: Interval;
  stepMs: number;
  /** Each step that is known of. One without samples has no point. */
  steps: { at: number; point?: Point }[];
  unobserved: Interval[];
  /** Why a long range has nothing to draw yet. */
  pending?: string;
}

/** A series over the chosen range: from the socket while that is recent, and else from the history. */
export function useChart(id: SeriesId, trail: Trail<Reading>): Chart {
  const recent = useTimeWindow();
  const points = useSeries(id);
  const long = useLongRange();
  const { key, path } = useRecording();
  // It is asked for again each time that it has moved by a sixtieth.
  const to = long ? floorTo(recent.knownUntil, Math.min(presets[long] / 60, 600_000)) : 0;
  const window = { from: to - (long ? presets[long] : 0), to };
  const params = { id, from: isoTime(Math.max(0, window.from)), to: isoTime(to) };
  const { data, error } = useQuery({
    queryKey: queryKeys.replayed(key, "trend", params),
    queryFn: long ? ({ signal }) => fetchApi<Trend>(path("trend"), params, signal) : skipToken,
  });

  if (!long) {
    const steps = buckets(points, { from: recent.from, to: recent.knownUntil });
    return {
      window: recent,
      stepMs: BUCKET_MS,
      steps,
      unobserved: unobserved(spans(trail, recent), recent),
    };
  }
  if (!data)
    return { window, stepMs: 0, steps: [], unobserved: [], pending: error?.message ?? "Loading" };
  const { stepMs } = data;
  const byTime = new Map(data.points.map((point) => [point.at, point]));
  const steps = Array.from({ length: Math.ceil(lengthOf(window) / stepMs) + 1 }, (_, index) => {
    const at = floorTo(window.from, stepMs) + index * stepMs;
    return { at, point: byTime.get(at) };
  });
  return { window, stepMs, steps, unobserved: data.unobserved };
}
