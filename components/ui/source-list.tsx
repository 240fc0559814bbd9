import type { ComponentProps } from "react";
import type { Reading } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { Strip } from "./charts/strip";
import { NoMatch } from "./empty";
import { PlaceLink } from "./place-link";
import { Status } from "./status";
import { useSteadyRows } from "./steady-rows";
import { VirtualList } from "./virtual-list";

export interface SourceRow extends ComponentProps<typeof Strip> {
  id: string;
  reading: Reading;
  reason: string;
  place: Place;
}

interface Props {
  what: string;
  rows: SourceRow[];
  selected: string | undefined;
  query: string;
}

/** The list of watches, or of clusters. */
export function SourceList({ what, rows, selected, query }: Props) {
  const { all, pointer } = useSteadyRows(rows, query);
  if (all.length === 0) return <NoMatch what={what} params={["q"]} />;
  return (
    <VirtualList
      rows={all}
      keyOf={({ row }) => row.id}
      rowRem={5.25}
      reveal={selected}
      className="flex-1 overflow-y-auto"
      {...pointer}
    >
      {({ row: { id, reading, reason, place, trail, resyncs }, gone }) => (
        <PlaceLink
          to={place}
          keep={["q", "tab"]}
          data-row
          data-stale={gone || reading.tone === "stale" || undefined}
          aria-current={id === selected}
          className="row flex h-full flex-col justify-center border-b px-4"
        >
          <div className="flex justify-between gap-3">
            <span title={id} className="truncate font-medium">
              {id}
            </span>
            <Status reading={gone ? { tone: "off", label: "Removed" } : reading} />
          </div>
          <p title={reason} className="mb-2 truncate text-xs text-muted">
            {reason}
          </p>
          <Strip trail={trail} resyncs={resyncs} />
        </PlaceLink>
      )}
    </VirtualList>
  );
}
