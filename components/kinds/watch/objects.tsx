import { Boxes } from "lucide-react";
import { memo, useMemo } from "react";
import { useParam } from "@/components/data/address/address";
import { useObjects } from "@/components/data/stream/use-fetched";
import { SearchField } from "@/components/ui/controls";
import { cx } from "@/components/ui/cx";
import { Empty, NoMatch } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { VirtualList } from "@/components/ui/virtual-list";
import { factsOf, type ObjectHealth } from "@/lib/kinds/watch/read-object";
import type { WatchedObject } from "@/lib/protocol/answers";
import { plural } from "@/lib/util/format";
import { ObjectDetail } from "./object-detail";
import { useObjectHealth } from "./use-object-health";

interface Props {
  watch: string;
  /** Until the first list, no objects means that nothing is known. */
  listed: boolean;
}

export const Objects = memo(function Objects({ watch, listed }: Props) {
  const selected = useParam("object");
  if (!listed) return <Empty Icon={Boxes} title="The first list has not been made yet" />;
  if (selected !== undefined)
    return <ObjectDetail key={selected} watch={watch} objectKey={selected} />;
  return <ObjectList watch={watch} />;
});

function ObjectList({ watch }: { watch: string }) {
  const search = useParam("key") ?? "";
  const query = useObjects({ watch, search });
  const { data, hasNextPage, isFetching, isPlaceholderData, fetchNextPage } = query;
  const rows = useMemo(
    () => data?.pages.flatMap((page) => page.objects.map((object) => ({ id: object.key, object }))),
    [data],
  );
  const healthOf = useObjectHealth(watch);
  const { all, pointer } = useSteadyRows(rows ?? [], `${String(isPlaceholderData)} ${search}`);

  return (
    <>
      <div className="flex items-center justify-between gap-4 px-4 py-2.5 sm:px-5">
        <SearchField label="Filter by key" param="key" className="max-w-72 flex-1" />
        <span className="text-xs text-muted">
          {data?.pages[0] && plural(data.pages[0].total, "object")}
        </span>
      </div>
      <Fetched query={query} what="the objects">
        {() => {
          if (all.length === 0 && search !== "") return <NoMatch what="key" params={["key"]} />;
          if (all.length === 0) return <Empty Icon={Boxes} title="This watch holds no objects" />;
          return (
            <VirtualList
              rows={all}
              keyOf={({ row }) => row.id}
              rowRem={2.125}
              onNearEnd={hasNextPage && !isFetching ? () => void fetchNextPage() : undefined}
              className="max-h-[max(20rem,100dvh-37rem)] overflow-y-auto"
              {...pointer}
            >
              {({ row, gone }) => (
                <ObjectRow
                  watch={watch}
                  object={row.object}
                  health={healthOf(row.object)}
                  gone={gone}
                />
              )}
            </VirtualList>
          );
        }}
      </Fetched>
    </>
  );
}

function ObjectRow({
  watch,
  object,
  health,
  gone,
}: {
  watch: string;
  object: WatchedObject;
  health: ObjectHealth | undefined;
  gone: boolean;
}) {
  const facts = factsOf(object.summary).join(" · ");
  return (
    <PlaceLink
      to={{ view: "watches", watch, object: object.key }}
      keep={["q", "key"]}
      data-row
      className={cx(
        "row grid h-full grid-cols-[minmax(0,1fr)_auto] items-center gap-4 border-t px-4 sm:px-5",
        health
          ? "@xl:grid-cols-[minmax(0,2fr)_12rem_minmax(0,2fr)_5rem]"
          : "@xl:grid-cols-[minmax(0,2fr)_minmax(0,3fr)_6rem]",
      )}
    >
      <span title={object.key} className={cx("truncate font-mono text-xs", gone && "line-through")}>
        {object.key}
      </span>
      {health && (
        <span title={health.reason} className="flex overflow-hidden text-xs whitespace-nowrap">
          {!gone && <Status reading={health.reading} />}
        </span>
      )}
      <span title={facts} className="truncate text-xs text-muted @max-xl:hidden">
        {gone ? "Deleted" : facts}
      </span>
      <span className={cx("text-right text-xs text-muted", health && "@max-xl:hidden")}>
        rev {object.revision}
      </span>
    </PlaceLink>
  );
}
