import {
  longRanges,
  useLongRange,
  useRange,
  useTimeWindow,
  useTimeZone,
} from "@/components/data/address/use-preferences";
import { timeTicks } from "@/lib/timeline/zoom";
import { formatTime, type TimeZone } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import { Segmented } from "../controls";
import { cx } from "../cx";

export function tickLabel(at: number, zone: TimeZone, { from, to }: Interval): string {
  if (to - from > 2 * 86_400_000) {
    // At noon, since a change of the clocks moves some ticks an hour off midnight.
    return formatTime(at + 43_200_000, zone, 0).slice(5, 10);
  }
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

/** With `long`, it offers the ranges that only charts can show. */
export function RangePicker({ long = false }: { long?: boolean }) {
  const [range, setRange] = useRange();
  const longRange = useLongRange();
  const options = ["1m", "5m", "15m", ...(long ? longRanges : [])].map((value) => ({
    value,
    label: value.replace(/\d+/, "$& ").replace(/m$/, "min"),
  }));
  return (
    <Segmented
      label="Time range"
      value={(long && longRange) || range}
      onChange={setRange}
      options={options}
    />
  );
}
