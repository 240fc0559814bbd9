import type { KeyboardEvent } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { setParams } from "@/components/data/address/address";
import { useReplay } from "@/components/data/replay/use-replay";
import type { Note } from "@/lib/model/note";
import {
  bucketOf,
  entriesOf,
  MOST_EXPANDED,
  tickNear,
  type Timeline,
} from "@/lib/timeline/timeline";
import { around, SHORTEST_MS } from "@/lib/timeline/zoom";
import { formatTime } from "@/lib/util/format";
import { lengthOf, type Interval } from "@/lib/util/interval";
import { Flag } from "./axis";
import { laneKey, Lanes } from "./lanes";
import { leftOf, place } from "./place";
import { PointerTip } from "./pointer-tip";
import { select, useFilter, useSelection } from "./use-filter";
import { useGestures, type Spot } from "./use-gestures";
import type { ViewRange } from "./use-view-range";

/** The share of the range by which each key moves the cursor. */
const steps: Record<string, number | undefined> = {
  ...{ ArrowLeft: -0.01, ArrowDown: -0.01, PageDown: -0.1, Home: -1 },
  ...{ ArrowRight: 0.01, ArrowUp: 0.01, PageUp: 0.1, End: 1 },
};

interface Props {
  timeline: Timeline;
  view: ViewRange;
  known: Interval;
  notes?: readonly Note[];
  /** Sets the cursor, and keeps the range where it is. */
  go: (at: number) => void;
}

/** The lanes, with all that a pointer or a keyboard can do to them. */
export function Explorer({ timeline, view, known, notes, go }: Props) {
  const { range } = view;
  const [zone] = useTimeZone();
  const { at } = useReplay();
  const { expand } = useFilter();
  const selection = useSelection();
  const laneAt = (spot: Spot) => timeline.lanes.find((lane) => laneKey(lane) === spot.lane);
  const within = (moment: number) => Math.min(Math.max(moment, range.from), range.to, known.to);
  const cursor = within(at ?? range.to);

  function onClick(spot: Spot) {
    const lane = laneAt(spot);
    const tick = lane && tickNear(lane, spot.at, spot.nearMs);
    const [entry] = lane && tick ? entriesOf(tick, lane, timeline) : [];
    const canZoom = lengthOf(range) > SHORTEST_MS;
    if (tick && canZoom && (tick.count > 1 || !entry)) {
      view.show(around(bucketOf(tick, timeline.bucketMs), 1));
      return;
    }
    if (entry) setParams({ event: entry.id });
    go(entry?.at ?? within(spot.at));
  }

  function onBrush(brushed: Interval) {
    view.pin();
    select(brushed);
  }

  function onKeyDown(event: KeyboardEvent) {
    const share = steps[event.key];
    if (share === undefined) return;
    event.preventDefault();
    go(within(cursor + share * lengthOf(range)));
  }

  function onExpand(id: string) {
    const next = expand.includes(id) ? expand.filter((each) => each !== id) : [...expand, id];
    setParams({ expand: next.slice(-MOST_EXPANDED).join() });
  }

  function onNote(note: Note) {
    setParams({ note: note.id });
    go(Date.parse(note.from));
  }

  const { hover, brush = selection, surface } = useGestures(view, { onClick, onBrush });
  const brushed = brush && place(brush, range);
  return (
    <div {...surface} className="h-full touch-pan-y [&_[role=img]]:cursor-crosshair">
      <Lanes
        {...{ timeline, range, known, notes, onNote, onExpand }}
        axis={{
          role: "slider",
          tabIndex: 0,
          "aria-label": "Cursor on the timeline",
          "aria-valuemin": range.from,
          "aria-valuemax": range.to,
          "aria-valuenow": cursor,
          "aria-valuetext": at === undefined ? "Live" : formatTime(at, zone, 0),
          className: "cursor-grab",
          onKeyDown,
          children: hover && (
            <Flag at={hover.at} range={range} className="bg-raised ring-1 ring-faint">
              {formatTime(hover.at, zone, range.from)}
            </Flag>
          ),
        }}
        overlay={
          <>
            {brushed && (
              <span
                data-brush
                style={brushed}
                className="absolute inset-y-0 z-4 border-x border-ink/50 bg-ink/8"
              />
            )}
            {hover && (
              <span
                className="absolute inset-y-0 z-4 w-px bg-muted/60"
                style={{ left: leftOf(hover.at, range) }}
              />
            )}
          </>
        }
      />
      {hover && <PointerTip spot={hover} lane={laneAt(hover)} timeline={timeline} known={known} />}
    </div>
  );
}
