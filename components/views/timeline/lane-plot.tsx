import { memo } from "react";
import { resyncShape, spanShapes } from "@/components/ui/charts/strip";
import { cx } from "@/components/ui/cx";
import { Mark } from "@/components/ui/status";
import type { Span } from "@/lib/timeline/spans";
import type { Tick, TimelineLane } from "@/lib/timeline/timeline";
import { axisTicks } from "@/lib/timeline/zoom";
import { formatNumber, formatTime, zoneOffset, type TimeZone } from "@/lib/util/format";
import { contains, floorTo, lengthOf, overlap, type Interval } from "@/lib/util/interval";
import { leftOf, place } from "./geometry";

interface LanePlotProps {
  lane: TimelineLane;
  range: Interval;
  bucketMs: number;
  /** What the server's answer covers, and until when its last states are known to have held. */
  kept: Interval;
  knownUntil: number;
}

/** One lane's states and ticks. */
export const LanePlot = memo(function LanePlot({
  lane,
  range,
  bucketMs,
  kept,
  knownUntil,
}: LanePlotProps) {
  const spans = lane.spans.map(({ from, to, reading }) => {
    const buckets = { from: floorTo(from, bucketMs), to: Math.ceil(to / bucketMs) * bucketMs };
    return { ...overlap(buckets, kept), reading };
  });
  const newest = spans.at(-1);
  if (newest && newest.reading.label === lane.last?.label) newest.to = knownUntil;
  else if (lane.last) spans.push({ from: kept.to, to: knownUntil, reading: lane.last });
  const ticks = lane.ticks.filter(({ at }) => contains(range, at));
  const most = ticks.reduce((max, { count }) => Math.max(max, count), 4);

  return (
    <div role="img" aria-label={describe(lane, ticks)} className="relative my-0.75 h-4">
      {spans.map((span) => (
        <SpanBar key={span.from} span={span} range={range} />
      ))}
      {ticks.map((tick) =>
        lane.kind === "changes" ? (
          <span
            key={tick.at}
            data-tick
            className="absolute bottom-0 min-w-0.5 rounded-t-[1px] bg-muted/75"
            style={{
              ...place({ from: tick.at, to: tick.at + 0.75 * bucketMs }, range),
              left: leftOf(Math.max(range.from, floorTo(tick.at, bucketMs)), range),
              // One change must show beside a thousand.
              height: `${40 + (60 * Math.log(tick.count)) / Math.log(most)}%`,
            }}
          />
        ) : (
          <span
            key={tick.at}
            data-tick
            className="absolute inset-y-0 z-3 grid -translate-x-1/2 place-items-center"
            style={{ left: leftOf(tick.at, range) }}
          >
            {tick.mark === "resync" ? (
              <span
                data-tone="accent"
                className={cx("-translate-y-1.5 scale-125 ring-1 ring-surface", resyncShape)}
              />
            ) : (
              <Mark of={tick.mark} className="size-3.5 rounded-full bg-surface" />
            )}
          </span>
        ),
      )}
    </div>
  );
});

function SpanBar({ span, range }: { span: Span; range: Interval }) {
  const style = place(span, range);
  const { tone, label } = span.reading;
  if (!style) return null;
  if (tone === "stale") return <span className="hatched absolute inset-y-0" style={style} />;
  return (
    <span
      data-tone={tone}
      style={style}
      className={cx(
        "@container absolute inset-y-0 my-auto overflow-hidden rounded-[1.5px] bg-fill",
        spanShapes[tone],
        (tone === "bad" || tone === "warn") && "z-2 min-w-0.5",
      )}
    >
      {tone === "bad" && (
        <span className="hidden truncate px-1.5 text-2xs leading-4 font-medium text-[#000] @min-[4.25rem]:block">
          {label}
        </span>
      )}
    </span>
  );
}

function describe({ name, kind, spans }: TimelineLane, ticks: Tick[]): string {
  const count = ticks.reduce((sum, tick) => sum + tick.count, 0);
  const noun = { changes: "changes", watches: "resyncs" }[kind] ?? "events";
  const states = spans
    .slice(-6)
    .map(({ reading }) => reading.label)
    .join(", then ");
  const told = [states, count > 0 && `${noun}: ${formatNumber(count)}`].filter(Boolean);
  return `${name}: ${told.join("; ") || "nothing in this range"}`;
}

const REM_PER_TICK = 5.5;

export interface AxisTick {
  at: number;
  label: string;
}

/** Round times that fit a plot so many rem wide. Midnight is shown as its date. */
export function ticksFor(range: Interval, widthRem: number, zone: TimeZone): AxisTick[] {
  const most = Math.max(4, widthRem / REM_PER_TICK);
  const { step, ticks } = axisTicks(range, most, zoneOffset(range.to, zone));
  return ticks.map((at) => {
    const [date = "", clock = ""] = formatTime(at, zone, 0).split(" ");
    const isDate = clock === "00:00:00" || step >= 86_400_000;
    return { at, label: isDate ? date.slice(5) : clock.slice(0, step < 60_000 ? 8 : 5) };
  });
}

export function AxisLabels({ ticks, range }: { ticks: AxisTick[]; range: Interval }) {
  return ticks.map(({ at, label }) => (
    <span
      key={at}
      style={{ left: leftOf(at, range) }}
      className={cx(
        "absolute bottom-1.5 -translate-x-1/2 text-2xs text-muted",
        (range.to - at) / lengthOf(range) < 0.08 && "@max-2xl:hidden",
        (range.to - at) / lengthOf(range) < 0.02 && "hidden",
      )}
    >
      {label}
    </span>
  ));
}

/** A time that stands on the axis, over its labels. It stays inside the plot. */
export function Flag({
  at,
  range,
  className,
  children,
}: {
  at: number;
  range: Interval;
  className: string;
  children: string;
}) {
  const share = (at - range.from) / lengthOf(range);
  const shift = share > 0.9 ? "-translate-x-full" : share < 0.1 ? "" : "-translate-x-1/2";
  return (
    <span
      style={{ left: leftOf(at, range) }}
      className={cx(
        "absolute bottom-1 rounded-sm px-1.5 py-0.5 text-2xs font-medium whitespace-nowrap",
        shift,
        className,
      )}
    >
      {children}
    </span>
  );
}
