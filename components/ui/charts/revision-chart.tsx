import { memo } from "react";
import { Area, Line, ReferenceLine } from "recharts";
import { useTimeWindow } from "@/components/data/address/use-preferences";
import { useSeries } from "@/components/data/stream/use-stream";
import { kinds } from "@/lib/kinds";
import type { Watch } from "@/lib/kinds/watch/watch";
import { buckets } from "@/lib/protocol/series";
import { formatNumber } from "@/lib/util/format";
import { loneDots, TimeChart } from "./time-chart";

/** A busy watch changes many times a second, and its charts need follow only the clock. */
function drawsTheSame({ watch: a }: { watch: Watch }, { watch: b }: { watch: Watch }): boolean {
  return a.trail === b.trail && a.resyncTrail === b.resyncTrail && a.confirmedAt === b.confirmedAt;
}

export const RevisionChart = memo(function RevisionChart({ watch }: { watch: Watch }) {
  const window = useTimeWindow();
  const data = buckets(useSeries(`watch-revision:${watch.id}`), window).map(({ at, point }) => ({
    at,
    revision: point?.max,
  }));
  const revisions = data.map(({ revision }) => revision);

  return (
    <TimeChart
      label="Revision, with resyncs marked"
      window={window}
      data={data}
      trail={kinds.watches.strip(watch)}
      format={String}
      scale={{
        domain: ["auto", "auto"],
        allowDecimals: false,
        width: 24 + 8 * watch.revision.length,
      }}
      blank={revisions.some((each) => each !== undefined) ? undefined : "No revision was confirmed"}
      className="h-36"
    >
      <Line
        name="Revision"
        dataKey="revision"
        type="stepAfter"
        stroke="var(--color-muted)"
        strokeWidth={1.5}
        dot={loneDots(revisions)}
        activeDot={{ r: 3, stroke: "var(--color-surface)" }}
        isAnimationActive={false}
      />
      {watch.resyncTrail.map(({ at }, index) => (
        <ReferenceLine key={index} x={Date.parse(at)} shape={ResyncMark} />
      ))}
    </TimeChart>
  );
}, drawsTheSame);

function ResyncMark({ x1 = 0, y1 = 0, y2 = 0 }: { x1?: number; y1?: number; y2?: number }) {
  const top = Math.min(y1, y2);
  return (
    <g data-mark="resync">
      <line x1={x1} x2={x1} y1={y1} y2={y2} stroke="var(--fill)" strokeDasharray="3 3" />
      <path d={`M${x1} ${top - 5}l5 5-5 5-5-5z`} fill="var(--fill)" />
    </g>
  );
}

export const ChangesChart = memo(function ChangesChart({ watch }: { watch: Watch }) {
  const window = useTimeWindow();
  const known = { from: window.from, to: window.knownUntil };
  const data = buckets(useSeries(`watch-changes:${watch.id}`), known).map(({ at, point }) => ({
    at,
    changes: point?.count ?? 0,
  }));

  return (
    <TimeChart
      label="Changes in each 5 seconds"
      window={window}
      data={data}
      trail={kinds.watches.strip(watch)}
      format={formatNumber}
      scale={{ allowDecimals: false, width: 48 }}
      className="h-36"
    >
      <Area
        name="Changes"
        dataKey="changes"
        type="stepAfter"
        stroke="none"
        fill="var(--color-muted)"
        fillOpacity={0.55}
        activeDot={false}
        isAnimationActive={false}
      />
    </TimeChart>
  );
}, drawsTheSame);
