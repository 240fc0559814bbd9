import { History } from "lucide-react";
import { memo } from "react";
import { useFeed } from "@/components/data/stream/use-fetched";
import { Empty } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";
import { Mark } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import { Time } from "@/components/ui/time";
import type { EventOf } from "@/lib/core/events";
import { diffSummaries } from "@/lib/kinds/watch/diff-summaries";
import { capitalise } from "@/lib/util/format";
import { Diff } from "./diff";
import { Disclosure } from "./disclosure";

const LIMIT = 100;

interface Props {
  watch: string;
  /** Only the changes of this object. */
  objectKey?: string;
}

export const Changes = memo(function Changes({ watch, objectKey }: Props) {
  const query = useFeed({ types: ["object.changed"], watch, key: objectKey, limit: LIMIT });
  const changes = (query.data ?? [])
    .filter((event) => event.type === "object.changed")
    .map((change) => ({ id: String(change.seq), change }));
  const { kept, arrived, pointer } = useSteadyRows(changes);

  return (
    <Fetched query={query} what="the changes">
      {() =>
        kept.length === 0 ? (
          <Empty Icon={History} title="No change has been recorded">
            What the first list found is the baseline, and is not listed here.
          </Empty>
        ) : (
          <div {...pointer}>
            <HeldBack count={arrived.length} />
            <ul className="divide-y">
              {kept.map(({ row }) => (
                <ChangeRow key={row.id} change={row.change} />
              ))}
            </ul>
            {kept.length === LIMIT && (
              <p className="border-t px-4 py-2 text-muted sm:px-5">These are the newest {LIMIT}.</p>
            )}
          </div>
        )
      }
    </Fetched>
  );
});

const ChangeRow = memo(function ChangeRow({ change }: { change: EventOf<"object.changed"> }) {
  const { watch, seq, at, key, revision, inferred, before, after } = change;
  const paths = change.change === "modified" ? diffSummaries(before, after) : [];
  const summary = (
    <>
      <span className="text-xs text-muted">
        <Time at={at} />
      </span>
      <span className="flex shrink-0 items-center gap-1.5 @md:w-20">
        <Mark of={change.change} className="size-3" />
        <span className="@max-md:sr-only">{capitalise(change.change)}</span>
      </span>
      <span className="flex min-w-0 flex-1 items-center gap-3 text-xs">
        <span className="truncate font-mono">{key}</span>
        <span className="min-w-0 flex-1 truncate text-muted @max-2xl:hidden">
          {paths.map(({ path }) => path).join(", ")}
        </span>
      </span>
      {inferred && (
        <span
          data-tone="accent"
          title="Found by a resync, not seen as it happened"
          className="text-xs text-tone"
        >
          inferred
        </span>
      )}
      <span className="text-xs whitespace-nowrap text-muted @max-lg:hidden">rev {revision}</span>
    </>
  );
  return (
    <Disclosure watch={watch} param="change" seq={seq} summary={summary}>
      <Diff change={change} />
    </Disclosure>
  );
});
