import { useMemo, type ComponentProps } from "react";
import { useChoice } from "@/components/data/address/use-url";
import { usePart, useShownState } from "@/components/data/stream/use-stream";
import { useSubjects } from "@/components/data/stream/use-subjects";
import { upstreamRows } from "@/components/kinds/upstream/upstream-rows";
import { Mark } from "@/components/ui/status";
import { subjectsOf, type Subject } from "@/lib/core/health";
import { kinds } from "@/lib/kinds";
import { compareTones, needsAttention, tally } from "@/lib/model/assessment";
import type { Card } from "@/lib/protocol/cards/card";
import { compareNames, formatNumber, uncapitalise } from "@/lib/util/format";
import { NothingHere } from "./blank";
import { CardRows, type CardRow } from "./card-rows";

const MOST_ROWS = 6;

export function UpstreamsCard(card: Card) {
  const state = useShownState();
  const all = useSubjects("nodes");
  const [show] = useChoice("show", ["all", "down", "doubtful", "healthy", "unchecked"]);
  const listed = useMemo(() => {
    const { rows } = upstreamRows([...state.upstreams.values()], state.nodes, { query: "", show });
    const wanted = new Set(rows.map(({ id }) => id));
    const others = [...subjectsOf(state, "findings"), ...subjectsOf(state, "upstreams")];
    const unshown = others.filter(({ lane, faults }) => lane !== false && faults.length > 0);
    return ranked([...unshown, ...all.filter(({ key }) => wanted.has(key))]);
  }, [state, all, show]);

  function stripOf({ key }: CardRow) {
    const node = state.nodes.get(key);
    return node && { trail: kinds.nodes.strip(node) };
  }
  return <List what="node" card={card} all={all} subjects={listed} stripOf={stripOf} />;
}

export function WatchesCard(card: Card) {
  const watches = usePart("watches");
  const all = useSubjects("watches").map((each) => ({
    ...each,
    context: watches.get(each.key)?.target,
  }));
  const listed = ranked([...all, ...useSubjects("findings")]);
  function stripOf({ key }: CardRow) {
    const watch = watches.get(key);
    return watch && { trail: kinds.watches.strip(watch), resyncs: watch.resyncTrail };
  }
  return <List what="watch" card={card} all={all} subjects={listed} stripOf={stripOf} />;
}

export function ClustersCard(card: Card) {
  const clusters = usePart("clusters");
  const all = useSubjects("clusters");
  function stripOf({ key }: CardRow) {
    const cluster = clusters.get(key);
    return cluster && { trail: kinds.clusters.strip(cluster) };
  }
  return <List what="cluster" card={card} all={all} subjects={ranked(all)} stripOf={stripOf} />;
}

function ranked(subjects: readonly Subject[]): Subject[] {
  return subjects.toSorted(
    (a, b) =>
      compareTones(a.reading.tone, b.reading.tone) ||
      compareNames(a.context ?? "", b.context ?? "") ||
      compareNames(a.name, b.name),
  );
}

type ListProps = Omit<ComponentProps<typeof CardRows>, "most"> & { what: string; all: Subject[] };

/** The tally counts them all, so that a list that is cut or narrowed hides no trouble. */
function List({ what, all, ...rows }: ListProps) {
  if (all.length === 0 && rows.subjects.length === 0) {
    return <NothingHere what={what} q={rows.card.q} />;
  }
  return (
    <>
      <p className="flex flex-wrap gap-x-4 gap-y-1 px-3 py-2.5 empty:hidden">
        {tally(all.map(({ reading }) => reading)).map(({ tone, label, count }) => (
          <span key={label} className="flex items-center gap-1.5">
            <Mark of={tone} />
            <span className="text-base font-semibold">{formatNumber(count)}</span>{" "}
            <span className={needsAttention(tone) ? undefined : "text-muted"}>
              {uncapitalise(label)}
            </span>
          </span>
        ))}
      </p>
      <CardRows {...rows} most={MOST_ROWS} />
    </>
  );
}
