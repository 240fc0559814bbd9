import { useMemo } from "react";
import {
  useHealth,
  useLinkStatus,
  usePart,
  useShownState,
} from "@/components/data/stream/use-stream";
import { useSubjects } from "@/components/data/stream/use-subjects";
import { Strip } from "@/components/ui/charts/strip";
import { Mark } from "@/components/ui/status";
import { healthOf } from "@/lib/core/health";
import { kindOf, tableNames, type AnyRow, type TableName } from "@/lib/core/state";
import { countsAsUp } from "@/lib/model/assessment";
import type { Card } from "@/lib/protocol/cards/card";
import { worstTrail } from "@/lib/timeline/spans";
import { formatNumber } from "@/lib/util/format";
import { NothingHere } from "./blank";
import { CardRows, problemRows } from "./card-rows";

const MOST_ROWS = 4;

export function OverviewCard(card: Card) {
  const state = useShownState();
  if (tableNames.every((table) => state[table].size === 0)) {
    return <NothingHere what="node, watch or cluster" q={card.q} />;
  }
  return (
    <>
      <Headline />
      <div className="flex gap-4 px-3 pb-3">
        <Figure title="Nodes healthy" table="nodes" />
        <Figure title="Watches live" table="watches" />
        <Figure title="Clusters ready" table="clusters" />
      </div>
      <CardRows card={card} subjects={problemRows(healthOf(state).problems)} most={MOST_ROWS} />
    </>
  );
}

function Headline() {
  const live = useLinkStatus() === "live";
  const { tone, headline: sentence } = useHealth();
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
  const rows: ReadonlyMap<string, AnyRow> = usePart(table);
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
