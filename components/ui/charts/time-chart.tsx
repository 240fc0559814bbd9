import { useId, type ReactNode } from "react";
import { CartesianGrid, ComposedChart, ReferenceArea, Tooltip, XAxis, YAxis } from "recharts";
import type { YAxisProps } from "recharts";
import { useTimeZone } from "@/components/data/address/use-preferences";
import type { Reading } from "@/lib/model/assessment";
import type { Trail } from "@/lib/model/trail";
import { spans, unobserved, type TimeWindow } from "@/lib/timeline/spans";
import { timeTicks } from "@/lib/timeline/zoom";
import { formatTime } from "@/lib/util/format";
import { cx } from "../cx";
import { tickLabel } from "./time-axis";

/** Strips that stand above a chart are set in by this much, so that their times line up. */
export const AXIS_WIDTH = 64;

const axis = { tickLine: false, axisLine: false, tick: { fill: "var(--color-muted)" } };

interface Props {
  label: string;
  window: TimeWindow;
  data: { at: number }[];
  /** Where this trail is unobserved, the chart is hatched. */
  trail: Trail<Reading>;
  format: (value: number) => string;
  scale?: Pick<YAxisProps, "domain" | "allowDecimals" | "width">;
  /** Shown over a chart that has nothing to draw. */
  blank?: string;
  className: string;
  children: ReactNode;
}

/** The frame that every chart shares: axes, hatching and tooltip. */
export function TimeChart(props: Props) {
  const { label, window, data, trail, format, scale, blank, className, children } = props;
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
        {unobserved(spans(trail, window), window).map(({ from, to }, index) => (
          <ReferenceArea key={index} x1={from} x2={to} fill={`url(#${hatch})`} fillOpacity={1} />
        ))}
        <XAxis
          {...axis}
          dataKey="at"
          type="number"
          height={22}
          allowDataOverflow
          domain={[window.from, window.to]}
          ticks={timeTicks(window).filter(inner)}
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
                <div className="text-muted">{formatTime(at, zone)}</div>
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
export function loneDots(values: (number | undefined)[]) {
  return function LoneDot({ cx, cy, index }: { cx?: number; cy?: number; index: number }) {
    const [before, own, after] = [values[index - 1], values[index], values[index + 1]];
    if (own === undefined || before !== undefined || after !== undefined) return null;
    return <circle key={index} cx={cx} cy={cy} r={1.75} fill="var(--fill)" />;
  };
}
