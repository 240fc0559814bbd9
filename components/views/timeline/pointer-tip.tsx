import { useTimeZone } from "@/components/data/address/use-preferences";
import { cx } from "@/components/ui/cx";
import { Mark, Status } from "@/components/ui/status";
import { spanNear, tickNear, type Timeline, type TimelineLane } from "@/lib/timeline/timeline";
import { formatDuration, formatNumber, formatTime, plural } from "@/lib/util/format";
import { contains, lengthOf, type Interval } from "@/lib/util/interval";
import type { Spot } from "./use-gestures";

interface Props {
  spot: Spot;
  lane: TimelineLane | undefined;
  timeline: Timeline;
  known: Interval;
}

/** What lies under the pointer. The list beside the lanes says the same to a keyboard. */
export function PointerTip({ spot, lane, timeline, known }: Props) {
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
