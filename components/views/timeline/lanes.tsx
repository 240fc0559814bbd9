import { ChevronRight } from "lucide-react";
import { useRef, type ComponentProps, type ReactNode } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useReplay } from "@/components/data/replay/use-replay";
import { cx } from "@/components/ui/cx";
import { Fetched } from "@/components/ui/fetched";
import { GroupHeading } from "@/components/ui/group-heading";
import { Name } from "@/components/ui/name";
import type { Note } from "@/lib/model/note";
import { laneTitles, noFilter, type Timeline, type TimelineLane } from "@/lib/timeline/timeline";
import { around } from "@/lib/timeline/zoom";
import { compareNames, formatTime } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { contains, lengthOf, type Interval } from "@/lib/util/interval";
import { NotesLane } from "../notes/notes-lane";
import { useNotes } from "../notes/use-notes";
import { columns, leftOf, place, useBuckets, useWidth } from "./geometry";
import { AxisLabels, Flag, LanePlot, ticksFor, type AxisTick } from "./lane-plot";
import { useTimeline } from "./use-timeline";

/** The cursor's flag hides the labels that are nearer than this. */
const FLAG_REM = 3.6;

interface LanesProps {
  timeline: Timeline;
  range: Interval;
  known: Interval;
  /** Without these there is no lane of notes. */
  notes?: readonly Note[];
  onNote: (note: Note) => void;
  onExpand?: (upstream: string) => void;
  /** For the axis, and for what lies on it and over the lanes. */
  axis?: ComponentProps<"div">;
  overlay?: ReactNode;
}

export function laneKey({ kind, parent, id }: TimelineLane): string {
  return JSON.stringify([kind, parent, id]);
}

/** Every lane on one axis, with the gaps and the cursor across them. All sizes are in rem. */
export function Lanes({
  timeline,
  range,
  known,
  notes,
  onNote,
  onExpand,
  axis,
  overlay,
}: LanesProps) {
  const [zone] = useTimeZone();
  const { at } = useReplay();
  const plot = useRef<HTMLDivElement>(null);
  const width = useWidth(plot);
  const ticks = ticksFor(range, width, zone);
  const { bucketMs, kept, gaps, lanes } = timeline;
  const expanded = new Set(lanes.map(({ parent }) => parent));
  const unknown = [...gaps, { from: range.from, to: known.from }, { from: known.to, to: range.to }];
  const cursor = at !== undefined && contains(range, at) ? at : undefined;
  const isClear = (tick: AxisTick) =>
    cursor === undefined || (width * Math.abs(tick.at - cursor)) / lengthOf(range) > FLAG_REM;

  return (
    <div className="@container flex min-h-full flex-col select-none">
      <div className="relative isolate flex flex-1 flex-col [--names:7.5rem] @max-2xl:text-xs @2xl:[--names:17rem]">
        <div className={cx(columns, "sticky top-0 z-6 border-b bg-surface")}>
          <span className="self-end pb-1.5 pl-4 text-2xs text-muted">
            {formatTime(range.from, zone, 0).slice(0, 10)}
          </span>
          <div {...axis} data-axis className={cx("relative h-8", axis?.className)}>
            <AxisLabels ticks={ticks.filter(isClear)} range={range} />
            {cursor !== undefined && (
              <Flag at={cursor} range={range} className="bg-ink text-surface">
                {formatTime(cursor, zone)}
              </Flag>
            )}
            {axis?.children}
          </div>
        </div>

        <div className={cx(columns, "pointer-events-none absolute inset-0")}>
          <div ref={plot} data-plot className="relative col-start-2">
            {ticks.map((tick) => (
              <span
                key={tick.at}
                className="absolute inset-y-0 w-px bg-line/60"
                style={{ left: leftOf(tick.at, range) }}
              />
            ))}
            {unknown.map((gap, index) => {
              const style = place(gap, range);
              const look =
                "absolute inset-y-0 z-1 min-w-0.5 bg-surface after:hatched after:absolute after:inset-0 after:opacity-70";
              return style && <span key={index} data-gap className={look} style={style} />;
            })}
            {overlay}
            {cursor !== undefined && (
              <span
                data-cursor
                className="absolute inset-y-0 z-5 w-0.5 -translate-x-1/2 bg-ink"
                style={{ left: leftOf(cursor, range) }}
              />
            )}
          </div>
        </div>

        {notes && (
          <Group title="Notes">
            <li className={columns}>
              <span />
              <NotesLane notes={notes} range={range} onNote={onNote} />
            </li>
          </Group>
        )}
        {sectionsOf(lanes).map(({ heading, isFirst, kind, own }) => (
          <Group
            key={`${heading} ${kind}`}
            heading={isFirst ? heading : ""}
            title={laneTitles.get(kind) ?? kind}
          >
            {own.map((lane) => (
              <li
                key={laneKey(lane)}
                data-lane={laneKey(lane)}
                className={cx(columns, "hover:bg-sunken/60")}
              >
                <LaneName lane={lane} isOpen={expanded.has(lane.id)} onExpand={onExpand} />
                <LanePlot {...{ lane, range, bucketMs, kept }} knownUntil={known.to} />
              </li>
            ))}
          </Group>
        ))}
      </div>
    </div>
  );
}

/** By group, where there are any, and then by kind. What is nobody's comes first, under no heading. */
function sectionsOf(lanes: TimelineLane[]) {
  const isUnlabelled = (heading: string) => Number(heading !== "" && !heading.includes("="));
  return [...groupBy(lanes, ({ heading = "" }) => heading)]
    .sort(([a], [b]) => isUnlabelled(a) - isUnlabelled(b) || compareNames(a, b))
    .flatMap(([heading, all]) =>
      [...groupBy(all, ({ kind }) => kind)].map(([kind, own], index) => ({
        heading,
        isFirst: index === 0,
        kind,
        own,
      })),
    );
}

function Group({
  heading,
  title,
  children,
}: {
  heading?: string;
  title: string;
  children: ReactNode;
}) {
  return (
    <>
      {heading && <GroupHeading title={heading} className="relative z-2 border-b" />}
      <div className="border-b py-1 last:border-0">
        <h3 className="pl-4 text-xs leading-5.5 text-muted @2xl:absolute @2xl:w-21 @2xl:truncate">
          {title}
        </h3>
        <ul aria-label={title}>{children}</ul>
      </div>
    </>
  );
}

function LaneName({
  lane,
  isOpen,
  onExpand,
}: { lane: TimelineLane; isOpen: boolean } & Pick<LanesProps, "onExpand">) {
  const { id, name, nodes, parent, folded } = lane;
  const layout = "ml-4 flex min-w-0 items-center gap-1 pr-2 @2xl:ml-22";
  if (nodes !== undefined && onExpand) {
    return (
      <button
        aria-expanded={isOpen}
        title={name}
        onClick={() => onExpand(id)}
        className={cx(layout, "group rounded-sm")}
      >
        <span className="truncate">{name}</span>
        <span className="text-xs text-muted @max-2xl:hidden">{nodes}</span>
        <ChevronRight
          aria-hidden
          className="size-3 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90"
        />
      </button>
    );
  }
  return (
    <span
      title={folded ? `The calmest ${folded}, as one lane. Filter to see one of them.` : name}
      className={cx(
        layout,
        (folded ?? parent) !== undefined && "text-muted",
        parent !== undefined && "border-l pl-2 text-xs",
      )}
    >
      {folded ? <span className="truncate">{name}</span> : <Name name={name} />}
    </span>
  );
}

interface TimelineLanesProps {
  range: Interval;
  /** Leaves only these lanes, and no notes. */
  shows?: (lane: TimelineLane) => boolean;
  /** Drawn over the lanes, given the range that they show. */
  overlay?: (range: Interval) => ReactNode;
}

/** A range's lanes, gaps, notes and cursor, with nothing to operate. It scales with the root font. */
export function TimelineLanes({ shows, overlay, ...props }: TimelineLanesProps) {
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
