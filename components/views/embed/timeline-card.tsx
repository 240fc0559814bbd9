import { useQuery } from "@tanstack/react-query";
import { Fragment, useEffect, useEffectEvent, useRef, useState } from "react";
import { useParam } from "@/components/data/address/address";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useClock, usePart, useCardState } from "@/components/data/stream/use-stream";
import { Skeleton } from "@/components/ui/fetched";
import { shortenArns } from "@/components/ui/name";
import { Mark } from "@/components/ui/status";
import { subjectsOf } from "@/lib/core/health";
import { kindOf, tableNames } from "@/lib/core/state";
import { compareTones, tally, type Reading, type Tone } from "@/lib/model/assessment";
import {
  cardRange,
  DEFAULT_RANGE,
  filterParams,
  type Card,
  type CardRange,
  type CardTimeline,
} from "@/lib/protocol/cards/card";
import type { LaneKind, TimelineLane } from "@/lib/timeline/timeline";
import { presets } from "@/lib/timeline/zoom";
import { groupBy } from "@/lib/util/group-by";
import { without } from "@/lib/util/interval";
import { place, useWidth } from "../timeline/geometry";
import { AxisLabels, LanePlot, ticksFor } from "../timeline/lane-plot";
import { longestLag } from "../timeline/use-timeline";
import { Blank, More, NothingHere } from "./card-parts";

const MOST_LANES = 8;
/** An axis no wider than this has room for seconds only at each half minute. */
const NARROW_REM = 16;
/** A lane, and its state now by the stream, which does not lag. What is gone has none. */
type Lane = TimelineLane & { present?: Reading };

export function TimelineCard(card: Card) {
  const range = cardRange.safeParse(useParam("range")).data ?? DEFAULT_RANGE;
  const { data, error, knownUntil } = useCardTimeline(card, range);
  const state = useCardState();
  const subjects = groupBy(
    tableNames.flatMap((table) => subjectsOf(state, table)).filter(({ lane }) => lane !== false),
    ({ table, key, lane }) => `${kindOf(table).lanes.kind}:${lane ? lane.id : key}`,
  );
  if (!data) {
    if (!error) return <Skeleton what="the timeline" />;
    return (
      <Blank mark="warn" title="The timeline could not be loaded">
        {error.message}
      </Blank>
    );
  }
  if (data.lanes.length === 0) return <NothingHere what="node, watch or cluster" card={card} />;

  const lanes = data.lanes
    .map((lane): Lane => {
      const own = subjects.get(`${lane.kind}:${lane.id}`) ?? [];
      const [worst] = tally(own.map(({ reading }) => reading));
      return { ...lane, present: lane.folded ? lane.last : worst };
    })
    .sort((a, b) => compareTones(worstOf(a), worstOf(b)));
  const others = lanes.slice(MOST_LANES).reduce((sum, { folded = 1 }) => sum + folded, 0);
  return (
    <>
      <Lanes
        {...data}
        lanes={lanes.slice(0, MOST_LANES)}
        lengthMs={presets[range]}
        knownUntil={knownUntil}
      />
      <More card={card} count={others} />
    </>
  );
}

/** Time before the first result tells nothing, and must not put a lane ahead of the others. */
function worstOf({ spans, present }: Lane): Tone {
  const past = spans.map(({ reading }) => reading.tone);
  const troubles = past.filter((tone) => tone === "bad" || tone === "warn");
  return [...troubles, present?.tone ?? "off"].sort(compareTones)[0] ?? "off";
}

interface LanesProps extends CardTimeline {
  lanes: Lane[];
  lengthMs: number;
  knownUntil: number;
}

function Lanes({ lanes, kept, bucketMs, lengthMs, knownUntil }: LanesProps) {
  const { now } = useClock();
  const [zone] = useTimeZone();
  const axis = useRef<HTMLDivElement>(null);
  const widthRem = useWidth(axis);
  const range = { from: now - lengthMs, to: now };
  const unseen = without([range], [{ from: kept.from, to: knownUntil }]);
  const ticks = ticksFor(range, widthRem, zone).filter(
    ({ label }) => widthRem > NARROW_REM || !/^\d+:\d+:[14]5$/.test(label),
  );

  return (
    <div className="grid grid-cols-[fit-content(40%)_minmax(0,1fr)] gap-x-3 gap-y-1 px-3 pt-2.5">
      {lanes.map((lane) => (
        <Fragment key={`${lane.kind}:${lane.id}`}>
          <LaneName {...lane} />
          <div className="relative">
            {unseen.map((hole, index) => (
              <span
                key={index}
                className="hatched absolute inset-y-0.75 opacity-70"
                style={place(hole, range)}
              />
            ))}
            <LanePlot {...{ lane, range, bucketMs, kept, knownUntil }} />
          </div>
        </Fragment>
      ))}
      <div ref={axis} aria-hidden className="@container relative col-start-2 h-6">
        <AxisLabels ticks={ticks} range={range} />
      </div>
    </div>
  );
}

/** Upstreams come before their nodes among the kinds, and so name the lanes that they share. */
function nounOf(kind: LaneKind): string | undefined {
  return tableNames.map(kindOf).find(({ lanes }) => lanes.kind === kind)?.nouns[0];
}

function LaneName({ name, kind, folded, present }: Lane) {
  return (
    <p
      className="flex min-w-0 items-center gap-2"
      title={`${name}: ${present?.label ?? "Removed"}`}
    >
      <Mark of={present?.tone ?? "off"} />
      <span className="truncate">
        <span className="font-medium">{shortenArns(name)}</span>{" "}
        {!folded && <span className="text-muted max-sm:sr-only">{nounOf(kind)}</span>}
      </span>
    </p>
  );
}

/** A card's lanes. They are asked for again only when the socket has told of later events. */
function useCardTimeline(card: Card, range: CardRange) {
  const params = { card: card.view, ...filterParams(card), range };
  const seq = usePart("seq");
  const { asOf } = useClock();
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: [...queryKeys.fetched, "card", params],
    async queryFn({ signal }) {
      return { ...(await fetchApi<CardTimeline>("card/timeline", params, signal)), seq };
    },
  });
  const isCurrent = data?.seq === seq;

  const catchUp = useEffectEvent((now: number) => {
    if (!data || isCurrent || isFetching) return;
    if (now - data.kept.to >= longestLag(data.bucketMs)) void refetch();
  });
  useEffect(() => catchUp(asOf), [asOf]);

  // A lane's last state is drawn on only for as long as nothing is known to have happened.
  const [currentAt, setCurrentAt] = useState(0);
  if (isCurrent && currentAt !== asOf) setCurrentAt(asOf);
  return { data, error, knownUntil: Math.max(data?.kept.to ?? 0, currentAt) };
}
