import { formatAge, formatTime } from "@/lib/util/format";
import { useTimeZone } from "../data/address/use-preferences";
import { useShown } from "../data/replay/use-replay";
import { useClock } from "../data/stream/use-stream";

// Each of these follows the clock by itself, so that a tick renders text and not whole views.

/** "03:12:40", in the chosen time zone. */
export function Time({ at }: { at: string }) {
  const [zone] = useTimeZone();
  const { now } = useClock();
  return (
    <time dateTime={at} title={at} className="whitespace-nowrap">
      {formatTime(Date.parse(at), zone, now)}
    </time>
  );
}

/** "4 s ago". */
export function Ago({ at }: { at: string | null }) {
  const { now } = useClock();
  if (at === null) return "never";
  return (
    <time dateTime={at} title={at} className="whitespace-nowrap">
      {formatAge(now - Date.parse(at))} ago
    </time>
  );
}

interface LastSeenProps {
  at: string | null;
  fresh: boolean;
  /** Given where `at` is only the last observation that changed something, and others followed. */
  onTimeUntil?: string;
}

/**
 * How long ago something was last observed. A routine observation is not journalled, so of a past
 * moment it is known only that none was overdue, which `fresh` says.
 */
export function LastSeen({ at, fresh, onTimeUntil }: LastSeenProps) {
  const { frame } = useShown();
  if (at !== null && onTimeUntil !== undefined && !frame?.gap) {
    return (
      <span title="Nothing was overdue then. The exact time of the last one is not known.">
        on time until <Ago at={onTimeUntil} />
      </span>
    );
  }
  if (!frame || at === null) return <Ago at={at} />;
  if (frame.gap) return "before this gap";
  if (!fresh) return <Ago at={at} />;
  return <span title="It was not overdue. Its exact time is not recorded.">on time</span>;
}

/** "for 4 min", as far as is known. */
export function Lasting({ since }: { since: string }) {
  const { asOf } = useClock();
  return <span className="whitespace-nowrap">for {formatAge(asOf - Date.parse(since))}</span>;
}

/** "in 12 s", or `due` once the time has come. */
export function Countdown({ to, due }: { to: string; due: string }) {
  const left = Date.parse(to) - useClock().asOf;
  return left > 0 ? `in ${formatAge(Math.ceil(left / 1000) * 1000)}` : due;
}
