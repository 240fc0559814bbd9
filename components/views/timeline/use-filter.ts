import { useMemo } from "react";
import { setParams, useParam } from "@/components/data/address/address";
import { isoTime } from "@/lib/model/fields";
import { laneKinds, type TimelineFilter } from "@/lib/timeline/timeline";
import { parseRange } from "@/lib/timeline/zoom";
import type { Interval } from "@/lib/util/interval";

export function useFilter(): TimelineFilter {
  const [q = "", lanes, expand] = [useParam("q"), useParam("lanes"), useParam("expand")];
  return useMemo(() => {
    const kinds = laneKinds.filter((kind) => lanes?.split(",").includes(kind));
    return { q, kinds: kinds.length > 0 ? kinds : laneKinds, expand: expand?.split(",") ?? [] };
  }, [q, lanes, expand]);
}

/** A filter as both the address and the API take it. */
export function filterParams({ q, kinds, expand }: TimelineFilter) {
  const lanes = kinds.length === laneKinds.length ? undefined : kinds.join();
  return { q, lanes, expand: expand.join() };
}

/** The brushed range. */
export function useSelection(): Interval | undefined {
  const text = useParam("select");
  return useMemo(() => parseRange(...(text?.split("/", 2) ?? [])), [text]);
}

export function select(range: Interval | undefined): void {
  setParams({ select: range && `${isoTime(range.from)}/${isoTime(range.to)}` });
}
