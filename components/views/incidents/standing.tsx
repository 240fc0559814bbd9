import { verdict } from "@/lib/core/verdict";
import { worstFirst } from "@/lib/core/worst-first";
import { formatNumber } from "@/lib/util/format";
import { useSubjects } from "../overview/overview-view";
import { SubjectRow } from "../overview/subject-row";
import { useShown } from "@/components/data/replay/use-shown";
import { usePart } from "@/components/data/stream/use-stream";
import { Skeleton } from "@/components/ui/fetched";
import { Mark } from "@/components/ui/status";
import { WaitList } from "@/components/kinds/wait/wait-list";

/** A wait that ended this long ago is no longer part of the moment. */
const WAIT_LINGERS_MS = 12_000;

/** The verdict at the cursor, the `most` worst things behind it, and the waits of that moment. */
export function Standing({ most }: { most: number }) {
  const { frame } = useShown();
  const subjects = useSubjects();
  const allWaits = usePart("waits");
  if (!frame) return <Skeleton what="that moment" />;

  const waits = [...allWaits.values()]
    .filter(({ endedAt }) => !endedAt || frame.at - Date.parse(endedAt) < WAIT_LINGERS_MS)
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt))
    .slice(0, most);
  const worst = worstFirst(subjects);
  const { tone, sentence } = frame.gap
    ? ({ tone: "stale", sentence: "The state at this moment is not known." } as const)
    : subjects.length === 0
      ? ({ tone: "off", sentence: "Nothing was being watched." } as const)
      : verdict(subjects);
  return (
    <div tabIndex={0} data-stale={frame.gap && true} className="min-h-0 flex-1 overflow-y-auto">
      <p className="flex gap-2.5 px-4 py-3 text-lg leading-snug font-semibold tracking-tight wrap-anywhere">
        <Mark of={tone} className="mt-0.5 size-5" />
        {sentence}
      </p>
      <ul className="divide-y not-empty:border-t">
        {worst.slice(0, most).map((subject) => (
          <SubjectRow key={subject.id} subject={subject} />
        ))}
        {worst.length > most && (
          <li className="px-4 py-1.5 text-muted">And {formatNumber(worst.length - most)} more</li>
        )}
      </ul>
      {waits.length > 0 && (
        <div className="@container border-t">
          <WaitList waits={waits} showKeys />
        </div>
      )}
    </div>
  );
}
