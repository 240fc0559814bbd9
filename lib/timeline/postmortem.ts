import type { RootContent } from "mdast";
import type { EventOf } from "../core/events";
import { describeFields } from "../kinds/watch/diff-summaries";
import { formatLabels } from "../model/labels";
import { capitalise, formatLength, formatSome, formatTime, plural } from "../util/format";
import { heading, list, markdown, paragraph, table } from "../util/markdown";
import { formatAvailability, type Report } from "./availability";
import type { TimelineExport } from "./export";
import { laneTitles, type Suggestion, type TimelineEntry } from "./timeline";

const MOST_FIELDS = 10;

/** The changes of a range that say something, in order, and how many others there were. */
export interface TellingChanges {
  listed: EventOf<"object.changed">[];
  /** Those past the most that are listed. */
  more: number;
  /** Those of a status alone, or of no known field. */
  routine: number;
  /** Where there were too many to read, the time of the last that was. */
  readUntil?: string;
}

type Clock = (at: number | string) => string;

/** A draft of a postmortem: impact, the order of events, changes, pages, and what is not known. */
export function toPostmortem(
  timeline: TimelineExport,
  report: Report,
  changed: TellingChanges,
): string {
  const { title, from, to, caveats, suggestions, entries } = timeline;
  const time = clockFrom(from);
  const happenings = entries.filter(({ event }) => event?.type !== "object.changed");
  return markdown([
    ...opening(title, from, to),
    ...caveats.map(paragraph),
    heading(3, "Impact"),
    ...outages(report, time),
    ...maintenance(report, time),
    ...suggestions.flatMap((suggestion) => account(suggestion, time)),
    ...changes(changed, time),
    heading(3, "Pages"),
    ...pages(report, time),
    heading(3, "What happened"),
    happenings.length > 0
      ? table(
          ["Time", "Lane", "What", "Detail"],
          happenings.map((entry) => entryRow(entry, time)),
        )
      : paragraph("Nothing else was recorded in this range."),
    heading(3, "Not observed"),
    ...unobserved(report),
  ]);
}

export function reportToMarkdown(report: Report): string {
  const time = clockFrom(Date.parse(report.from));
  const rows = report.subjects.map(({ kind, name, availability, ...ms }) => [
    name,
    kind,
    formatAvailability(availability),
    ...[ms.upMs, ms.degradedMs, ms.downMs, ms.unobservedMs].map(formatLength),
  ]);
  return markdown([
    ...opening(
      report.labels ? `Report for ${formatLabels(report.labels)}` : "Report",
      Date.parse(report.from),
      Date.parse(report.to),
    ),
    heading(3, "Availability"),
    table(["Subject", "Kind", "Availability", "Up", "Degraded", "Down", "Not observed"], rows),
    paragraph("Time that was not observed counts neither as up nor as down."),
    heading(3, "Outages"),
    ...outages(report, time),
    ...maintenance(report, time),
    heading(3, "Pages"),
    ...pages(report, time),
  ]);
}

function clockFrom(start: number): Clock {
  return (at) => formatTime(typeof at === "string" ? Date.parse(at) : at, "utc", start);
}

function opening(title: string, from: number, to: number): RootContent[] {
  return [
    heading(2, title),
    paragraph(`${formatTime(from, "utc", 0)} to ${formatTime(to, "utc", from)}. Times are UTC.`),
  ];
}

function outages({ outages: all, moreOutages }: Report, time: Clock): RootContent[] {
  if (all.length === 0) return [paragraph("No upstream, cluster or etcd was seen to be down.")];
  const items = all.map(({ kind, name, from, to, ms, cause, ongoing }) => {
    const end = ongoing
      ? `for ${formatLength(ms)}, and had not recovered by ${time(to)}`
      : `and recovered at ${time(to)}, after ${formatLength(ms)}`;
    return `${capitalise(`${kind} ${name}`)} was down from ${time(from)} ${end}. Cause: ${cause}`;
  });
  return [
    list(items),
    ...(moreOutages > 0 ? [paragraph(`And ${plural(moreOutages, "shorter outage")}.`)] : []),
  ];
}

function maintenance({ maintenance: all }: Report, time: Clock): RootContent[] {
  const items = all.map(
    ({ what, reason, from, to }) => `${time(from)} to ${time(to)}, ${what}. ${reason}`,
  );
  return items.length > 0 ? [heading(3, "Planned maintenance"), list(items)] : [];
}

function pages({ pages: all, morePages }: Report, time: Clock): RootContent[] {
  if (all.length === 0) return [paragraph("No page is recorded.")];
  const items = all.map(({ at, receiver, label, names, count, since }) => {
    const delay = formatLength(Date.parse(at) - Date.parse(since));
    return `${time(at)} ${receiver} was paged, ${delay} after the failure was first seen. ${label}: ${formatSome(names, count)}`;
  });
  return [
    list(items),
    ...(morePages > 0 ? [paragraph(`And ${plural(morePages, "later page")}.`)] : []),
  ];
}

function account({ title, ongoing, steps, coincidence }: Suggestion, time: Clock): RootContent[] {
  return [
    heading(3, `Suggested incident: ${title}${ongoing ? " (not over)" : ""}`),
    list(steps.map(({ at, text }) => `${time(at)} ${text}`)),
    ...(coincidence === undefined ? [] : [paragraph(coincidence)]),
  ];
}

function changes({ listed, more, routine, readUntil }: TellingChanges, time: Clock): RootContent[] {
  const rows = listed.map((event) => [
    time(event.at),
    `${event.key} in ${event.watch}`,
    whatChanged(event),
    event.by ?? "",
  ]);
  const rest = [
    more > 0 && `And ${plural(more, "more change")}, which a shorter range lists.`,
    routine > 0 && `${plural(routine, "change")} touched only a status, or no field that is known.`,
    readUntil !== undefined && `Changes after ${time(readUntil)} were too many to read.`,
  ].filter((line) => line !== false);
  if (rows.length + rest.length === 0) return [];
  return [
    heading(3, "Changes"),
    ...(rows.length > 0 ? [table(["Time", "Object", "Change", "By the client"], rows)] : []),
    ...rest.map(paragraph),
  ];
}

function whatChanged(event: EventOf<"object.changed">): string {
  return event.change === "modified"
    ? describeFields(event, MOST_FIELDS).join("\n")
    : capitalise(event.change);
}

function entryRow({ at, to, kind, subject, happened, detail = "" }: TimelineEntry, time: Clock) {
  const when = to === undefined ? time(at) : `${time(at)} to ${time(to)}`;
  return [when, laneTitles.get(kind ?? "") ?? "Gap", `${subject} ${happened}`, detail];
}

function unobserved({ gapMs, subjects }: Report): RootContent[] {
  const blind = subjects
    .filter(({ unobservedMs }) => unobservedMs - gapMs >= 1000)
    .sort((a, b) => b.unobservedMs - a.unobservedMs);
  const named = blind.map(
    ({ kind, name, unobservedMs }) => `${kind} ${name} (${formatLength(unobservedMs)})`,
  );
  return [
    paragraph(
      gapMs > 0
        ? `Watchglass itself observed nothing for ${formatLength(gapMs)}.`
        : "Watchglass has no gap in this range.",
    ),
    ...(named.length > 0
      ? [paragraph(`Nothing was known for a time of ${formatSome(named)}.`)]
      : []),
  ];
}
