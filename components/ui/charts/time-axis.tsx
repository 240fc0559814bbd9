import { useRange, useTimeWindow, useTimeZone } from "@/components/data/address/use-preferences";
import { timeTicks } from "@/lib/timeline/zoom";
import { formatTime, type TimeZone } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import { cx } from "../cx";
import { Segmented } from "../controls";

export function tickLabel(at: number, zone: TimeZone, { from, to }: Interval): string {
  const time = formatTime(at, zone);
  return to - from > 60_000 ? time.slice(0, 5) : time;
}

/** Every other tick, which a narrow axis leaves out. */
function isCrowded(at: number, { from, to }: Interval): boolean {
  return Math.round((5 * at) / (to - from)) % 2 === 1;
}

/** The times of a set of strips. */
export function TimeAxis() {
  const window = useTimeWindow();
  const [zone] = useTimeZone();
  return (
    <div aria-hidden className="@container relative h-4 text-2xs text-muted">
      {timeTicks(window).map((at) => {
        const share = (at - window.from) / (window.to - window.from);
        if (share < 0.05 || share > 0.95) return null;
        return (
          <span
            key={at}
            className={cx("absolute -translate-x-1/2", isCrowded(at, window) && "@max-xs:hidden")}
            style={{ left: `${100 * share}%` }}
          >
            {tickLabel(at, zone, window)}
          </span>
        );
      })}
    </div>
  );
}

export function RangePicker() {
  const [range, setRange] = useRange();
  return (
    <Segmented
      label="Time range"
      value={range}
      onChange={setRange}
      options={[
        { value: "1m", label: "1 min" },
        { value: "5m", label: "5 min" },
        { value: "15m", label: "15 min" },
      ]}
    />
  );
}
