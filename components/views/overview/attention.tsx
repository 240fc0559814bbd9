import { ChevronRight, CircleCheck, CircleDashed } from "lucide-react";
import { Collapsible } from "radix-ui";
import { Fragment, useMemo, type ReactNode } from "react";
import { useChoice, useParam } from "@/components/data/address/address";
import { useFilterKey, useGroupLabel, useSelector } from "@/components/data/address/use-labels";
import { useLinkStatus, useShownState } from "@/components/data/stream/use-stream";
import { cx } from "@/components/ui/cx";
import { Empty, NoMatch } from "@/components/ui/empty";
import { GroupHeading } from "@/components/ui/group-heading";
import { Panel } from "@/components/ui/panel";
import { Mark } from "@/components/ui/status";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { healthOf, problemsByLabel, subjectsOf, type Subject } from "@/lib/core/health";
import { labelWords, ownerOfRow, routingLabels } from "@/lib/core/ownership";
import { groupProblems, type ProblemGroup } from "@/lib/core/problems";
import { kindOf, tableNames, type State } from "@/lib/core/state";
import { compareTones } from "@/lib/model/assessment";
import { groupByLabel, type Labels } from "@/lib/model/labels";
import { formatNumber } from "@/lib/util/format";
import { search } from "@/lib/util/search";
import { ProblemRow, SubjectRow } from "@/components/ui/problem-rows";

const MOST_SHOWN = 25;

/** A row, with the title of its group when the list is grouped by a label. */
type Headed<Row> = Row & { heading?: string };

/** The problems, worst first, or what a search has found. */
export function Attention({ className }: { className: string }) {
  const query = useParam("q");
  const state = useShownState();
  const [selector, label] = [useSelector(), useGroupLabel()];
  const groups = useMemo((): Headed<ProblemGroup>[] => {
    if (label === undefined) return groupProblems(healthOf(state, selector).problems);
    return problemsByLabel(state, selector, label).flatMap(({ title, items }) =>
      items.map((group) => ({ ...group, id: `${title} ${group.id}`, heading: title })),
    );
  }, [state, selector, label]);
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

function Problems({ groups }: { groups: Headed<ProblemGroup>[] }) {
  const { all, pointer } = useSteadyRows(groups.slice(0, MOST_SHOWN), useFilterKey());
  return (
    <div className="flex flex-1 flex-col" {...pointer}>
      {all.length === 0 && <AllClear />}
      <Rows rows={all}>{(row, gone) => <ProblemRow group={row} gone={gone} />}</Rows>
      <Rest count={groups.length - MOST_SHOWN} />
    </div>
  );
}

interface RowsProps<Row> {
  rows: { row: Headed<Row>; gone: boolean }[];
  children: (row: Row, gone: boolean) => ReactNode;
}

function Rows<Row extends { id: string }>({ rows, children }: RowsProps<Row>) {
  return (
    <ul className="divide-y">
      {rows.map(({ row, gone }, index) => (
        <Fragment key={row.id}>
          {row.heading !== undefined && row.heading !== rows[index - 1]?.row.heading && (
            <li>
              <GroupHeading title={row.heading} />
            </li>
          )}
          {children(row, gone)}
        </Fragment>
      ))}
    </ul>
  );
}

function countedSubjects(state: State, selector: Labels | undefined): Subject[] {
  return tableNames.flatMap((table) =>
    kindOf(table).counted ? subjectsOf(state, table, selector) : [],
  );
}

function Found({ state, query }: { state: State; query: string }) {
  const selector = useSelector();
  const matches = search(query);
  // An upstream is found through its nodes, if it has any.
  const empty = subjectsOf(state, "upstreams", selector).filter(
    ({ key }) => state.upstreams.get(key)?.addresses.length === 0,
  );
  const found = [...countedSubjects(state, selector), ...empty]
    .filter(({ table, key, name, context, keywords }) =>
      matches(name, context, key, keywords, labelWords(ownerOfRow(state, table, key))),
    )
    .sort((a, b) => compareTones(a.reading.tone, b.reading.tone));
  return found.length > 0 ? (
    <Subjects subjects={found} />
  ) : (
    <NoMatch what="name" params={["q", "labels"]} />
  );
}

function Subjects({ subjects }: { subjects: Subject[] }) {
  const [state, label] = [useShownState(), useGroupLabel()];
  const first = subjects.slice(0, MOST_SHOWN).map((each) => ({ id: each.table + each.key, each }));
  const labelsOf = ({ each }: { each: Subject }) =>
    routingLabels(ownerOfRow(state, each.table, each.key));
  const rows =
    label === undefined
      ? first
      : groupByLabel(first, label, labelsOf, "first").flatMap(({ title, items }) =>
          items.map((row) => ({ ...row, heading: title })),
        );
  const { all, pointer } = useSteadyRows(rows, useFilterKey());
  return (
    <div {...pointer}>
      <Rows rows={all}>{(row, gone) => <SubjectRow subject={row.each} gone={gone} />}</Rows>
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
  const selector = useSelector();
  const { covers } = healthOf(state, selector);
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
            subjects={countedSubjects(state, selector).filter(
              ({ reading }) => reading.tone === "ok",
            )}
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
