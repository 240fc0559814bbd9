import { useRef } from "react";
import { cardRange, DEFAULT_RANGE } from "@/lib/embed/card";
import type { Card, CardTimeline } from "@/lib/embed/card";
import { compareTones, staleReading, type Tone } from "@/lib/reading/reading";
import { unobserved } from "@/lib/recent/spans";
import type { TimelineLane } from "@/lib/timeline/timeline";
import { presets } from "@/lib/timeline/zoom";
import { useTimeZone } from "../navigation/use-preferences";
import { useParam } from "../navigation/use-url";
import { useClock } from "../stream/use-stream";
import { AxisLabels, ticksFor } from "../timeline/axis";
import { LanePlot } from "../timeline/lane-plot";
import { place } from "../timeline/place";
import { useWidth } from "../timeline/use-width";
import { Skeleton } from "../ui/fetched";
import { Mark } from "../ui/status";
import { Blank, NothingHere } from "./blank";
import { More } from "./card-rows";
import { useCardTimeline } from "./use-card-timeline";

const MOST_LANES = 8;
const nouns: Partial<Record<TimelineLane["kind"], string>> = {
  nodes: "upstream",
  watches: "watch",
  clusters: "cluster",
};

export function TimelineCard(card: Card) {
  const range = cardRange.safeParse(useParam("range")).data ?? DEFAULT_RANGE;
  const { data, error } = useCardTimeline(card, range);
  if (!data) {
    if (!error) return <Skeleton what="the timeline" />;
    return (
      <Blank mark="warn" title="The timeline could not be loaded">
        {error.message}
      </Blank>
    );
  }
  if (data.lanes.length === 0) return <NothingHere what="node, watch or cluster" q={card.q} />;

  const lanes = data.lanes.toSorted((a, b) => compareTones(worstOf(a), worstOf(b)));
  const others = lanes.slice(MOST_LANES).reduce((sum, { folded = 1 }) => sum + folded, 0);
  return (
    <>
      <Lanes
        {...data}
        lanes={lanes.slice(0, MOST_LANES)}
        lengthMs={presets[range]}
        isCurrent={!error}
      />
      <More card={card} count={others} />
    </>
  );
}

/** Time before the first result tells nothing, and must not put a lane ahead of the others. */
function worstOf({ spans, last }: TimelineLane): Tone {
  const troubles = spans
    .map(({ reading }) => reading.tone)
    .filter((tone) => ["bad", "warn"].includes(tone));
  return [...troubles, last?.tone ?? "off"].sort(compareTones)[0] ?? "off";
}

function Lanes(props: CardTimeline & { lengthMs: number; isCurrent: boolean }) {
  const { lanes, kept, bucketMs, lengthMs, isCurrent } = props;
  const { now, asOf } = useClock();
  const [zone] = useTimeZone();
  const axis = useRef<HTMLDivElement>(null);
  const range = { from: now - lengthMs, to: now };
  const knownUntil = Math.max(kept.to, isCurrent ? asOf : 0);
  const unseen = unobserved([{ from: kept.from, to: knownUntil, reading: staleReading }], range);

  return (
    <div className="grid grid-cols-[fit-content(40%)_minmax(0,1fr)] gap-x-3 gap-y-1 px-3 pt-2.5">
      {lanes.map((lane) => {
        const reading = isCurrent ? lane.last : staleReading;
        return (
          <div key={`${lane.kind}:${lane.id}`} className="contents">
            <p
              className="flex min-w-0 items-center gap-2"
              title={`${lane.name}: ${reading?.label ?? "Removed"}`}
            >
              <Mark of={reading?.tone ?? "off"} />
              <span className="truncate">
                <span className="font-medium">{lane.name}</span>{" "}
                {!lane.folded && (
                  <span className="text-muted max-sm:sr-only">{nouns[lane.kind]}</span>
                )}
              </span>
            </p>
            <div className="relative">
              {unseen.map((hole) => (
                <span
                  key={hole.from}
                  className="hatched absolute inset-y-0.75 opacity-70"
                  style={place(hole, range)}
                />
              ))}
              <LanePlot {...{ lane, range, bucketMs, kept, knownUntil }} />
            </div>
          </div>
        );
      })}
      <div ref={axis} aria-hidden className="@container relative col-start-2 h-6">
        <AxisLabels ticks={ticksFor(range, useWidth(axis), zone)} range={range} />
      </div>
    </div>
  );
}
