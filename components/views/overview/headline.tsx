import { memo } from "react";
import { useIsLive } from "@/components/data/replay/use-shown";
import { useClock, useHealth, useLinkStatus } from "@/components/data/stream/use-stream";
import { cx } from "@/components/ui/cx";
import { SearchField } from "@/components/ui/search-field";
import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { isoTime } from "@/lib/model/fields";
import { NotChecked } from "./not-checked";

export const Headline = memo(function Headline({ className }: { className: string }) {
  const { tone, headline, unchecked, lastKnown } = useHealth();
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
