import type { ReactNode } from "react";
import { useReplay } from "@/components/data/replay/use-replay";
import { Fetched } from "@/components/ui/fetched";
import { noFilter, type TimelineLane } from "@/lib/timeline/timeline";
import { around } from "@/lib/timeline/zoom";
import type { Interval } from "@/lib/util/interval";
import { useNotes } from "../notes/use-notes";
import { Lanes } from "./lanes";
import { useTimeline } from "./use-timeline";
import { useBuckets } from "./use-width";

interface Props {
  range: Interval;
  /** Leaves only these lanes, and no notes. */
  shows?: (lane: TimelineLane) => boolean;
  /** Drawn over the lanes, given the range that they show. */
  overlay?: (range: Interval) => ReactNode;
}

/** A range's lanes, gaps, notes and cursor, with nothing to operate. It scales with the root font. */
export function TimelineLanes({ shows, overlay, ...props }: Props) {
  const range = around(props.range, 0);
  const { seek } = useReplay();
  const { query, known = range } = useTimeline({ range, filter: noFilter, buckets: useBuckets() });
  const { data: notes = [] } = useNotes(range);
  return (
    <Fetched query={{ ...query, isRefetching: false }} what="the timeline">
      {(timeline) => (
        <Lanes
          {...{ range, known }}
          timeline={shows ? { ...timeline, lanes: timeline.lanes.filter(shows) } : timeline}
          notes={shows ? undefined : notes}
          overlay={overlay?.(range)}
          onNote={({ from }) => seek(Date.parse(from))}
        />
      )}
    </Fetched>
  );
}
