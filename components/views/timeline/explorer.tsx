import type { KeyboardEvent } from "react";
import { setParams } from "@/components/data/address/address";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useReplay } from "@/components/data/replay/use-replay";
import { cx } from "@/components/ui/cx";
import { Mark, Status } from "@/components/ui/status";
import type { Note } from "@/lib/model/note";
import {
  bucketOf,
  entriesOf,
  MOST_EXPANDED,
  spanNear,
  tickNear,
  type Timeline,
  type TimelineLane,
} from "@/lib/timeline/timeline";
import { around, SHORTEST_MS } from "@/lib/timeline/zoom";
import { formatDuration, formatNumber, formatTime, plural } from "@/lib/util/format";
import { contains, lengthOf, type Interval } from "@/lib/util/interval";
import { leftOf, place } from "./geometry";
import { Flag } from "./lane-plot";
import { laneKey, Lanes } from "./lanes";
import { select, useFilter, useSelection } from "./use-filter";
import { useGestures, type Spot } from "./use-gestures";
import type { ViewRange } from "./use-view-range";

/** The share of the range by which each key moves the cursor. */
const steps: Record<string, number | undefined> = {
  ...{ ArrowLeft: -0.01, ArrowDown: -0.01, PageDown: -0.1, Home: -1 },
  ...{ ArrowRight: 0.01, ArrowUp: 0.01, PageUp: 0.1, End: 1 },
};

interface ExplorerProps {
  timeline: Timeline;
  view: ViewRange;
  known: Interval;
  notes?: readonly Note[];
  /** Sets the cursor, and keeps the range where it is. */
  go: (at: number) => void;
}

/** The lanes, with all that a pointer or a keyboard can do to them. */
export function Explorer({ timeline, view, known, notes, go }: ExplorerProps) {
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

interface PointerTipProps {
  spot: Spot;
  lane: TimelineLane | undefined;
  timeline: Timeline;
  known: Interval;
}

/** What lies under the pointer. The list beside the lanes says the same to a keyboard. */
function PointerTip({ spot, lane, timeline, known }: PointerTipProps) {
  const [zone] = useTimeZone();
  const { at, nearMs, x, y } = spot;
  const gap = timeline.gaps.find((each) => contains(each, at));
  const tick = lane && tickNear(lane, at, nearMs);
  const span = lane && !gap ? spanNear(lane, at, nearMs / 2) : undefined;
  const isKept = contains(known, at);
  if (isKept && !gap && !tick && !span) return null;
  const during = (part: Interval) =>
    `${formatTime(part.from, zone, at)} to ${formatTime(part.to, zone, at)} · ${formatDuration(lengthOf(part))}`;

  return (
    <div
      aria-hidden
      style={{ left: x, top: y }}
      className={cx(
        "card pointer-events-none fixed z-30 mt-4 w-max max-w-72 space-y-0.5 px-2.5 py-1.5 text-xs wrap-anywhere shadow-md",
        x > window.innerWidth - 320 ? "-translate-x-full" : "ml-3",
      )}
    >
      {(tick ?? span) && <p className="font-medium">{lane?.name}</p>}
      {!isKept && <p>Nothing is kept of this time</p>}
      {gap && <p>Not observed, {during(gap)}</p>}
      {span && isKept && (
        <p>
          <Status reading={span.reading} /> <span className="block text-muted">{during(span)}</span>
        </p>
      )}
      {tick && (
        <p className="flex items-center gap-1.5">
          <Mark of={tick.mark} className="size-3" />
          {lane.kind === "changes" && tick.count > 1
            ? `${plural(tick.count, "change")} in ${formatDuration(timeline.bucketMs)}`
            : `${tick.label}${tick.count > 1 ? `, and ${formatNumber(tick.count - 1)} more` : ""}`}
        </p>
      )}
    </div>
  );
}
