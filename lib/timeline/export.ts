import { isoTime } from "../model/fields";
import { formatLabels } from "../model/labels";
import type { Note } from "../model/note";
import { plural } from "../util/format";
import { entryFilter, inOrder, noteEntry } from "./entries";
import { laneKinds, type Timeline, type TimelineEntry, type TimelineFilter } from "./timeline";

/** A timeline as it leaves Watchglass. */
export interface TimelineExport extends Pick<Timeline, "from" | "to" | "suggestions"> {
  title: string;
  /** With the notes among them. */
  entries: TimelineEntry[];
  /** Each way in which this is less than all that happened in the range. */
  caveats: string[];
}

export function toExport(
  title: string,
  timeline: Timeline,
  notes: readonly Note[],
  filter: TimelineFilter,
): TimelineExport {
  const { from, to, kept, suggestions, moreSuggestions, unsearched } = timeline;
  const entries = inOrder([
    ...timeline.entries,
    ...notes.map(noteEntry).filter(entryFilter(filter)),
  ]);
  const counted = entries.reduce((sum, { count = 0 }) => sum + count, 0);
  const caveats = [
    from < kept.from && `Nothing is kept from before ${isoTime(kept.from)}.`,
    to > kept.to && `Nothing is recorded after ${isoTime(kept.to)}.`,
    filter.q !== "" && `Only what matches "${filter.q}" is listed.`,
    filter.labels !== undefined && `Only what concerns ${formatLabels(filter.labels)} is listed.`,
    filter.kinds.length < laneKinds.length &&
      `Only ${filter.kinds.join(", ")} and gaps are listed.`,
    counted > 0 &&
      `${plural(counted, "event")} in dense stretches are counted, not listed. A shorter range lists them.`,
    unsearched > 0 && `${plural(unsearched, "change")} in dense stretches were not searched.`,
    moreSuggestions > 0 && `The suggested incidents leave out the earliest ${moreSuggestions}.`,
  ].filter((caveat) => caveat !== false);
  return { title, from, to, suggestions, entries, caveats };
}
