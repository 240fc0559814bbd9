import { useMemo } from "react";
import { setParams, useParam } from "@/components/data/address/address";
import { useGroupLabel, useSelector } from "@/components/data/address/use-labels";
import { isoTime } from "@/lib/model/fields";
import { formatLabels } from "@/lib/model/labels";
import { laneKinds, type TimelineFilter } from "@/lib/timeline/timeline";
import { parseRange } from "@/lib/timeline/zoom";
import type { Interval } from "@/lib/util/interval";

export function useFilter(): TimelineFilter {
  const [q = "", lanes, expand] = [useParam("q"), useParam("lanes"), useParam("expand")];
  const [labels, group] = [useSelector(), useGroupLabel()];
  return useMemo(() => {
    const kinds = laneKinds.filter((kind) => lanes?.split(",").includes(kind));
    return {
      q,
      kinds: kinds.length > 0 ? kinds : laneKinds,
      expand: expand?.split(",") ?? [],
      labels,
      group,
    };
  }, [q, lanes, expand, labels, group]);
}

/** A filter as both the address and the API take it. */
export function filterParams({ q, kinds, expand, labels, group }: TimelineFilter) {
  const lanes = kinds.length === laneKinds.length ? undefined : kinds.join();
  return { q, lanes, expand: expand.join(), labels: formatLabels(labels), group };
}

/** The brushed range. */
export function useSelection(): Interval | undefined {
  const text = useParam("select");
  return useMemo(() => parseRange(...(text?.split("/", 2) ?? [])), [text]);
}

export function select(range: Interval | undefined): void {
  setParams({ select: range && `${isoTime(range.from)}/${isoTime(range.to)}` });
}
