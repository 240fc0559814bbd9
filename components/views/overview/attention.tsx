import { ChevronRight, CircleCheck, CircleDashed } from "lucide-react";
import { Collapsible } from "radix-ui";
import { useMemo } from "react";
import { useChoice, useParam } from "@/components/data/address/address";
import { useLinkStatus, useShownState } from "@/components/data/stream/use-stream";
import { cx } from "@/components/ui/cx";
import { Empty, NoMatch } from "@/components/ui/empty";
import { Panel } from "@/components/ui/panel";
import { Mark } from "@/components/ui/status";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { healthOf, subjectsOf, type Subject } from "@/lib/core/health";
import { groupProblems, type ProblemGroup } from "@/lib/core/problems";
import { kindOf, tableNames, type State } from "@/lib/core/state";
import { compareTones } from "@/lib/model/assessment";
import { formatNumber } from "@/lib/util/format";
import { search } from "@/lib/util/search";
import { ProblemRow, SubjectRow } from "@/components/ui/problem-rows";

const MOST_SHOWN = 25;

/** The problems, worst first, or what a search has found. */
export function Attention({ className }: { className: string }) {
  const query = useParam("q");
  const state = useShownState();
  const groups = useMemo(() => groupProblems(healthOf(state).problems), [state]);
  return (
    <Panel
      title={query === undefined ? "Needs attention" : "Found"}
      aside={
        query === undefined &&
        groups.length > 1 && <span className="pr-2 text-xs text-muted">Worst first</span>
      }
      className={cx("lg:min-h-72", className)}
    >
      {query === undefined ? (
        <>
          <Problems groups={groups} />
          <Healthy state={state} />
        </>
      ) : (
        <Found state={state} query={query} />
      )}
    </Panel>
  );
}

function Problems({ groups }: { groups: ProblemGroup[] }) {
  const { all, pointer } = useSteadyRows(groups.slice(0, MOST_SHOWN));
  return (
    <div className="flex flex-1 flex-col" {...pointer}>
      {all.length === 0 && <AllClear />}
      <ul className="divide-y">
        {all.map(({ row, gone }) => (
          <ProblemRow key={row.id} group={row} gone={gone} />
        ))}
      </ul>
      <Rest count={groups.length - MOST_SHOWN} />
    </div>
  );
}

function countedSubjects(state: State): Subject[] {
  return tableNames.flatMap((table) => (kindOf(table).counted ? subjectsOf(state, table) : []));
}

function Found({ state, query }: { state: State; query: string }) {
  const matches = search(query);
  // An upstream is found through its nodes, if it has any.
  const empty = subjectsOf(state, "upstreams").filter(
    ({ key }) => state.upstreams.get(key)?.addresses.length === 0,
  );
  const found = [...countedSubjects(state), ...empty]
    .filter(({ key, name, context, keywords }) => matches(name, context, key, keywords))
    .sort((a, b) => compareTones(a.reading.tone, b.reading.tone));
  return found.length > 0 ? <Subjects subjects={found} /> : <NoMatch what="name" params={["q"]} />;
}

function Subjects({ subjects }: { subjects: Subject[] }) {
  const rows = subjects.slice(0, MOST_SHOWN).map((each) => ({ id: each.table + each.key, each }));
  const { all, pointer } = useSteadyRows(rows, useParam("q"));
  return (
    <div {...pointer}>
      <ul className="divide-y">
        {all.map(({ row, gone }) => (
          <SubjectRow key={row.id} subject={row.each} gone={gone} />
        ))}
      </ul>
      <Rest count={subjects.length - MOST_SHOWN} />
    </div>
  );
}

function AllClear() {
  return useLinkStatus() === "live" ? (
    <Empty Icon={CircleCheck} title="Nothing needs attention" />
  ) : (
    <Empty Icon={CircleDashed} title="Nothing needed attention when last heard" />
  );
}

function Healthy({ state }: { state: State }) {
  const [fold, setFold] = useChoice("healthy", ["folded", "shown"]);
  const { covers } = healthOf(state);
  if (covers.length === 0) return null;

  return (
    <Collapsible.Root
      open={fold === "shown"}
      onOpenChange={(open) => setFold(open ? "shown" : "folded")}
      className="border-t"
    >
      <Collapsible.Trigger className="row group flex h-10 w-full items-center gap-2.5 px-4">
        <Mark of="ok" className="size-4" />
        <span className="font-medium">Healthy</span>
        <span className="truncate text-muted">{covers.join(", ")}</span>
        <ChevronRight
          aria-hidden
          className="ml-auto size-3.5 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90"
        />
      </Collapsible.Trigger>
      <Collapsible.Content className="max-h-96 overflow-y-auto border-t">
        {fold === "shown" && (
          <Subjects
            subjects={countedSubjects(state).filter(({ reading }) => reading.tone === "ok")}
          />
        )}
      </Collapsible.Content>
    </Collapsible.Root>
  );
}

function Rest({ count }: { count: number }) {
  if (count <= 0) return null;
  return (
    <p className="border-t px-4 py-2 text-muted">
      And {formatNumber(count)} more. A search narrows them down.
    </p>
  );
}
