import { memo, type ReactNode } from "react";
import { useSelector } from "@/components/data/address/use-labels";
import { useClock, useSelected } from "@/components/data/stream/use-stream";
import { kindViews } from "@/components/kinds";
import { cx } from "@/components/ui/cx";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark } from "@/components/ui/status";
import { Ago } from "@/components/ui/time";
import type { Tally } from "@/lib/core/survey";
import type { TableName } from "@/lib/core/state";
import { resyncCauses } from "@/lib/kinds/watch/watch";
import type { Place } from "@/lib/model/place";
import { RECENT_MS } from "@/lib/model/trail";
import { formatNumber, uncapitalise } from "@/lib/util/format";

export const Tiles = memo(function Tiles(props: {
  tallies: Record<TableName, Tally>;
  className: string;
}) {
  const { tallies, className } = props;
  return (
    <div className={cx("grid grid-cols-2 gap-3 sm:gap-4 lg:grid-cols-4", className)}>
      {kindViews.map(
        ({ table, view, tile }) =>
          tile && <HealthTile key={table} {...tile} tally={tallies[table]} to={{ view }} />,
      )}
      <ResyncTile />
    </div>
  );
});

function HealthTile(props: { title: string; good: string; tally: Tally; to: Place }) {
  const { title, good, tally, to } = props;
  const { total, up, readings: counts } = tally;
  const selector = useSelector();
  const others = counts.filter(({ tone }) => tone !== "ok");
  if (total === 0) {
    return (
      <Tile title={title} to={to} figure="–" unit="">
        {selector ? "None with these labels" : "None configured"}
      </Tile>
    );
  }
  return (
    <Tile
      title={title}
      to={to}
      figure={formatNumber(up)}
      unit={`of ${formatNumber(total)} ${good}`}
      bar={counts.toReversed().map(({ tone, label, count }) => (
        <span
          key={label}
          data-tone={tone}
          className={cx("min-w-1 rounded-full", tone === "stale" ? "hatched" : "bg-fill")}
          style={{ flexGrow: count }}
        />
      ))}
    >
      {(others.length > 0 ? others : counts).map(({ tone, label, count }) => (
        <span key={label} className="flex items-center gap-1">
          <Mark of={tone} className="size-3" />
          {tone === "ok" ? "All" : formatNumber(count)} {uncapitalise(label)}
        </span>
      ))}
    </Tile>
  );
}

function ResyncTile() {
  const { now } = useClock();
  const recent = [...useSelected().watches.values()]
    .flatMap(({ id, resyncTrail }) => resyncTrail.map((resync) => ({ watch: id, ...resync })))
    .map((resync) => ({ ...resync, age: now - Date.parse(resync.at) }))
    .filter(({ age }) => age < RECENT_MS)
    .sort((a, b) => a.age - b.age);
  const [last] = recent;
  return (
    <Tile
      title="Resyncs"
      to={{ view: "watches", watch: last?.watch, tab: "resyncs" }}
      figure={formatNumber(recent.length)}
      unit="in 15 min"
      bar={
        <span className="relative flex-1 rounded-full bg-line">
          {recent.map(({ age }, index) => (
            <span
              key={index}
              data-tone="accent"
              className="absolute -top-0.5 h-2 w-0.5 rounded-full bg-fill"
              style={{ right: `${(99 * age) / RECENT_MS}%` }}
            />
          ))}
        </span>
      }
    >
      {last ? (
        <span className="truncate">
          {resyncCauses[last.value]} <Ago at={last.at} />, on {last.watch}
        </span>
      ) : (
        "None was needed"
      )}
    </Tile>
  );
}

interface TileProps {
  title: string;
  to: Place;
  figure: string;
  unit: string;
  bar?: ReactNode;
  children: ReactNode;
}

function Tile({ title, to, figure, unit, bar, children }: TileProps) {
  return (
    <PlaceLink to={to} className="card block px-4 py-3 transition-colors hover:border-faint">
      <div className="flex flex-wrap items-baseline justify-between gap-x-3">
        <h2 className="font-medium max-xl:w-full">{title}</h2>
        <p className="text-muted">
          <span className="mr-0.5 text-2xl font-semibold tracking-tight text-ink">{figure}</span>{" "}
          {unit}
        </p>
      </div>
      <div aria-hidden className="mt-1.5 mb-2.5 flex h-1 gap-0.5">
        {bar}
      </div>
      <p className="flex min-h-4 flex-wrap gap-x-3 gap-y-1 text-xs text-muted">{children}</p>
    </PlaceLink>
  );
}
