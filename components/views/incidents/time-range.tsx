import { useTimeZone } from "@/components/data/address/use-preferences";
import { formatAge, formatTime } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";

/** "2026-03-01 03:12:40 to 03:20:00 · 7 min". */
export function TimeRange({ range: { from, to } }: { range: Interval }) {
  const [zone] = useTimeZone();
  return `${formatTime(from, zone, 0)} to ${formatTime(to, zone, from)} · ${formatAge(to - from)}`;
}
