import { Area, Line } from "recharts";
import { useTimeWindow } from "@/components/data/address/use-preferences";
import { useSeries } from "@/components/data/stream/use-stream";
import type { Reading } from "@/lib/model/assessment";
import type { Trail } from "@/lib/model/trail";
import type { SeriesId } from "@/lib/protocol/socket";
import { buckets } from "@/lib/protocol/series";
import { spans, unobserved } from "@/lib/timeline/spans";
import { formatDuration } from "@/lib/util/format";
import { loneDots, TimeChart } from "./time-chart";

export function LatencyChart({ series, trail }: { series: SeriesId; trail: Trail<Reading> }) {
  const window = useTimeWindow();
  const unseen = unobserved(spans(trail, window), window);
  const drawn = buckets(useSeries(series), window).map(({ at, point }) => {
    // A minute's point does not say when in that minute the replies stopped.
    const isUnseen = point?.ms && unseen.some(({ from, to }) => from <= at && at < to);
    return { at, point: isUnseen ? undefined : point };
  });
  const data = drawn.map(({ at, point }) => ({ at, mean: point?.mean, max: point?.max }));
  const means = data.map(({ mean }) => mean);

  return (
    <div>
      <TimeChart
        label="Probe latency"
        window={window}
        data={data}
        trail={trail}
        format={formatDuration}
        blank={means.some((mean) => mean !== undefined) ? undefined : "No reply was timed"}
        className="h-40"
      >
        <Area
          name="Slowest"
          dataKey="max"
          stroke="none"
          fill="var(--fill)"
          fillOpacity={0.16}
          activeDot={false}
          isAnimationActive={false}
        />
        <Line
          name="Mean"
          dataKey="mean"
          stroke="var(--fill)"
          strokeWidth={1.5}
          dot={loneDots(means)}
          activeDot={{ r: 3, stroke: "var(--color-surface)" }}
          isAnimationActive={false}
        />
      </TimeChart>
      <p
        data-tone="accent"
        className="mt-1 flex items-center justify-end gap-1.5 text-xs text-muted"
      >
        {drawn.some(({ point }) => point?.ms) && <span className="mr-auto">By the minute</span>}
        <span className="h-0.5 w-3 bg-fill" /> Mean
        <span className="ml-2.5 size-3 rounded-[1.5px] bg-fill/20" /> Slowest
        <span className="hatched ml-2.5 size-3" /> Not observed
      </p>
    </div>
  );
}
