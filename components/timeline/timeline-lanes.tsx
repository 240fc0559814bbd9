import type { Interval } from "@/lib/recent/spans";
import { noFilter } from "@/lib/timeline/timeline";
import { around } from "@/lib/timeline/zoom";
import { useNotes } from "../notes/use-notes";
import { useReplay } from "../replay/use-replay";
import { Fetched } from "../ui/fetched";
import { Lanes } from "./lanes";
import { useTimeline } from "./use-timeline";
import { useBuckets } from "./use-width";

/** A range's lanes, gaps, notes and cursor, with nothing to operate. It scales with the root font. */
export function TimelineLanes(props: { range: Interval }) {
  const range = around(props.range, 0);
  const { seek } = useReplay();
  const { query, known = range } = useTimeline({ range, filter: noFilter, buckets: useBuckets() });
  const { data: notes = [] } = useNotes(range);
  return (
    <Fetched query={{ ...query, isRefetching: false }} what="the timeline">
      {(timeline) => (
        <Lanes
          {...{ timeline, range, known, notes }}
          onNote={({ from }) => seek(Date.parse(from))}
        />
      )}
    </Fetched>
  );
}
