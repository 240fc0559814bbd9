import { useMemo } from "react";
import type { Subject } from "@/lib/core/subjects";
import { verdict } from "@/lib/core/verdict";
import { worstFirst } from "@/lib/core/worst-first";
import type { Card } from "@/lib/protocol/cards/card";
import { formatNumber } from "@/lib/util/format";
import type { Reading } from "@/lib/model/reading";
import { clusterTrail, nodeTrail, watchTrail, worstTrail } from "@/lib/timeline/trails";
import type { Trail } from "@/lib/model/trail";
import { Strip } from "@/components/ui/charts/strip";
import { useSubjects } from "../overview/overview-view";
import { isFine } from "../overview/tiles";
import { useClock, useLinkStatus, usePart } from "@/components/data/stream/use-stream";
import { Mark } from "@/components/ui/status";
import { NothingHere } from "./blank";
import { CardRows } from "./card-rows";
import { useConfigStaleCount } from "./caveats";

const MOST_ROWS = 4;

export function OverviewCard(card: Card) {
  const subjects = useSubjects();
  const nodes = usePart("nodes");
  const watches = usePart("watches");
  const clusters = usePart("clusters");
  const { asOf } = useClock();
  const ofNodes = useMemo(() => {
    const probed = [...nodes.values()].filter(({ status }) => status !== "unchecked");
    return worstTrail(probed.map(nodeTrail));
  }, [nodes]);
  if (subjects.length === 0) return <NothingHere what="node, watch or cluster" q={card.q} />;

  const of = (kind: Subject["kind"]) => subjects.filter((subject) => subject.kind === kind);
  const ofWatches = worstTrail([...watches.values()].map((watch) => watchTrail(watch, asOf)));
  const ofClusters = worstTrail([...clusters.values()].map(clusterTrail));
  return (
    <>
      <Verdict subjects={subjects} />
      <div className="flex gap-4 px-3 pb-3">
        <Figure title="Nodes healthy" subjects={of("node")} trail={ofNodes} />
        <Figure title="Watches live" subjects={of("watch")} trail={ofWatches} />
        <Figure title="Clusters ready" subjects={of("cluster")} trail={ofClusters} />
      </div>
      <CardRows card={card} subjects={worstFirst(subjects)} most={MOST_ROWS} />
    </>
  );
}

function Verdict({ subjects }: { subjects: Subject[] }) {
  const live = useLinkStatus() === "live";
  const seen = verdict(subjects);
  // The watch that is down may be outside the filter, and then no subject tells of it.
  const isUnsure = useConfigStaleCount() > 0 && seen.tone === "ok";
  const { tone, sentence } = isUnsure
    ? ({ tone: "stale", sentence: "The nodes are healthy, but their config is stale." } as const)
    : seen;
  const mark = live ? tone : "stale";
  return (
    <div className="flex items-center gap-3 p-3">
      <span
        data-tone={mark}
        className="grid size-9 shrink-0 place-items-center rounded-lg bg-fill/15"
      >
        <Mark of={mark} className="size-5" />
      </span>
      <h2 className="text-[0.9375rem] leading-snug font-semibold tracking-tight wrap-anywhere">
        {live ? sentence : `Last known: ${sentence}`}
      </h2>
    </div>
  );
}

function Figure(props: { title: string; subjects: Subject[]; trail: Trail<Reading> }) {
  const { title, subjects, trail } = props;
  if (subjects.length === 0) return null;
  return (
    <div className="min-w-0 flex-1">
      <p className="truncate text-xs text-muted">{title}</p>
      <p className="mb-1 text-xs text-muted">
        <span className="text-lg font-semibold tracking-tight text-ink">
          {formatNumber(subjects.filter(isFine).length)}
        </span>{" "}
        <span className="whitespace-nowrap">of {formatNumber(subjects.length)}</span>
      </p>
      <Strip trail={trail} />
    </div>
  );
}
