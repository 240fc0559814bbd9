import { ChevronRight, CircleCheck, CircleDashed } from "lucide-react";
import { Collapsible } from "radix-ui";
import { countOf, type Subject } from "@/lib/core/subjects";
import { worstFirst } from "@/lib/core/worst-first";
import { formatNumber } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { compareTones } from "@/lib/model/reading";
import { search } from "@/lib/util/search";
import { useChoice, useParam } from "@/components/data/address/use-url";
import { useLinkStatus } from "@/components/data/stream/use-stream";
import { cx } from "@/components/ui/cx";
import { Empty } from "@/components/ui/empty";
import { NoMatch } from "@/components/ui/no-match";
import { Mark } from "@/components/ui/status";
import { useSteadyRows } from "@/components/ui/use-steady-rows";
import { Panel } from "@/components/ui/panel";
import { SubjectRow } from "./subject-row";

const MOST_SHOWN = 25;

/** The worst-first list, or what a search has found. */
export function Attention({ subjects, className }: { subjects: Subject[]; className: string }) {
  const query = useParam("q");
  const rows = query === undefined ? worstFirst(subjects) : find(subjects, query);
  const { all, pointer } = useSteadyRows(rows.slice(0, MOST_SHOWN), query);

  return (
    <Panel
      title={query === undefined ? "Needs attention" : "Found"}
      aside={rows.length > 1 && <span className="pr-2 text-xs text-muted">Worst first</span>}
      className={cx("lg:min-h-72", className)}
    >
      <div className="flex flex-1 flex-col" {...pointer}>
        {all.length === 0 && (query ? <NoMatch what="name" params={["q"]} /> : <AllClear />)}
        <ul className="divide-y">
          {all.map(({ row, gone }) => (
            <SubjectRow key={row.id} subject={row} gone={gone} />
          ))}
        </ul>
        <Rest count={rows.length - MOST_SHOWN} />
      </div>
      {query === undefined && (
        <Healthy subjects={subjects.filter(({ reading }) => reading.tone === "ok")} />
      )}
    </Panel>
  );
}

function find(subjects: Subject[], query: string): Subject[] {
  const matches = search(query);
  return subjects
    .filter(({ name, context, upstream }) => matches(name, context, upstream?.id))
    .sort((a, b) => compareTones(a.reading.tone, b.reading.tone));
}

function AllClear() {
  return useLinkStatus() === "live" ? (
    <Empty Icon={CircleCheck} title="Nothing needs attention" />
  ) : (
    <Empty Icon={CircleDashed} title="Nothing needed attention when last heard" />
  );
}

function Healthy({ subjects }: { subjects: Subject[] }) {
  const [fold, setFold] = useChoice("healthy", ["folded", "shown"]);
  if (subjects.length === 0) return null;
  const counts = [...groupBy(subjects, (subject) => subject.kind)].map(([kind, members]) =>
    countOf(kind, members.length),
  );
  return (
    <Collapsible.Root
      open={fold === "shown"}
      onOpenChange={(open) => setFold(open ? "shown" : "folded")}
      className="border-t"
    >
      <Collapsible.Trigger className="row group flex h-10 w-full items-center gap-2.5 px-4">
        <Mark of="ok" className="size-4" />
        <span className="font-medium">Healthy</span>
        <span className="truncate text-muted">{counts.toReversed().join(", ")}</span>
        <ChevronRight
          aria-hidden
          className="ml-auto size-3.5 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90"
        />
      </Collapsible.Trigger>
      <Collapsible.Content className="max-h-96 overflow-y-auto border-t">
        <ul className="divide-y">
          {subjects.slice(0, MOST_SHOWN).map((subject) => (
            <SubjectRow key={subject.id} subject={subject} />
          ))}
        </ul>
        <Rest count={subjects.length - MOST_SHOWN} />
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
