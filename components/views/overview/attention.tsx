import { ChevronRight, CircleCheck, CircleDashed } from "lucide-react";
import { Collapsible } from "radix-ui";
import { Fragment, type ReactNode } from "react";
import { useChoice, useParam } from "@/components/data/address/address";
import { useScope } from "@/components/data/address/use-labels";
import { useAnswered } from "@/components/data/stream/use-answer";
import { useLinkStatus } from "@/components/data/stream/use-stream";
import { FoundRoutes } from "@/components/kinds/upstream/found-routes";
import { cx } from "@/components/ui/cx";
import { Empty, NoMatch } from "@/components/ui/empty";
import { GroupHeading } from "@/components/ui/group-heading";
import { Panel } from "@/components/ui/panel";
import { Mark } from "@/components/ui/status";
import { useSteadyRows } from "@/components/ui/steady-rows";
import { Unanswered } from "@/components/ui/unanswered";
import { ProblemRow, SubjectRow } from "@/components/ui/problem-rows";
import { LONGEST_SEARCH } from "@/lib/protocol/page/asked";
import type { Headed, Some } from "@/lib/protocol/page/brief";
import type { Answered } from "@/lib/protocol/page/questions";
import { formatNumber } from "@/lib/util/format";

/** The problems, worst first, or what a search has found. */
export function Attention(props: { verdict: Answered<"verdict">; className: string }) {
  const { verdict, className } = props;
  const query = useParam("q");
  const { groups, covers } = verdict.answer;
  return (
    <Panel
      title={query === undefined ? "Needs attention" : "Found"}
      aside={
        query === undefined &&
        groups.count > 1 && <span className="pr-2 text-xs text-muted">Worst first</span>
      }
      className={cx("lg:min-h-72", className)}
    >
      {query === undefined ? (
        <>
          <Problems {...verdict} />
          <Healthy covers={covers} />
        </>
      ) : (
        <Found query={query} />
      )}
    </Panel>
  );
}

function Problems({ params, answer: { groups } }: Answered<"verdict">) {
  const { all, pointer } = useSteadyRows(groups.first, JSON.stringify(params));
  return (
    <div className="flex flex-1 flex-col" {...pointer}>
      {all.length === 0 && <AllClear />}
      <Rows rows={all}>{(row, gone) => <ProblemRow group={row} gone={gone} />}</Rows>
      <Rest of={groups} />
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

function Found({ query }: { query: string }) {
  const found = useAnswered("found", { ...useScope(), q: query.slice(0, LONGEST_SEARCH) });
  if (!found) return <Unanswered what="this search" />;
  const isEmpty = found.answer.count === 0;
  return (
    <>
      {!isEmpty && <Subjects {...found} />}
      <FoundRoutes query={found.params.q}>
        {isEmpty && <NoMatch what="name" params={["q", "labels"]} />}
      </FoundRoutes>
    </>
  );
}

function Subjects({ params, answer }: Answered<"healthy">) {
  const { all, pointer } = useSteadyRows(answer.first, JSON.stringify(params));
  return (
    <div {...pointer}>
      <Rows rows={all}>{(row, gone) => <SubjectRow subject={row} gone={gone} />}</Rows>
      <Rest of={answer} />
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

function HealthySubjects() {
  const healthy = useAnswered("healthy", useScope());
  return healthy ? <Subjects {...healthy} /> : <Unanswered what="this list" />;
}

function Healthy({ covers }: { covers: string[] }) {
  const [fold, setFold] = useChoice("healthy", ["folded", "shown"]);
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
        <HealthySubjects />
      </Collapsible.Content>
    </Collapsible.Root>
  );
}

function Rest({ of }: { of: Some<unknown> }) {
  const count = of.count - of.first.length;
  if (count <= 0) return null;
  return (
    <p className="border-t px-4 py-2 text-muted">
      And {formatNumber(count)} more. A search narrows them down.
    </p>
  );
}
