import { useMemo, type ComponentProps } from "react";
import { useChoice } from "@/components/data/address/address";
import { useCardState, useLinkStatus, usePart } from "@/components/data/stream/use-stream";
import { Strip } from "@/components/ui/charts/strip";
import { Mark } from "@/components/ui/status";
import { fleetOf } from "@/lib/core/fleet";
import { healthOf, subjectsOf, type Subject } from "@/lib/core/health";
import { kindOf, tableNames, type AnyRow, type TableName } from "@/lib/core/state";
import { kinds } from "@/lib/kinds";
import { compareTones, countsAsUp, needsAttention, tally } from "@/lib/model/assessment";
import type { Card } from "@/lib/protocol/cards/card";
import { filterOf, nodeFilters } from "@/lib/protocol/page/asked";
import { worstTrail } from "@/lib/timeline/spans";
import { compareNames, formatNumber, uncapitalise } from "@/lib/util/format";
import { CardRows, NothingHere, problemRows, type CardRow } from "./card-parts";

const MOST_PROBLEMS = 4;

/** Each row of a table, assessed. */
function useSubjects(table: TableName): Subject[] {
  const state = useCardState();
  return useMemo(() => subjectsOf(state, table), [state, table]);
}

export function OverviewCard(card: Card) {
  const state = useCardState();
  if (tableNames.every((table) => state[table].size === 0)) {
    return <NothingHere what="node, watch or cluster" card={card} />;
  }
  return (
    <>
      <Headline />
      <div className="flex gap-4 px-3 pb-3">
        <Figure title="Nodes healthy" table="nodes" />
        <Figure title="Watches live" table="watches" />
        <Figure title="Clusters ready" table="clusters" />
      </div>
      <CardRows card={card} subjects={problemRows(healthOf(state).problems)} most={MOST_PROBLEMS} />
    </>
  );
}

function Headline() {
  const live = useLinkStatus() === "live";
  const { tone, headline: sentence } = healthOf(useCardState());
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

function Figure({ title, table }: { title: string; table: TableName }) {
  const subjects = useSubjects(table);
  const rows: ReadonlyMap<string, AnyRow> = useCardState()[table];
  const trail = useMemo(() => {
    const strips = [...rows.values()].map(kindOf(table).strip);
    return worstTrail(strips.filter((strip) => strip.at(-1)?.value.tone !== "off"));
  }, [rows, table]);
  if (subjects.length === 0) return null;
  return (
    <div className="min-w-0 flex-1">
      <p className="truncate text-xs text-muted">{title}</p>
      <p className="mb-1 text-xs text-muted">
        <span className="text-lg font-semibold tracking-tight text-ink">
          {formatNumber(subjects.filter(countsAsUp).length)}
        </span>{" "}
        <span className="whitespace-nowrap">of {formatNumber(subjects.length)}</span>
      </p>
      <Strip trail={trail} />
    </div>
  );
}

const MOST_ROWS = 6;

export function UpstreamsCard(card: Card) {
  const state = useCardState();
  const all = useSubjects("nodes");
  const [show] = useChoice("show", nodeFilters);
  const listed = useMemo(() => {
    const wanted = all.filter(({ reading }) => show === "all" || show === filterOf[reading.tone]);
    const others = [...subjectsOf(state, "findings"), ...subjectsOf(state, "upstreams")];
    const unshown = others.filter(({ lane, faults }) => lane !== false && faults.length > 0);
    return ranked([...unshown, ...wanted]);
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
  const state = useCardState();
  const { clusters } = state;
  const all = useMemo(() => fleetOf(state).filter(({ table }) => table === "clusters"), [state]);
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
    return <NothingHere what={what} card={rows.card} />;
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
