import { useExtent } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { Legend } from "@/components/ui/charts/strip";
import { Fetched, Skeleton } from "@/components/ui/fetched";
import { NoMatch } from "@/components/ui/empty";
import { Panel } from "@/components/ui/panel";
import { entryFilter, inOrder, noteEntry } from "@/lib/timeline/entries";
import { around, pan, SHORTEST_MS } from "@/lib/timeline/zoom";
import { lengthOf, middleOf, type Interval } from "@/lib/util/interval";
import { NotesPanel } from "../notes/notes-panel";
import { useNotes } from "../notes/use-notes";
import { EntryList } from "./entry-list";
import { Explorer } from "./explorer";
import { Hints } from "./hints";
import { RangeActions } from "./range-actions";
import { Suggestions } from "./suggestions";
import { Toolbar } from "./toolbar";
import { useFilter, useSelection } from "./use-filter";
import { useTimeline } from "./use-timeline";
import { useViewRange } from "./use-view-range";
import { useBuckets } from "./geometry";

export function TimelineView() {
  const { incident } = useReplay();
  const extent = useExtent();
  if (incident !== undefined && !extent) return <Skeleton what="the timeline" />;
  return <Panels />;
}

function Panels() {
  const { at, seek } = useReplay();
  const view = useViewRange();
  const filter = useFilter();
  const selection = useSelection();
  const { range, settled } = view;
  const following = view.following !== undefined;
  const { query, known = range } = useTimeline({
    range: settled,
    following,
    filter,
    buckets: useBuckets(),
  });
  const { data: timeline } = query;
  const notes = useNotes(range);

  const shownNotes = notes.data?.filter((note) => entryFilter(filter)(noteEntry(note)));
  const inRange = ({ from, to }: Interval) => to >= range.from && from <= range.to;

  const entries = inOrder([...(timeline?.entries ?? []), ...(shownNotes ?? []).map(noteEntry)]);

  function go(moment: number) {
    view.pin();
    seek(moment);
  }
  const zoomTo = (wanted: Interval) => view.show(around(wanted, 0.05));
  const scope = JSON.stringify([
    view.following ?? [timeline?.from, timeline?.to],
    filter,
    query.isPlaceholderData,
  ]);
  const lists = { scope, go, today: range.to };
  // Catching up is the timeline's usual state, and not worth a notice.
  const fetched = { ...query, isRefetching: false };

  return (
    <div className="flex min-h-0 flex-col gap-3 p-3 max-xl:shrink-0 sm:px-5 sm:pb-5 xl:flex-1">
      <h1 className="sr-only">Timeline</h1>
      <Toolbar view={view} />
      <div className="grid min-h-0 flex-1 gap-3 xl:grid-cols-[minmax(0,1fr)_27rem] xl:grid-rows-1">
        <div className="flex min-w-0 flex-col gap-3">
          <section
            aria-label="Lanes"
            aria-busy={query.isPlaceholderData}
            className="card flex min-h-0 flex-1 flex-col"
          >
            <RangeActions view={view} />
            <div className="min-h-0 flex-1 overflow-x-clip overflow-y-auto">
              <Fetched query={fetched} what="the timeline">
                {(loaded) =>
                  loaded.lanes.length === 0 &&
                  (filter.q !== "" || filter.labels) &&
                  !shownNotes?.length ? (
                    <NoMatch what="lane" params={["q", "lanes", "labels"]} />
                  ) : (
                    <Explorer
                      {...{ view, known, go }}
                      timeline={loaded}
                      notes={filter.kinds.includes("notes") ? (shownNotes ?? []) : undefined}
                    />
                  )
                }
              </Fetched>
            </div>
            <div className="flex items-center justify-between gap-4 border-t py-1.5 pr-2 pl-4">
              <Legend className="" />
              <Hints />
            </div>
          </section>
          <NotesPanel
            notes={notes}
            reveal={(time) =>
              inRange(time) ||
              view.show(pan(range, (time.from - middleOf(range)) / lengthOf(range)))
            }
            target={selection ?? { from: at ?? Math.min(range.to, known.to) }}
            today={lists.today}
            go={go}
          />
        </div>
        <div className="flex min-w-0 flex-col gap-3">
          <Panel title="Suggested incidents" className="max-h-96 shrink-0 xl:max-h-[45%]">
            <div tabIndex={0} className="flex min-h-0 flex-1 flex-col overflow-y-auto">
              <Fetched query={fetched} what="the suggested incidents">
                {({ suggestions, moreSuggestions }) => (
                  <Suggestions
                    {...lists}
                    suggestions={suggestions.filter(inRange)}
                    more={moreSuggestions}
                    zoomTo={zoomTo}
                  />
                )}
              </Fetched>
            </div>
          </Panel>
          <Panel title="What happened" className="min-h-96 flex-1 xl:min-h-0">
            <div className="relative flex-1">
              <Fetched query={fetched} what="what happened">
                {({ unsearched }) => (
                  <EntryList
                    {...{ ...lists, following, unsearched }}
                    entries={entries.filter(({ at: from, to = from }) => inRange({ from, to }))}
                    zoomTo={lengthOf(range) > SHORTEST_MS ? zoomTo : undefined}
                  />
                )}
              </Fetched>
            </div>
          </Panel>
        </div>
      </div>
    </div>
  );
}
