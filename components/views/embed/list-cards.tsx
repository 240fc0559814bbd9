import { useMemo, type ComponentProps } from "react";
import { clusterSubject, watchSubject, type Subject } from "@/lib/core/subjects";
import { upstreamSubjects } from "@/lib/core/upstream-subjects";
import type { Card } from "@/lib/protocol/cards/card";
import { compareNames, formatNumber, uncapitalise } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { compareTones, needsAttention, tally } from "@/lib/model/reading";
import { clusterTrail, nodeTrail, watchTrail } from "@/lib/timeline/trails";
import { upstreamRows } from "@/components/kinds/upstream/upstream-rows";
import { useChoice } from "@/components/data/address/use-url";
import { useClock, usePart } from "@/components/data/stream/use-stream";
import { Mark } from "@/components/ui/status";
import { NothingHere } from "./blank";
import { CardRows } from "./card-rows";

const MOST_ROWS = 6;

export function UpstreamsCard(card: Card) {
  const upstreams = usePart("upstreams");
  const nodes = usePart("nodes");
  const findings = usePart("findings");
  const [show] = useChoice("show", ["all", "down", "doubtful", "healthy", "unchecked"]);
  const { all, listed } = useMemo(() => {
    const subjects = upstreamSubjects({ upstreams, nodes, findings, gateways: new Map() });
    const { rows } = upstreamRows([...upstreams.values()], nodes, { query: "", show });
    const wanted = new Set(rows.map(({ id }) => `node:${id}`));
    return {
      all: subjects.filter(({ kind }) => kind === "node"),
      listed: ranked(subjects.filter(({ id, kind }) => kind === "finding" || wanted.has(id))),
    };
  }, [upstreams, nodes, findings, show]);

  function stripOf({ place }: Subject) {
    const node = "node" in place ? nodes.get(place.node ?? "") : undefined;
    return node && { trail: nodeTrail(node) };
  }
  return <List what="node" card={card} all={all} subjects={listed} stripOf={stripOf} />;
}

export function WatchesCard(card: Card) {
  const watches = usePart("watches");
  const { asOf } = useClock();
  const all = [...watches.values()].map((watch) => ({
    ...watchSubject(watch, asOf),
    context: watch.target,
  }));
  function stripOf({ name }: Subject) {
    const watch = watches.get(name);
    return watch && { trail: watchTrail(watch, asOf), resyncs: watch.resyncTrail };
  }
  return <List what="watch" card={card} all={all} subjects={ranked(all)} stripOf={stripOf} />;
}

export function ClustersCard(card: Card) {
  const clusters = usePart("clusters");
  const watchesOf = groupBy(usePart("watches").values(), (watch) => watch.cluster);
  const { asOf } = useClock();
  const all = [...clusters.values()].map((cluster) =>
    clusterSubject(cluster, watchesOf.get(cluster.name) ?? [], asOf),
  );
  function stripOf({ name }: Subject) {
    const cluster = clusters.get(name);
    return cluster && { trail: clusterTrail(cluster) };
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
