import { memo, useId, type ComponentProps, type ReactNode } from "react";
import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
  type YAxisProps,
} from "recharts";
import { useLongRange, useTimeZone } from "@/components/data/address/use-preferences";
import { kinds } from "@/lib/kinds";
import type { Watch } from "@/lib/kinds/watch/watch";
import type { Reading } from "@/lib/model/assessment";
import type { Trail } from "@/lib/model/trail";
import type { SeriesId } from "@/lib/protocol/socket";
import { timeTicks } from "@/lib/timeline/zoom";
import { formatAge, formatDuration, formatNumber, formatTime, zoneOffset } from "@/lib/util/format";
import { cx } from "../cx";
import { Strip } from "./strip";
import { tickLabel } from "./time-axis";
import { useChart, type Chart } from "./use-chart";

/** Strips that stand above a chart are set in by this much, so that their times line up. */
const AXIS_WIDTH = 64;

const axis = { tickLine: false, axisLine: false, tick: { fill: "var(--color-muted)" } };

interface TimeChartProps {
  label: string;
  chart: Chart;
  data: { at: number }[];
  format: (value: number) => string;
  scale?: Pick<YAxisProps, "domain" | "allowDecimals" | "width">;
  /** Shown over a chart that has nothing to draw. */
  blank?: string;
  className: string;
  children: ReactNode;
}

/** The frame that every chart shares: axes, hatching and tooltip. */
function TimeChart(props: TimeChartProps) {
  const { label, chart, data, format, scale, className, children } = props;
  const { window, pending: blank = props.blank } = chart;
  const [zone] = useTimeZone();
  const hatch = useId();
  const inner = (at: number) =>
    Math.abs((at - window.from) / (window.to - window.from) - 0.5) < 0.45;

  return (
    <figure aria-label={label} data-tone="accent" className={cx("relative text-2xs", className)}>
      <ComposedChart
        responsive
        title={label}
        data={data}
        margin={{ top: 8, right: 0, bottom: 0, left: 0 }}
        className="size-full"
      >
        <defs>
          <pattern id={hatch} width={6} height={6} patternUnits="userSpaceOnUse">
            <path d="M-1 1l2-2M0 6l6-6M5 7l2-2" stroke="var(--color-faint)" strokeOpacity={0.6} />
          </pattern>
        </defs>
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        {chart.unobserved.map(({ from, to }, index) => (
          <ReferenceArea key={index} x1={from} x2={to} fill={`url(#${hatch})`} fillOpacity={1} />
        ))}
        <XAxis
          {...axis}
          dataKey="at"
          type="number"
          height={22}
          allowDataOverflow
          domain={[window.from, window.to]}
          ticks={timeTicks(window, zoneOffset(window.to, zone)).filter(inner)}
          tickFormatter={(at: number) => tickLabel(at, zone, window)}
        />
        <YAxis
          {...axis}
          tickCount={4}
          interval={0}
          width={AXIS_WIDTH}
          {...scale}
          {...(blank !== undefined && { domain: [0, 1], allowDataOverflow: true, tick: false })}
          tickFormatter={(value: number) => format(value).replace(" ", "\u00a0")}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--color-faint)" }}
          content={({ label: at, payload }) =>
            typeof at === "number" &&
            payload.length > 0 && (
              <div className="card px-2.5 py-1.5 text-xs shadow-md">
                <div className="text-muted">{formatTime(at, zone, window.to)}</div>
                {payload.map(({ name, value }) => (
                  <div key={name} className="flex justify-between gap-4">
                    {name} <span className="font-medium">{format(Number(value))}</span>
                  </div>
                ))}
              </div>
            )
          }
        />
        {children}
      </ComposedChart>
      {blank !== undefined && (
        <figcaption className="absolute inset-0 grid place-items-center pb-4 pl-10 text-xs text-muted">
          <span className="rounded-sm bg-surface px-2 py-0.5">{blank}</span>
        </figcaption>
      )}
    </figure>
  );
}

/** A point between two gaps has no line to be seen by. */
function loneDots(values: (number | undefined)[]) {
  return function LoneDot({ cx, cy, index }: { cx?: number; cy?: number; index: number }) {
    const [before, own, after] = [values[index - 1], values[index], values[index + 1]];
    if (own === undefined || before !== undefined || after !== undefined) return null;
    return <circle key={index} cx={cx} cy={cy} r={1.75} fill="var(--fill)" />;
  };
}

/** A named strip, set in so that its times line up with those of a chart below. */
export function History({ name, ...strip }: { name: string } & ComponentProps<typeof Strip>) {
  // A strip holds 15 minutes, and would not line up with a longer chart.
  if (useLongRange()) return null;
  return (
    <div className="flex items-center">
      <span className="pr-2 text-right text-2xs text-muted" style={{ width: AXIS_WIDTH }}>
        {name}
      </span>
      <Strip {...strip} className="flex-1" />
    </div>
  );
}

export function LatencyChart({ series, trail }: { series: SeriesId; trail: Trail<Reading> }) {
  const chart = useChart(series, trail);
  const unseen = chart.unobserved;
  const drawn = chart.steps.map(({ at, point }) => {
    // A minute's point does not say when in that minute the replies stopped.
    const isUnseen = point?.ms && unseen.some(({ from, to }) => from <= at && at < to);
    return { at, point: isUnseen ? undefined : point };
  });
  const data = drawn.map(({ at, point }) => ({ at, mean: point?.mean, max: point?.max }));
  const means = data.map(({ mean }) => mean);

  return (
    <div>
      <TimeChart
        label="Probe latency"
        chart={chart}
        data={data}
        format={formatDuration}
        blank={means.some((mean) => mean !== undefined) ? undefined : "No reply was timed"}
        className="h-40"
      >
        <Area
          name="Slowest"
          dataKey="max"
          stroke="none"
          fill="var(--fill)"
          fillOpacity={0.16}
          activeDot={false}
          isAnimationActive={false}
        />
        <Line
          name="Mean"
          dataKey="mean"
          stroke="var(--fill)"
          strokeWidth={1.5}
          dot={loneDots(means)}
          activeDot={{ r: 3, stroke: "var(--color-surface)" }}
          isAnimationActive={false}
        />
      </TimeChart>
      <p
        data-tone="accent"
        className="mt-1 flex items-center justify-end gap-1.5 text-xs text-muted"
      >
        {drawn.some(({ point }) => point?.ms) && <span className="mr-auto">By the minute</span>}
        <span className="h-0.5 w-3 bg-fill" /> Mean
        <span className="ml-2.5 size-3 rounded-[1.5px] bg-fill/20" /> Slowest
        <span className="hatched ml-2.5 size-3" /> Not observed
      </p>
    </div>
  );
}

/** A busy watch changes many times a second, and its charts need follow only the clock. */
function drawsTheSame({ watch: a }: { watch: Watch }, { watch: b }: { watch: Watch }): boolean {
  return a.trail === b.trail && a.resyncTrail === b.resyncTrail && a.confirmedAt === b.confirmedAt;
}

export const RevisionChart = memo(function RevisionChart({ watch }: { watch: Watch }) {
  const chart = useChart(`watch-revision:${watch.id}`, kinds.watches.strip(watch));
  const data = chart.steps.map(({ at, point }) => ({ at, revision: point?.max }));
  const revisions = data.map(({ revision }) => revision);

  return (
    <TimeChart
      label="Revision, with resyncs marked"
      chart={chart}
      data={data}
      format={String}
      scale={{
        domain: ["auto", "auto"],
        allowDecimals: false,
        width: 24 + 8 * watch.revision.length,
      }}
      blank={revisions.some((each) => each !== undefined) ? undefined : "No revision was confirmed"}
      className="h-36"
    >
      <Line
        name="Revision"
        dataKey="revision"
        type="stepAfter"
        stroke="var(--color-muted)"
        strokeWidth={1.5}
        dot={loneDots(revisions)}
        activeDot={{ r: 3, stroke: "var(--color-surface)" }}
        isAnimationActive={false}
      />
      {watch.resyncTrail.map(({ at }, index) => (
        <ReferenceLine key={index} x={Date.parse(at)} shape={ResyncMark} />
      ))}
    </TimeChart>
  );
}, drawsTheSame);

function ResyncMark({ x1 = 0, y1 = 0, y2 = 0 }: { x1?: number; y1?: number; y2?: number }) {
  const top = Math.min(y1, y2);
  return (
    <g data-mark="resync">
      <line x1={x1} x2={x1} y1={y1} y2={y2} stroke="var(--fill)" strokeDasharray="3 3" />
      <path d={`M${x1} ${top - 5}l5 5-5 5-5-5z`} fill="var(--fill)" />
    </g>
  );
}

export const ChangesChart = memo(function ChangesChart({ watch }: { watch: Watch }) {
  const strip = kinds.watches.strip(watch);
  const chart = useChart(`watch-changes:${watch.id}`, strip);
  const confirmed = useChart(`watch-revision:${watch.id}`, strip).steps;
  const isLong = useLongRange() !== undefined;
  // No change is a zero only where the watch was alive. In a recent chart, the hatching says so.
  const data = chart.steps.map(({ at, point }, index) => ({
    at,
    changes: point?.count ?? (isLong && !confirmed[index]?.point ? undefined : 0),
  }));
  return (
    <TimeChart
      label={`Changes in each ${isLong ? formatAge(chart.stepMs) : "5 seconds"}`}
      chart={chart}
      data={data}
      format={formatNumber}
      scale={{ allowDecimals: false, width: 48 }}
      className="h-36"
    >
      <Area
        name="Changes"
        dataKey="changes"
        type="stepAfter"
        stroke="none"
        fill="var(--color-muted)"
        fillOpacity={0.55}
        activeDot={false}
        isAnimationActive={false}
      />
    </TimeChart>
  );
}, drawsTheSame);
