import type { KeyboardEvent } from "react";
import { formatMoment, formatTime } from "@/lib/util/format";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useExtent } from "@/components/data/replay/use-extent";
import { useReplay } from "@/components/data/replay/use-replay";

const nudges: Record<string, number | undefined> = {
  ArrowLeft: -1000,
  ArrowDown: -1000,
  ArrowRight: 1000,
  ArrowUp: 1000,
};

/** The cursor on a track from the first kept moment to the last. */
export function Scrubber() {
  const { at, seek } = useReplay();
  const extent = useExtent();
  const [zone] = useTimeZone();
  if (!extent || at === undefined) return null;
  const { from, to } = extent;
  const value = Math.min(Math.max(at, from), to);
  const share = (value - from) / Math.max(1, to - from);

  // Left to the browser, an arrow would move it by a millisecond.
  function nudge(event: KeyboardEvent) {
    const by = nudges[event.key];
    if (by === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    seek(value + by);
  }

  return (
    <div className="flex min-w-0 flex-1 items-center gap-2 text-xs text-tone">
      <span className="max-sm:hidden">{formatTime(from, zone, to)}</span>
      <div className="relative flex flex-1 items-center">
        <div className="absolute inset-x-1.75 h-1 rounded-full bg-fill/30">
          <div className="h-full rounded-full bg-tone" style={{ width: `${100 * share}%` }} />
        </div>
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={formatMoment(value, zone)}
          max={to - from}
          value={value - from}
          onChange={(event) => seek(from + event.target.valueAsNumber)}
          onKeyDown={nudge}
          className="scrubber relative"
        />
      </div>
      <span className="max-sm:hidden">{formatTime(to, zone)}</span>
    </div>
  );
}
