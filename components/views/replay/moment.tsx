import { useSyncExternalStore } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { isoTime } from "@/lib/model/fields";
import { formatMoment } from "@/lib/util/format";

const never = () => () => undefined;

/** A time with its date and zone, of which the clock stands out. */
export function Moment({ at }: { at: number }) {
  const [zone] = useTimeZone();
  // The server, which renders the page first, does not know the reader's zone.
  const inBrowser = useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
  if (!inBrowser) return null;
  const [date, clock, zoneName] = formatMoment(at, zone).split(" ");
  return (
    <time dateTime={isoTime(at)} title={isoTime(at)} className="whitespace-nowrap">
      {date} <strong className="mx-0.5 text-lg font-semibold tracking-tight">{clock}</strong>{" "}
      <span className="text-xs">{zoneName}</span>
    </time>
  );
}
