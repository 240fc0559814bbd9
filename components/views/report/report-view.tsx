import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { pushParams, setParams, useChoice, useParam } from "@/components/data/address/address";
import { useGroupLabel, useSelector } from "@/components/data/address/use-labels";
import { useExtent } from "@/components/data/replay/use-kept";
import { useRecording, useReplay } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useServerTime } from "@/components/data/stream/use-live";
import { useShownState } from "@/components/data/stream/use-stream";
import { SearchField, Segmented } from "@/components/ui/controls";
import { cx } from "@/components/ui/cx";
import { Fetched } from "@/components/ui/fetched";
import { GroupHeading } from "@/components/ui/group-heading";
import { Name } from "@/components/ui/name";
import { Panel } from "@/components/ui/panel";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { isoTime } from "@/lib/model/fields";
import { formatLabels, groupByLabel } from "@/lib/model/labels";
import {
  availabilityTone,
  formatAvailability,
  searchSubjects,
  type Availability,
  type Report,
} from "@/lib/timeline/availability";
import { around, parseRange, presets } from "@/lib/timeline/zoom";
import { formatLength, formatNumber, formatSome, plural } from "@/lib/util/format";
import { intervalOf, lengthOf, type Interval } from "@/lib/util/interval";
import { RangeForm } from "../timeline/range-form";
import { CopyMarkdown, DownloadCsv } from "../timeline/share";

const MOST_ROWS = 100;
const lengths = {
  "1h": presets["1h"],
  "12h": 12 * presets["1h"],
  "24h": presets["24h"],
  "7d": presets["7d"],
  "30d": 30 * presets["24h"],
};
const toParams = ({ from, to }: Interval) => ({ from: isoTime(from), to: isoTime(to) });

/** A report does not move while it is read: it ends when it was asked for. */
export function ReportView() {
  const { key, path } = useRecording();
  const { at, incident } = useReplay();
  const extent = useExtent();
  const serverTime = useServerTime();
  const [askedAt, setAskedAt] = useState(() => serverTime() ?? 0);
  const [last] = useChoice("last", ["24h", "1h", "12h", "7d", "30d"]);
  const given = parseRange(useParam("from"), useParam("to"));
  const end = at ?? askedAt;
  const range =
    given ??
    (incident !== undefined && extent
      ? extent
      : { from: Math.max(0, end - lengths[last]), to: end });
  const params = {
    ...toParams(range),
    labels: formatLabels(useSelector()),
    group: useGroupLabel(),
  };
  const query = useQuery({
    queryKey: queryKeys.replayed(key, "report", params),
    queryFn: ({ signal }) => fetchApi<Report>(path("report"), params, signal),
  });

  function choose(length: string) {
    setAskedAt(serverTime() ?? 0);
    setParams({ last: length, from: undefined, to: undefined });
  }

  return (
    <div className="mx-auto flex w-full max-w-7xl flex-1 flex-col gap-3 p-3 sm:gap-4 sm:p-5">
      <div className="flex flex-wrap items-center gap-2">
        <h1 className="mr-auto text-lg font-semibold tracking-tight">Report</h1>
        <Segmented
          label="Time range"
          value={given || incident !== undefined ? "" : last}
          onChange={choose}
          options={Object.keys(lengths).map((value) => ({
            value,
            label: value.replace(/\d+/, "$& "),
          }))}
        />
        <RangeForm view={{ range, show: (next) => pushParams(toParams(next)) }} />
        <CopyMarkdown of="report" range={range} />
        <DownloadCsv of="report" range={range} />
      </div>
      <Fetched query={query} what="the report">
        {(report) => (
          <>
            <Summary report={report} isCut={Date.parse(report.from) > range.from} />
            <Subjects subjects={report.subjects} />
            <div className="grid items-start gap-3 sm:gap-4 lg:grid-cols-2">
              <Outages {...report} />
              <Pages {...report} />
              <Maintenance {...report} />
            </div>
          </>
        )}
      </Fetched>
    </div>
  );
}

function Summary({ report, isCut }: { report: Report; isCut: boolean }) {
  const { from, to, gapMs, outages, moreOutages, pages, morePages } = report;
  return (
    <p className="text-muted">
      <span className="font-medium text-ink">
        {plural(outages.length + moreOutages, "outage")} and{" "}
        {plural(pages.length + morePages, "page")}
      </span>{" "}
      {report.labels && `for ${formatLabels(report.labels)} `}
      from <Time at={from} /> to <Time at={to} />.{isCut && " Nothing is kept from before that."}
      {gapMs > 0 &&
        ` Watchglass itself observed nothing for ${formatLength(gapMs)}, which counts neither as up nor as down.`}
    </p>
  );
}

const parts = [
  { field: "upMs", title: "Up", tone: "ok" },
  { field: "degradedMs", title: "Degraded", tone: "warn" },
  { field: "downMs", title: "Down", tone: "bad" },
  { field: "unobservedMs", title: "Not observed", tone: "stale" },
] as const;

const cell = "px-4 py-1.5 whitespace-nowrap";

function Subjects({ subjects }: { subjects: Availability[] }) {
  const rows = searchSubjects(subjects, useParam("q") ?? "", useShownState());
  const label = useGroupLabel();
  const first = rows.slice(0, MOST_ROWS);
  const groups =
    label === undefined
      ? [{ title: "", items: first }]
      : groupByLabel(first, label, ({ labels }) => labels, "first");
  return (
    <Panel
      title="Availability"
      aside={<SearchField label="Search the report" className="w-44 sm:w-64" />}
      className=""
    >
      <table className="w-full table-fixed">
        <thead className="text-left text-xs text-muted *:*:font-normal">
          <tr>
            <th className={cell}>Worst first</th>
            <th className={cx(cell, "w-1/4 max-md:hidden")}>
              <span className="sr-only">Shares of the time</span>
            </th>
            <th className={cx(cell, "w-36 text-right sm:w-30")}>Availability</th>
            {parts.slice(1).map(({ title }) => (
              <th key={title} className={cx(cell, "w-32 text-right max-sm:hidden")}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        {groups.map(({ title, items }) => (
          <tbody key={title} className="divide-y border-t">
            {title !== "" && (
              <tr className="bg-sunken">
                <th scope="rowgroup" className="p-0 text-left font-normal">
                  <GroupHeading title={title} />
                </th>
                <td className="max-md:hidden" />
                <td />
                <td colSpan={3} className="max-sm:hidden" />
              </tr>
            )}
            {items.map((row) => (
              <SubjectRow key={row.kind + row.subject} {...row} />
            ))}
          </tbody>
        ))}
      </table>
      {rows.length === 0 && (
        <Line>
          No upstream, cluster or etcd is in this range
          {subjects.length > 0 && " by that name or label"}.
        </Line>
      )}
      {rows.length > MOST_ROWS && (
        <Line>
          And {formatNumber(rows.length - MOST_ROWS)} more. A search narrows them down, and the CSV
          has them all.
        </Line>
      )}
    </Panel>
  );
}

function SubjectRow(row: Availability) {
  const { kind, name, availability } = row;
  return (
    <tr>
      <th scope="row" className={cx(cell, "text-left font-medium")}>
        <span className="flex items-center gap-2">
          <Mark of={availabilityTone(row)} />
          <Name name={name} /> <span className="font-normal text-muted">{kind}</span>
        </span>
      </th>
      <td className={cx(cell, "max-md:hidden")}>
        <div aria-hidden className="flex h-1.5 gap-0.5">
          {parts.map(
            ({ field, tone }) =>
              row[field] > 0 && (
                <span
                  key={field}
                  data-tone={tone}
                  className={cx("min-w-1 rounded-full", tone === "stale" ? "hatched" : "bg-fill")}
                  style={{ flexGrow: row[field] }}
                />
              ),
          )}
        </div>
      </td>
      <td className={cx(cell, "text-right font-medium")}>
        {formatAvailability(availability)}
        {availability !== null && row.unobservedMs >= 1000 && (
          <span className="block text-2xs font-normal whitespace-normal text-muted sm:hidden">
            {formatLength(row.unobservedMs)} not observed
          </span>
        )}
      </td>
      {parts.slice(1).map(({ field }) => (
        <td key={field} className={cx(cell, "text-right text-muted max-sm:hidden")}>
          {row[field] === 0 ? "–" : formatLength(row[field])}
        </td>
      ))}
    </tr>
  );
}

function Maintenance({ maintenance }: Report) {
  if (maintenance.length === 0) return null;
  return (
    <Panel title="Planned maintenance" className="">
      <ul className="divide-y">
        {maintenance.map(({ what, reason, ...times }, index) => (
          <EventRow
            key={index}
            at={times.from}
            during={intervalOf(times)}
            detail={reason}
            aside={formatLength(lengthOf(intervalOf(times)))}
          >
            {what}
          </EventRow>
        ))}
      </ul>
    </Panel>
  );
}

function Outages({ outages, moreOutages, maintenance }: Report) {
  function during(from: string, to: string): string {
    const whats = maintenance
      .filter((each) => each.from < to && each.to > from)
      .map(({ what }) => what);
    return whats.length > 0 ? `; coincides with the maintenance of ${formatSome(whats)}` : "";
  }
  return (
    <Panel title="Outages" className="">
      <ul className="divide-y">
        {outages.map(({ kind, subject, name, from, to, ms, cause, ongoing }) => (
          <EventRow
            key={kind + subject + from}
            at={from}
            during={intervalOf({ from, to })}
            detail={cause + during(from, to)}
            aside={`${formatLength(ms)}${ongoing ? ", not over" : ""}`}
          >
            {name} <span className="ml-1 font-normal text-muted">{kind}</span>
          </EventRow>
        ))}
      </ul>
      {outages.length === 0 && <Line>Nothing was seen to be down.</Line>}
      {moreOutages > 0 && <Line>And {plural(moreOutages, "shorter outage")}.</Line>}
    </Panel>
  );
}

function Pages({ pages, morePages }: Report) {
  return (
    <Panel title="Pages sent" className="">
      <ul className="divide-y">
        {pages.map(({ at, since, receiver, kind, label, names, count }) => (
          <EventRow
            key={at + receiver + kind}
            at={at}
            during={intervalOf({ from: since, to: at })}
            detail={formatSome(names, count)}
            aside={`after ${formatLength(Date.parse(at) - Date.parse(since))}`}
          >
            {label} <span className="ml-1 font-normal text-muted">to {receiver}</span>
          </EventRow>
        ))}
      </ul>
      {pages.length === 0 && <Line>No page is recorded.</Line>}
      {morePages > 0 && <Line>And {plural(morePages, "later page")}.</Line>}
    </Panel>
  );
}

/** It leads to that time on the timeline. */
function EventRow(props: {
  at: string;
  during: Interval;
  detail: string;
  aside: string;
  children: ReactNode;
}) {
  const { at, during, detail, aside, children } = props;
  return (
    <li>
      <PlaceLink
        to={{ view: "timeline", ...toParams(around(during, 0.5)) }}
        data-row
        className="row flex gap-3 px-4 py-2"
      >
        <span className="text-xs leading-5 text-muted">
          <Time at={at} />
        </span>
        <span className="min-w-0 flex-1 wrap-anywhere">
          <span className="block font-medium">{children}</span>
          <span title={detail} className="line-clamp-2 text-muted">
            {detail}
          </span>
        </span>
        <span className="shrink-0 text-muted">{aside}</span>
      </PlaceLink>
    </li>
  );
}

function Line({ children }: { children: ReactNode }) {
  return <p className="px-4 py-3 text-muted">{children}</p>;
}
