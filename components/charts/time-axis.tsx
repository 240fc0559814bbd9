import { formatTime, type TimeZone } from "@/lib/format";
import { timeTicks, type Interval } from "@/lib/recent/spans";
import { useRange, useTimeWindow, useTimeZone } from "../navigation/use-preferences";
import { Segmented } from "../ui/segmented";

export function tickLabel(at: number, zone: TimeZone, { from, to }: Interval): string {
  const time = formatTime(at, zone);
  return to - from > 60_000 ? time.slice(0, 5) : time;
}

/** The times under a set of strips. */
export function TimeAxis() {
  const window = useTimeWindow();
  const [zone] = useTimeZone();
  return (
    <div aria-hidden className="@container relative h-4 text-2xs text-muted">
      {timeTicks(window).map((at) => {
        const share = (at - window.from) / (window.to - window.from);
        if (share < 0.05 || share > 0.95) return null;
        return (
          <span key={at} className="absolute -translate-x-1/2" style={{ left: `${100 * share}%` }}>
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
