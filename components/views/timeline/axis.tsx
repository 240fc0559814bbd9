import { cx } from "@/components/ui/cx";
import { axisTicks } from "@/lib/timeline/zoom";
import { formatTime, zoneOffset, type TimeZone } from "@/lib/util/format";
import { lengthOf, type Interval } from "@/lib/util/interval";
import { leftOf } from "./place";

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
