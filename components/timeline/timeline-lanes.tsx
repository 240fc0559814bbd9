import type { ReactNode } from "react";
import type { Interval } from "@/lib/recent/spans";
import { laneKinds, noFilter, type LaneKind } from "@/lib/timeline/timeline";
import { around } from "@/lib/timeline/zoom";
import { useNotes } from "../notes/use-notes";
import { useReplay } from "../replay/use-replay";
import { Fetched } from "../ui/fetched";
import { Lanes } from "./lanes";
import { useTimeline } from "./use-timeline";
import { useBuckets } from "./use-width";

interface Props {
  range: Interval;
  kinds?: readonly LaneKind[];
  /** Drawn over the lanes, given the range that they show. */
  overlay?: (range: Interval) => ReactNode;
}

/** A range's lanes, gaps, notes and cursor, with nothing to operate. It scales with the root font. */
export function TimelineLanes({ kinds = laneKinds, overlay, ...props }: Props) {
  const range = around(props.range, 0);
  const { seek } = useReplay();
  const filter = { ...noFilter, kinds };
  const { query, known = range } = useTimeline({ range, filter, buckets: useBuckets() });
  const { data: notes = [] } = useNotes(range);
  return (
    <Fetched query={{ ...query, isRefetching: false }} what="the timeline">
      {(timeline) => (
        <Lanes
          {...{ timeline, range, known }}
          notes={kinds.includes("notes") ? notes : undefined}
          overlay={overlay?.(range)}
          onNote={({ from }) => seek(Date.parse(from))}
        />
      )}
    </Fetched>
  );
}
