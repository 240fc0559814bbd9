import { useShown } from "@/components/data/replay/use-replay";
import { useAnswer } from "@/components/data/stream/use-answer";
import { usePart } from "@/components/data/stream/use-stream";
import { WaitList } from "@/components/kinds/wait/wait-list";
import { Skeleton } from "@/components/ui/fetched";
import { Mark } from "@/components/ui/status";
import { formatNumber } from "@/lib/util/format";
import { ProblemRow } from "@/components/ui/problem-rows";

/** A wait that ended this long ago is no longer part of the moment. */
const WAIT_LINGERS_MS = 12_000;

/** The verdict at the cursor, the `most` worst things behind it, and the waits of that moment. */
export function SlideVerdict({ most }: { most: number }) {
  const { frame } = useShown();
  const verdict = useAnswer("verdict", {});
  const allWaits = usePart("waits");
  if (!frame || !verdict) return <Skeleton what="that moment" />;

  const { tone, headline: sentence, groups: worst } = verdict;
  const waits = [...allWaits.values()]
    .filter(({ endedAt }) => !endedAt || frame.at - Date.parse(endedAt) < WAIT_LINGERS_MS)
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt))
    .slice(0, most);

  return (
    <div data-stale={frame.gap && true} className="flex min-h-0 flex-1 flex-col">
      <p className="flex gap-2.5 px-4 py-3 text-lg leading-snug font-semibold tracking-tight wrap-anywhere">
        <Mark of={tone} className="mt-0.5 size-5" />
        {sentence}
      </p>
      <div
        tabIndex={0}
        className="min-h-0 flex-1 overflow-y-auto lg:in-data-presenting:contain-size"
      >
        <ul className="divide-y not-empty:border-t">
          {worst.first.slice(0, most).map((group) => (
            <ProblemRow key={group.id} group={group} />
          ))}
          {worst.count > most && (
            <li className="px-4 py-1.5 text-muted">And {formatNumber(worst.count - most)} more</li>
          )}
        </ul>
        {waits.length > 0 && (
          <div className="@container border-t">
            <WaitList waits={waits} showKeys />
          </div>
        )}
      </div>
    </div>
  );
}
