import { History } from "lucide-react";
import { memo, useMemo } from "react";
import { useChoice } from "@/components/data/address/address";
import { useSelector } from "@/components/data/address/use-labels";
import { useUpstreamNames } from "@/components/data/replay/use-upstream-names";
import type { FeedFilter } from "@/components/data/stream/fetched-lists";
import { useFeed } from "@/components/data/stream/use-fetched";
import { useShownState } from "@/components/data/stream/use-stream";
import { Segmented } from "@/components/ui/controls";
import { Empty } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";
import { shortenArns } from "@/components/ui/name";
import { Panel } from "@/components/ui/panel";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import { Time } from "@/components/ui/time";
import { healthEvents } from "@/lib/core/describe";
import type { StreamEvent } from "@/lib/core/events";
import { selectsEvent } from "@/lib/core/selection";
import { BURST_MS, recentChanges, type RecentChange } from "@/lib/timeline/recent-changes";
import { formatNumber, plural } from "@/lib/util/format";

const feeds = {
  health: { types: healthEvents, limit: 100 },
  objects: { types: ["object.changed"], limit: 100 },
} satisfies Record<string, FeedFilter>;

export const RecentChanges = memo(function RecentChanges({ className }: { className: string }) {
  const [kind, setKind] = useChoice("changes", ["health", "objects"]);
  const query = useFeed(feeds[kind]);
  return (
    <Panel
      title="Recent changes"
      className={className}
      aside={
        <Segmented
          label="Kind of change"
          value={kind}
          onChange={setKind}
          options={[
            { value: "health", label: "Health" },
            { value: "objects", label: "Objects" },
          ]}
        />
      }
    >
      <div className="relative flex-1 max-lg:min-h-80">
        <Fetched query={query} what="the recent changes">
          {(feed) => <ChangeList key={kind} feed={feed} full={feed.length === feeds[kind].limit} />}
        </Fetched>
      </div>
    </Panel>
  );
});

/** When the feed is `full`, a burst at or near its end may have begun earlier. */
function ChangeList({ feed, full }: { feed: StreamEvent[]; full: boolean }) {
  const upstreams = useUpstreamNames(feed);
  const [state, selector] = [useShownState(), useSelector()];
  const isShown = useMemo(() => selector && selectsEvent(state, selector), [state, selector]);
  const changes = useMemo(
    () => recentChanges(feed, upstreams, isShown),
    [feed, upstreams, isShown],
  );
  const { kept, arrived, pointer } = useSteadyRows(changes);
  if (kept.length === 0) {
    const title =
      selector && feed.length > 0
        ? `None of the last ${plural(feed.length, "event")} has these labels`
        : "Nothing has changed yet";
    return <Empty Icon={History} title={title} />;
  }
  const endsAt = Date.parse(feed.at(-1)?.at ?? "");
  const isNearEnd = ({ at }: RecentChange, index: number) =>
    index === kept.length - 1 || Date.parse(at) - endsAt <= BURST_MS;
  return (
    <div tabIndex={0} className="absolute inset-0 overflow-y-auto" {...pointer}>
      <HeldBack count={arrived.length} />
      <ul className="py-1.5">
        {kept.map(({ row }, index) => (
          <ChangeRow key={row.id} change={row} cut={full && isNearEnd(row, index)} />
        ))}
      </ul>
      {full && (
        <p className="px-4 pb-2.5 text-xs text-muted">
          These are the last {feed.length} events. Earlier ones are on the{" "}
          <PlaceLink to={{ view: "timeline" }} className="underline">
            timeline
          </PlaceLink>
          .
        </p>
      )}
    </div>
  );
}

function ChangeRow({ change, cut }: { change: RecentChange; cut: boolean }) {
  const { at, mark, subject, happened, detail, more, place } = change;
  const layout = "flex gap-2.5 px-4 py-1";
  const content = (
    <>
      <span className="text-xs leading-5 text-muted">
        <Time at={at} />
      </span>
      <Mark of={mark} className="mt-0.75 size-3.5" />
      <span title={detail} className="min-w-0 wrap-anywhere max-sm:line-clamp-2 sm:truncate">
        <span className="font-medium">{shortenArns(subject)}</span> {happened}
        {more > 0 && `, with ${cut ? "at least " : ""}${formatNumber(more)} more alike`}{" "}
        <span className="ml-1 text-muted">{detail}</span>
      </span>
    </>
  );
  if (!place) return <li className={layout}>{content}</li>;
  return (
    <li>
      <PlaceLink to={place} data-row className={`row ${layout}`}>
        {content}
      </PlaceLink>
    </li>
  );
}
