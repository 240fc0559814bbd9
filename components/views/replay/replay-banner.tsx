import { CalendarOff, History, Radio, Unplug } from "lucide-react";
import { useSyncExternalStore } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { NO_TIME } from "@/components/data/replay/frame";
import { changeEvents } from "@/components/data/replay/steps";
import { useKept } from "@/components/data/replay/use-kept";
import { usePlayer, useReplay, useShown } from "@/components/data/replay/use-replay";
import { useUpstreamNames } from "@/components/data/replay/use-upstream-names";
import { ErrorAnswer, reasonOf } from "@/components/data/stream/fetch-api";
import type { FeedFilter } from "@/components/data/stream/fetched-lists";
import { useFeed } from "@/components/data/stream/use-fetched";
import { useLiveRun } from "@/components/data/stream/use-live";
import { cx } from "@/components/ui/cx";
import { Empty } from "@/components/ui/empty";
import { shortenArns } from "@/components/ui/name";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark } from "@/components/ui/status";
import { Ago, Time } from "@/components/ui/time";
import { describeEvent } from "@/lib/core/describe";
import { describeGap } from "@/lib/kinds/run/kind";
import type { Gap } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import { formatMoment } from "@/lib/util/format";
import { KeysHelp, PlayerControls, Scrubber } from "./controls";

/** Stands above every view that is not live. Its time is that of the picture below it. */
export function ReplayBanner({ at }: { at: number }) {
  const { incident: id, goLive } = useReplay();
  const incident = useKept(id).data?.incident;
  const { frame } = useShown();
  const hasLive = useLiveRun().incident === undefined;

  return (
    <section aria-label="Replay" data-tone="accent" className="border-b border-fill/40 bg-surface">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 bg-fill/15 px-3 py-2 sm:px-5">
        <p className="flex h-7 items-baseline gap-2 text-tone">
          <History aria-hidden className="size-4 self-center" />
          <span className="font-semibold max-sm:sr-only">Replay of</span>
          {at === NO_TIME ? "…" : <Moment at={at} />}
        </p>
        <div className="flex h-5 min-w-0 flex-1 items-center gap-3 max-md:order-1 max-md:basis-full">
          {incident && (
            <PlaceLink
              to={{ view: "incidents" }}
              title={incident.title}
              className="truncate font-medium hover:underline md:max-w-1/2 md:shrink-0"
            >
              {incident.title}
            </PlaceLink>
          )}
          {frame?.state.run.demo && (
            <span className="rounded-sm border border-fill/40 px-1 text-2xs text-tone">Demo</span>
          )}
          {frame && <LastChange className={incident && "max-sm:sr-only"} />}
        </div>
        <div className="ml-auto flex gap-2">
          <KeysHelp hasLive={hasLive} />
          {hasLive && (
            <button aria-keyshortcuts="L" className="button-primary" onClick={goLive}>
              <Radio aria-hidden className="size-3.5 max-sm:hidden" />
              Return to live
            </button>
          )}
        </div>
        <div className="order-2 flex basis-full items-center gap-2 sm:gap-3">
          <PlayerControls />
          <Scrubber />
        </div>
      </div>
      {frame?.gap && <GapNotice gap={frame.gap} />}
    </section>
  );
}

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

/** Some of these are only bookkeeping, so one would not do. */
const newest: FeedFilter = { types: changeEvents, limit: 10 };

/** The newest change as of the cursor, so that a step says where it has landed. */
function LastChange({ className }: { className?: string }) {
  const { playing, stuck } = usePlayer();
  const feed = useFeed(newest).data ?? [];
  const upstreams = useUpstreamNames(feed);
  const [change] = feed.flatMap((event) => {
    const told = describeEvent(event, upstreams);
    return told ? [{ ...told, at: event.at }] : [];
  });
  return (
    <p
      aria-live={playing ? "off" : "polite"}
      className={cx("flex min-w-0 flex-1 basis-24 items-center gap-1.5", className)}
    >
      {stuck ??
        (change && (
          <>
            <Mark of={change.mark} />
            <span title={change.detail} className="truncate">
              {shortenArns(change.subject)} {change.happened}, <Ago at={change.at} />
            </span>
          </>
        ))}
    </p>
  );
}

export function GapNotice({ gap }: { gap: Gap }) {
  const told = describeGap(gap);
  return (
    <div role="alert" className="flex border-t border-fill/40">
      <span className="hatched w-3 shrink-0 sm:w-5" />
      <p className="flex gap-2 px-2 py-1.5 wrap-anywhere">
        <Mark of="stale" className="mt-0.75 size-3.5" />
        <span>
          <strong className="font-medium">This moment is in a gap.</strong> Watchglass has no record
          from <Time at={gap.from} /> to <Time at={gap.to} />: {told.detail}. All that is shown is
          stale.
        </span>
      </p>
    </div>
  );
}

export function ReplayBadge() {
  return (
    <span
      data-tone="accent"
      className="inline-flex h-6 shrink-0 items-center gap-1.5 rounded-full bg-tone pr-2.5 pl-1.5 text-xs font-medium text-surface"
    >
      <History aria-hidden className="size-3.5" />
      Replay
    </span>
  );
}

/** Stands in for a view whose moment cannot be shown. No other moment's data takes its place. */
export function ReplayFailure({ error, retry }: { error: Error; retry: () => void }) {
  const { incident, seek } = useReplay();
  const { data: kept, error: keptError, refetch } = useKept(incident);
  const hasLive = useLiveRun().incident === undefined;
  const status = error instanceof ErrorAnswer ? error.status : undefined;
  const noIncident = incident !== undefined && error === keptError;
  const wrongMoment = !noIncident && (status === 400 || status === 404);

  async function goToStart() {
    // Retention may have moved it since it was read.
    const { data = kept } = await refetch();
    if (data) seek(data.from);
  }

  let title = "This moment cannot be shown";
  if (noIncident) title = "This incident cannot be opened";
  else if (status === 404) {
    title =
      incident === undefined
        ? "This moment is no longer kept"
        : "This moment is before the incident";
  }

  return (
    <div role="alert" className="flex flex-1">
      <Empty Icon={status === undefined ? Unplug : CalendarOff} title={title}>
        <p>{reasonOf(error)}</p>
        <div className="mt-4 flex flex-wrap justify-center gap-2 text-ink">
          {wrongMoment ? (
            <button className="button" onClick={() => void goToStart()}>
              Go to the oldest moment
            </button>
          ) : (
            <button className="button" onClick={retry}>
              Try again
            </button>
          )}
          {hasLive && (
            <PlaceLink to={{ view: "incidents", incident: "", at: "" }} className="button">
              See the saved incidents
            </PlaceLink>
          )}
        </div>
      </Empty>
    </div>
  );
}
