import { History } from "lucide-react";
import { memo } from "react";
import { setParams, useChoice, useParam } from "@/components/data/address/address";
import { useFeed } from "@/components/data/stream/use-fetched";
import { cx } from "@/components/ui/cx";
import { Empty } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";
import { Mark } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import { Time } from "@/components/ui/time";
import type { EventOf } from "@/lib/core/events";
import { changedFields, isRoutine } from "@/lib/kinds/watch/diff-summaries";
import { capitalise, plural } from "@/lib/util/format";
import { Diff } from "./diff";
import { Disclosure } from "./disclosure";

const LIMIT = 100;

interface Props {
  watch: string;
  /** Only the changes of this object. */
  objectKey?: string;
}

export const Changes = memo(function Changes({ watch, objectKey }: Props) {
  const before = Number(useParam("before")) || undefined;
  const [routine, setRoutine] = useChoice("routine", ["folded", "shown"]);
  const open = Number(useParam("change"));
  const query = useFeed({ types: ["object.changed"], watch, key: objectKey, before, limit: LIMIT });
  const page = (query.data ?? []).filter((event) => event.type === "object.changed");
  const changes = page
    .filter((change) => routine === "shown" || change.seq === open || !isRoutine(change))
    .map((change) => ({ id: String(change.seq), change }));
  const routineCount = page.filter(isRoutine).length;
  const { kept, arrived, pointer } = useSteadyRows(changes, `${before ?? ""} ${routine}`);

  return (
    <Fetched query={query} what="the changes">
      {() =>
        page.length === 0 && before === undefined ? (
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
            <div className="flex flex-wrap items-center gap-2 border-t px-4 py-2 text-muted empty:hidden sm:px-5">
              {page.length === 0 && <p className="mr-auto">No older change is kept.</p>}
              {routineCount > 0 && (
                <button
                  className="button mr-auto"
                  onClick={() => setRoutine(routine === "shown" ? "folded" : "shown")}
                >
                  {routine === "shown" ? "Fold" : "Show"}{" "}
                  {plural(routineCount, "empty or status-only change")}
                </button>
              )}
              {before !== undefined && (
                <button className="button" onClick={() => setParams({ before: undefined })}>
                  Newest
                </button>
              )}
              {page.length === LIMIT && (
                <button
                  className="button"
                  onClick={() => setParams({ watch, before: page.at(-1)?.seq })}
                >
                  Older
                </button>
              )}
            </div>
          </div>
        )
      }
    </Fetched>
  );
});

const ChangeRow = memo(function ChangeRow({ change }: { change: EventOf<"object.changed"> }) {
  const { watch, seq, at, key, revision, inferred, by } = change;
  const paths = change.change === "modified" ? changedFields(change) : [];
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
        <span
          className={cx(
            "min-w-0 flex-1 truncate @max-2xl:hidden",
            isRoutine(change) ? "text-muted" : "font-medium",
          )}
        >
          {paths.map(({ path }) => path).join(", ")}
        </span>
      </span>
      {by !== undefined && (
        <span className="max-w-40 truncate text-xs text-muted @max-2xl:hidden">{by}</span>
      )}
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
