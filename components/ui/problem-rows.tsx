import { ChevronRight } from "lucide-react";
import { Collapsible } from "radix-ui";
import type { ReactNode } from "react";
import { formatLabels } from "@/lib/model/labels";
import { cx } from "./cx";
import { PlaceLink } from "./place-link";
import { Mark } from "./status";
import { Lasting } from "./time";
import { kindOf } from "@/lib/core/state";
import { isFailing, type Reading, type Standing } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import type { GroupBrief, ProblemBrief, Some } from "@/lib/protocol/page/brief";
import type { SubjectBrief } from "@/lib/protocol/page/questions";
import { formatNumber, formatSome, plural } from "@/lib/util/format";
import { ChangesBefore } from "./changes-before";

const cleared: Reading = { tone: "off", label: "No longer listed" };

export function SubjectRow({ subject, gone }: { subject: SubjectBrief; gone?: boolean }) {
  const { table, name, reading, reason, since, place, context = kindOf(table).nouns[0] } = subject;
  return (
    <li>
      <Row {...{ reading, reason, since, place, gone }}>
        <span className="mr-1 font-medium">{name}</span>{" "}
        <span className="text-muted">{context}</span>
      </Row>
    </li>
  );
}

/** A problem, or several that are alike, with what it explains folded under it. */
export function ProblemRow({ group, gone }: { group: GroupBrief; gone?: boolean }) {
  const { problem, each, explained, parts } = group;
  const isFailure = isFailing(problem.tone) && !gone && problem.objects.length > 0;
  return (
    <li>
      <ProblemLink problem={problem} gone={gone} />
      {!gone && problem.runbook !== undefined && (
        <p className="-mt-1 mb-2 pl-10.5 text-xs text-muted">
          <RunbookLink url={problem.runbook} />
        </p>
      )}
      {isFailure && <ChangesBefore objects={problem.objects} since={problem.since} />}
      {!gone && each.count > 0 && <Under label="Each of them" problems={each} />}
      {!gone && parts.count > 0 && (
        <Under label={`Includes ${plural(parts.count, "problem")}`} problems={parts} />
      )}
      {!gone && explained.count > 0 && (
        <Under label={`Explains ${plural(explained.count, "more problem")}`} problems={explained} />
      )}
    </li>
  );
}

/** An imported incident can name any address, so only a web page is linked to. */
export function RunbookLink({ url }: { url: string }) {
  if (!/^https?:\/\//.test(url)) return null;
  return (
    <a href={url} target="_blank" rel="noreferrer" className="underline hover:text-ink">
      Runbook
    </a>
  );
}

function Under({ label, problems }: { label: string; problems: Some<ProblemBrief> }) {
  return (
    <Collapsible.Root className="pl-6.5">
      <Collapsible.Trigger className="group -mt-1 mb-1.5 ml-4 flex h-6 cursor-pointer items-center gap-1 text-xs text-muted hover:text-ink">
        <ChevronRight
          aria-hidden
          className="size-3 transition-transform group-aria-expanded:rotate-90"
        />
        {label}
      </Collapsible.Trigger>
      <Collapsible.Content asChild>
        <ul className="mb-2 ml-5.5 border-l">
          {problems.first.map((problem) => (
            <li key={problem.id}>
              <ProblemLink problem={problem} />
            </li>
          ))}
          {problems.count > problems.first.length && (
            <li className="px-4 py-1 text-muted">
              And {formatNumber(problems.count - problems.first.length)} more
            </li>
          )}
        </ul>
      </Collapsible.Content>
    </Collapsible.Root>
  );
}

function ProblemLink({ problem, gone }: { problem: ProblemBrief; gone?: boolean }) {
  const { subject, title, tone, status, detail, since, place, affects } = problem;
  return (
    <Row
      reading={{ tone, label: status }}
      reason={detail}
      {...{ since, place, gone }}
      under={
        <>
          <Affects subject={subject} affects={affects} />
          <p className="truncate font-mono text-xs text-muted">{formatLabels(problem.labels)}</p>
        </>
      }
    >
      <span className="font-medium">{title}</span>
    </Row>
  );
}

/** The upstreams and routes that a problem hurts. An upstream's own has named it already. */
function Affects({ subject, affects }: Pick<ProblemBrief, "subject" | "affects">) {
  const others = affects.count - affects.first.length;
  return (
    <div className="text-xs leading-5 text-muted *:truncate">
      {affects.first.map(({ upstream, name, routes, routeCount }) => {
        const noun = routeCount === 1 ? "the route" : "the routes";
        const served = routeCount > 0 && `${noun} ${formatSome(routes, routeCount)}`;
        if (upstream === subject && affects.count === 1)
          return served && <p key={upstream}>Serves {served}</p>;
        return (
          <p key={upstream}>
            In <span className="text-ink">{name}</span>
            {served && `, which serves ${served}`}
          </p>
        );
      })}
      {others > 0 && <p>And in {plural(others, "more upstream")}</p>}
    </div>
  );
}

interface RowProps extends Standing {
  place: Place;
  under?: ReactNode;
  gone?: boolean;
  children: ReactNode;
}

function Row({ reading, reason, since, place, under, gone, children }: RowProps) {
  const { tone, label } = gone ? cleared : reading;
  return (
    <PlaceLink to={place} data-row className="row flex gap-2.5 px-4 py-2">
      <Mark of={tone} className="mt-0.5 size-4" />
      <div className={cx("min-w-0 flex-1", gone && "text-muted line-through")}>
        <p className="wrap-anywhere">{children}</p>
        <p title={reason} className="line-clamp-3 wrap-anywhere text-muted">
          {reason}
        </p>
        {under}
      </div>
      <div className="shrink-0 text-right">
        <p data-tone={tone} className="font-medium text-tone">
          {label}
        </p>
        <p className="text-muted">{!gone && <Lasting since={since} />}</p>
      </div>
    </PlaceLink>
  );
}
