import { ArrowUpRight, ChevronRight, History, MessageSquare, ZoomIn } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import { setParams, useParam } from "@/components/data/address/address";
import { views } from "@/components/data/address/paths";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useReplay } from "@/components/data/replay/use-replay";
import { Diff } from "@/components/kinds/watch/diff";
import { ResyncDetails } from "@/components/kinds/watch/resyncs";
import { cx } from "@/components/ui/cx";
import { Empty } from "@/components/ui/empty";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import { isoTime } from "@/lib/model/fields";
import type { TimelineEntry } from "@/lib/timeline/timeline";
import { formatTime, plural, type TimeZone } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";

interface Props {
  entries: readonly TimelineEntry[];
  /** Tells one range and filter from another. */
  scope: string;
  following: boolean;
  unsearched: number;
  /** The day that needs no date. */
  today: number;
  go: (at: number) => void;
  /** Absent in the shortest range. */
  zoomTo?: (range: Interval) => void;
}

/** What happened, oldest first. While it follows the clock, it stays at its end. */
export function EntryList({ entries, scope, following, unsearched, ...rest }: Props) {
  const [zone] = useTimeZone();
  const { at } = useReplay();
  const opened = useParam("event");
  const { kept, arrived, pointer } = useSteadyRows(entries, scope);
  const past = at === undefined ? [] : entries.filter((entry) => entry.at <= at);
  const current = (past.find((entry) => entry.id === opened && entry.at === at) ?? past.at(-1))?.id;
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);

  useEffect(() => {
    const box = scroller.current;
    if (box && following && isAtEnd.current) box.scrollTop = box.scrollHeight;
  }, [kept, following]);

  useEffect(() => {
    const box = scroller.current;
    const row = box?.querySelector<HTMLElement>("li:has([aria-current=true])");
    if (!box || !row) return;
    // `scrollIntoView` would scroll the page too, away from the lanes on a narrow screen.
    const top = row.offsetTop - box.scrollTop;
    if (top < 0 || top + row.offsetHeight > box.clientHeight) {
      box.scrollTop = row.offsetTop - Math.max(0, box.clientHeight - row.offsetHeight) / 3;
    }
  }, [current, opened]);

  return (
    <div
      ref={scroller}
      tabIndex={0}
      className="@container absolute inset-0 overflow-y-auto"
      onScroll={({ currentTarget: box }) =>
        (isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 8)
      }
      {...pointer}
    >
      <HeldBack count={arrived.length} />
      {unsearched > 0 && (
        <p className="border-b px-4 py-2 text-muted">
          {plural(unsearched, "change")} in dense stretches were not searched. Zoom in to search
          them.
        </p>
      )}
      {kept.length === 0 && <Empty Icon={History} title="Nothing to list in this range" />}
      <ol className="py-1.5">
        {kept.map(({ row }) => (
          <Row
            key={row.id}
            entry={row}
            zone={zone}
            isOpen={row.id === opened}
            isCurrent={row.id === current}
            {...rest}
          />
        ))}
      </ol>
    </div>
  );
}

interface RowProps extends Pick<Props, "today" | "go" | "zoomTo"> {
  entry: TimelineEntry;
  zone: TimeZone;
  isOpen: boolean;
  isCurrent: boolean;
}

function Row({ entry, zone, today, isOpen, isCurrent, go, zoomTo }: RowProps) {
  const { id, at, to = at, kind, count, mark, subject, happened, detail } = entry;
  const zooms = count !== undefined && zoomTo !== undefined;

  function onClick() {
    if (zooms) zoomTo({ from: at, to });
    else {
      setParams({ event: isOpen ? undefined : id });
      if (!isOpen) go(at);
    }
  }

  return (
    <li>
      <button
        data-row
        aria-current={isCurrent}
        aria-expanded={zooms ? undefined : isOpen}
        onClick={onClick}
        className="row group flex w-full gap-2.5 py-1 pr-3 pl-4 text-left"
      >
        <time dateTime={isoTime(at)} className="max-w-19 shrink-0 text-xs leading-5 text-muted">
          {formatTime(at, zone, today)}
        </time>
        {kind === "notes" ? (
          <MessageSquare
            aria-hidden
            data-tone="accent"
            className="mt-0.75 size-3.5 shrink-0 text-tone"
          />
        ) : (
          <Mark of={mark} className="mt-0.75 size-3.5" />
        )}
        <span className={cx("min-w-0 flex-1 wrap-anywhere", kind === "changes" && "text-muted")}>
          <span className={cx(!isOpen && "line-clamp-2")}>
            <span className={kind === "changes" ? "text-ink" : "font-medium"}>{subject}</span>{" "}
            {happened}
          </span>
          {(isOpen || kind !== "changes") && (
            <span
              className={cx(
                "block text-xs text-muted",
                isOpen ? "whitespace-pre-wrap" : "truncate",
              )}
            >
              {detail}
            </span>
          )}
        </span>
        {zooms ? (
          <ZoomIn aria-label="Zoom in" className="mt-0.75 size-3.5 shrink-0 text-muted" />
        ) : (
          entry.event && (
            <ChevronRight
              aria-hidden
              className="mt-0.75 size-3.5 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90"
            />
          )
        )}
      </button>
      {isOpen && !zooms && <Opened entry={entry} />}
    </li>
  );
}

const Opened = memo(function Opened({
  entry: { event, place, count, at },
}: {
  entry: TimelineEntry;
}) {
  return (
    <div className="space-y-3 px-4 pt-2 pb-3 empty:hidden">
      {count !== undefined && (
        <p className="text-muted">Too many to list here. Download the CSV to see them.</p>
      )}
      {event?.type === "object.changed" && <Diff change={event} />}
      {event?.type === "watch.resynced" && <ResyncDetails resync={event} />}
      {place && (
        <PlaceLink to={{ ...place, at: isoTime(at) }} className="button">
          See it in {views[place.view].title}
          <ArrowUpRight aria-hidden className="size-3.5" />
        </PlaceLink>
      )}
    </div>
  );
});
