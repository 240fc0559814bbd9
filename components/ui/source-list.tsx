import type { ComponentProps } from "react";
import type { Reading } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { useFilterKey } from "../data/address/use-labels";
import { Strip } from "./charts/strip";
import { NoMatch } from "./empty";
import { GroupHeading, type Heading } from "./group-heading";
import { Name } from "./name";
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
  rows: (SourceRow | Heading)[];
  selected: string | undefined;
}

/** The list of watches. */
export function SourceList({ what, rows, selected }: Props) {
  const { all, pointer } = useSteadyRows(rows, useFilterKey());
  if (all.length === 0) return <NoMatch what={what} params={["q", "labels"]} />;
  return (
    <VirtualList
      rows={all}
      keyOf={({ row }) => row.id}
      rowRem={5.25}
      isHeading={({ row }) => "heading" in row}
      reveal={selected}
      className="flex-1 overflow-y-auto"
      {...pointer}
    >
      {({ row, gone }) =>
        "heading" in row ? (
          <GroupHeading title={row.heading} className="h-full border-b" />
        ) : (
          <Source row={row} gone={gone} selected={row.id === selected} />
        )
      }
    </VirtualList>
  );
}

function Source({ row, gone, selected }: { row: SourceRow; gone: boolean; selected: boolean }) {
  const { id, reading, reason, place, trail, resyncs } = row;
  return (
    <PlaceLink
      to={place}
      keep={["q", "tab"]}
      data-row
      data-stale={gone || reading.tone === "stale" || undefined}
      aria-current={selected}
      className="row flex h-full flex-col justify-center border-b px-4"
    >
      <div className="flex justify-between gap-3">
        <Name name={id} className="font-medium" />
        <Status reading={gone ? { tone: "off", label: "Removed" } : reading} />
      </div>
      <p title={reason} className="mb-2 truncate text-xs text-muted">
        {reason}
      </p>
      <Strip trail={trail} resyncs={resyncs} />
    </PlaceLink>
  );
}
