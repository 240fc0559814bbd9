import { Radar } from "lucide-react";
import { Popover } from "radix-ui";
import { memo } from "react";
import { useScope } from "@/components/data/address/use-labels";
import { useIsLive } from "@/components/data/replay/use-replay";
import { useAnswered } from "@/components/data/stream/use-answer";
import { useClock, useLinkStatus, useShownState } from "@/components/data/stream/use-stream";
import { Popup, SearchField } from "@/components/ui/controls";
import { cx } from "@/components/ui/cx";
import { clusterSample, Empty, etcdSample } from "@/components/ui/empty";
import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { Unanswered } from "@/components/ui/unanswered";
import { tableNames } from "@/lib/core/state";
import type { Unchecked } from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import type { Verdict } from "@/lib/protocol/page/questions";
import { Attention } from "./attention";
import { RecentChanges } from "./recent-changes";
import { RecentTimeline } from "./recent-timeline";
import { Tiles } from "./tiles";

export function OverviewView() {
  const state = useShownState();
  const verdict = useAnswered("verdict", useScope());
  if (tableNames.every((table) => state[table].size === 0)) {
    return (
      <Empty
        Icon={Radar}
        title="Nothing is being watched"
        config={`${etcdSample}\n${clusterSample}`}
      >
        <h1 className="sr-only">Overview</h1>
        Name an etcd, a cluster or both in the config. A running server follows its config file.
      </Empty>
    );
  }
  if (!verdict) return <Unanswered what="this view" />;
  return (
    <div className="grid grid-cols-1 gap-3 p-3 sm:gap-4 sm:p-5 lg:grid-cols-4">
      <Headline verdict={verdict.answer} className="lg:col-span-4" />
      <Tiles tallies={verdict.answer.tallies} className="max-lg:order-2 lg:col-span-4" />
      <Attention verdict={verdict} className="max-lg:order-1 lg:col-span-2" />
      <RecentChanges className="max-lg:order-4 lg:col-span-2" />
      <RecentTimeline className="max-lg:order-3 lg:col-span-4" />
    </div>
  );
}

const Headline = memo(function Headline(props: { verdict: Verdict; className: string }) {
  const { verdict, className } = props;
  const { tone, headline, unchecked, lastKnown } = verdict;
  const sentence = lastKnown?.headline ?? headline;
  const live = useLinkStatus() === "live";
  const isPresent = useIsLive();
  const { asOf } = useClock();
  const mark = live ? tone : "stale";

  return (
    <div className={cx("flex flex-wrap items-center gap-x-6 gap-y-3 py-1", className)}>
      <div className="flex min-w-0 flex-1 basis-96 items-center gap-3.5">
        <span
          data-tone={mark}
          className="grid size-11 shrink-0 place-items-center rounded-xl bg-fill/15"
        >
          <Mark of={mark} className="size-6" />
        </span>
        <div className="min-w-0">
          <h1 className="text-lg leading-snug font-semibold tracking-tight wrap-anywhere sm:text-xl">
            {live
              ? sentence
              : `The ${isPresent ? "present state" : "state at this moment"} is not known.`}
          </h1>
          <p className="wrap-anywhere text-muted">
            {live ? "As of " : "Last known, at "}
            <Time at={isoTime(asOf)} />
            {!live && `: ${sentence}`}
            {live && unchecked.length > 0 && (
              <>
                {" · "}
                <NotChecked unchecked={unchecked} />
              </>
            )}
          </p>
        </div>
      </div>
      <SearchField label="Find a node, watch or cluster" className="w-full sm:w-64" />
    </div>
  );
});

/** What the verdict does not cover, one click away from it. */
function NotChecked({ unchecked }: { unchecked: readonly Unchecked[] }) {
  return (
    <Popover.Root>
      <Popover.Trigger className="cursor-pointer underline underline-offset-2 hover:text-ink">
        What is not checked ({unchecked.length})
      </Popover.Trigger>
      <Popup label="Not checked" align="start">
        <ul tabIndex={0} className="max-h-[60dvh] space-y-3 overflow-y-auto wrap-anywhere">
          {unchecked.map(({ what, why, fix }) => (
            <li key={why + fix}>
              <p className="font-medium">{what}</p>
              <p className="text-muted">{why}</p>
              <p>{fix}</p>
            </li>
          ))}
        </ul>
      </Popup>
    </Popover.Root>
  );
}
