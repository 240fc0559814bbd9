import { FlaskConical } from "lucide-react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { formatAge, formatTime } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";

/** Marks a recording that ships with Watchglass, so that nobody takes it for their own outage. */
export function LabBadge() {
  return (
    <span className="inline-flex h-5 shrink-0 items-center gap-1 rounded-sm border px-1.5 align-top text-xs whitespace-nowrap text-muted">
      <FlaskConical aria-hidden className="size-3" />
      Lab recording
    </span>
  );
}

/** "2026-03-01 03:12:40 to 03:20:00 · 7 min". */
export function TimeRange({ range: { from, to } }: { range: Interval }) {
  const [zone] = useTimeZone();
  return `${formatTime(from, zone, 0)} to ${formatTime(to, zone, from)} · ${formatAge(to - from)}`;
}
