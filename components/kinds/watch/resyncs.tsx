import { Diamond } from "lucide-react";
import { memo } from "react";
import { useFeed, useResyncDiff } from "@/components/data/stream/use-fetched";
import { Fact, Facts } from "@/components/ui/detail";
import { Empty } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";
import { Mark } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import { Time } from "@/components/ui/time";
import type { EventOf } from "@/lib/core/events";
import { describeCounts, resyncCauses } from "@/lib/kinds/watch/watch";
import { capitalise, formatDuration, formatNumber } from "@/lib/util/format";
import { Diff } from "./diff";
import { Disclosure } from "./disclosure";

type Resync = EventOf<"watch.resynced">;

export const Resyncs = memo(function Resyncs({ watch }: { watch: string }) {
  const query = useFeed({ types: ["watch.resynced"], watch, limit: 100 });
  const resyncs = (query.data ?? [])
    .filter((event) => event.type === "watch.resynced")
    .map((resync) => ({ id: String(resync.seq), resync }));
  const { kept, arrived, pointer } = useSteadyRows(resyncs);

  return (
    <Fetched query={query} what="the resyncs">
      {() =>
        kept.length === 0 ? (
          <Empty Icon={Diamond} title="No resync has been recorded">
            When a source no longer has the history that a watch needs, Watchglass lists again and
            shows the difference here.
          </Empty>
        ) : (
          <div {...pointer}>
            <HeldBack count={arrived.length} />
            <ul className="divide-y">
              {kept.map(({ row }) => (
                <ResyncRow key={row.id} resync={row.resync} />
              ))}
            </ul>
          </div>
        )
      }
    </Fetched>
  );
});

function ResyncRow({ resync }: { resync: Resync }) {
  const { watch, seq, at, cause, from, to } = resync;
  const summary = (
    <>
      <span className="text-xs text-muted">
        <Time at={at} />
      </span>
      <span className="flex flex-1 flex-wrap items-center gap-x-4">
        <span className="flex items-center gap-1.5 font-medium">
          <Mark of="resync" className="size-3" />
          {resyncCauses[cause]}
        </span>
        <span>
          {from} → {to}
        </span>
        <span className="text-muted">{describeCounts(resync)}</span>
      </span>
    </>
  );
  return (
    <Disclosure watch={watch} param="resync" seq={seq} summary={summary}>
      <ResyncDetails resync={resync} />
    </Disclosure>
  );
}

export function ResyncDetails({ resync }: { resync: Resync }) {
  const { at, detail, from, to, compactedAt, unseenSince, durationMs } = resync;
  return (
    <>
      <p className="wrap-anywhere text-muted">{capitalise(detail)}</p>
      <Facts>
        <Fact name="From revision">{from}</Fact>
        <Fact name="To revision">{to}</Fact>
        {compactedAt !== undefined && <Fact name="Compacted at">{compactedAt}</Fact>}
        <Fact name="Unseen since">
          <Time at={unseenSince} />
        </Fact>
        <Fact name="Unseen for">{formatDuration(Date.parse(at) - Date.parse(unseenSince))}</Fact>
        <Fact name="Resync took">{formatDuration(durationMs)}</Fact>
      </Facts>
      <ResyncDiff resync={resync} />
    </>
  );
}

function ResyncDiff({ resync }: { resync: Resync }) {
  const total = resync.added + resync.modified + resync.deleted;
  const query = useResyncDiff(resync);
  return (
    <Fetched query={query} what="the difference">
      {(changes) => (
        <>
          {changes.map((change) => (
            <Diff key={change.seq} change={change} />
          ))}
          {total === 0 && <p className="text-muted">The new list was the same as the old.</p>}
          {changes.length < total && (
            <p className="flex items-center gap-3 text-muted">
              These are {formatNumber(changes.length)} of its {formatNumber(total)} changes.
              {query.hasNextPage && (
                <button
                  className="button text-ink"
                  disabled={query.isFetchingNextPage}
                  onClick={() => void query.fetchNextPage()}
                >
                  Show more
                </button>
              )}
            </p>
          )}
        </>
      )}
    </Fetched>
  );
}
