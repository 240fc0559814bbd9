import { isoTime } from "../model/fields";
import type { Note } from "../model/note";
import { formatTime, plural } from "../util/format";
import { entryFilter, inOrder, noteEntry } from "./entries";
import {
  laneKinds,
  laneTitles,
  type Suggestion,
  type Timeline,
  type TimelineEntry,
  type TimelineFilter,
} from "./timeline";
import type { PhrasingContent, RootContent, TableRow } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown as serialise } from "mdast-util-to-markdown";

/** A timeline as it leaves Watchglass. */
export interface Report extends Pick<Timeline, "from" | "to" | "suggestions"> {
  title: string;
  /** With the notes among them. */
  entries: TimelineEntry[];
  /** Each way in which this is less than all that happened in the range. */
  caveats: string[];
}

export function toReport(
  title: string,
  timeline: Timeline,
  notes: readonly Note[],
  filter: TimelineFilter,
): Report {
  const { from, to, kept, suggestions, moreSuggestions, unsearched } = timeline;
  const entries = inOrder([
    ...timeline.entries,
    ...notes.map(noteEntry).filter(entryFilter(filter)),
  ]);
  const counted = entries.reduce((sum, { count = 0 }) => sum + count, 0);
  const caveats = [
    from < kept.from && `Nothing is kept from before ${isoTime(kept.from)}.`,
    to > kept.to && `Nothing is recorded after ${isoTime(kept.to)}.`,
    filter.q !== "" && `Only what matches "${filter.q}" is listed.`,
    filter.kinds.length < laneKinds.length &&
      `Only ${filter.kinds.join(", ")} and gaps are listed.`,
    counted > 0 &&
      `${plural(counted, "event")} in dense stretches are counted, not listed. A shorter range lists them.`,
    unsearched > 0 && `${plural(unsearched, "change")} in dense stretches were not searched.`,
    moreSuggestions > 0 && `The suggested incidents leave out the earliest ${moreSuggestions}.`,
  ].filter((caveat) => caveat !== false);
  return { title, from, to, suggestions, entries, caveats };
}

/**
 * GitHub and others find addresses, mentions, references, emoji and maths after they have undone
 * every escape. Only a code span stops them.
 */
const LINKABLE = /:\/\/|www\.|@|[^.]\.\p{L}{2}|#\w|(?<!\d):[\w+-]+:|\$|^\/\//iu;
/** What a code span in a table can hold without an escape. */
const WORD = /([^\s|\\`]+)/;

export function toMarkdown(report: Report): string {
  const { title, from, to, caveats, suggestions, entries } = report;
  const time = (at: number) => formatTime(at, "utc", from);
  const children: RootContent[] = [
    heading(2, title),
    paragraph(`${formatTime(from, "utc", 0)} to ${time(to)}. Times are UTC.`),
    ...caveats.map(paragraph),
    ...suggestions.flatMap((suggestion) => account(suggestion, time)),
    heading(3, "What happened"),
    entries.length > 0 ? table(entries, time) : paragraph("Nothing was recorded in this range."),
  ];
  const extensions = [gfmToMarkdown({ tablePipeAlign: false })];
  return serialise({ type: "root", children }, { extensions, bullet: "-" });
}

function account({ title, ongoing, steps, coincidence }: Suggestion, time: (at: number) => string) {
  const items = steps.map(({ at, text }) => ({
    type: "listItem" as const,
    children: [paragraph(`${time(at)} ${text}`)],
  }));
  return [
    heading(3, `Suggested incident: ${title}${ongoing ? " (not over)" : ""}`),
    { type: "list" as const, spread: false, children: items },
    ...(coincidence === undefined ? [] : [paragraph(coincidence)]),
  ];
}

function table(entries: TimelineEntry[], time: (at: number) => string): RootContent {
  const rows = entries.map(({ at, to, kind, subject, happened, detail = "" }) => [
    to === undefined ? time(at) : `${time(at)} to ${time(to)}`,
    laneTitles.get(kind ?? "") ?? "Gap",
    `${subject} ${happened}`,
    detail,
  ]);
  return { type: "table", children: [["Time", "Lane", "What", "Detail"], ...rows].map(tableRow) };
}

function tableRow(cells: string[]): TableRow {
  const children = cells.map((cell) => ({ type: "tableCell" as const, children: inert(cell) }));
  return { type: "tableRow", children };
}

function heading(depth: 2 | 3, text: string) {
  return { type: "heading" as const, depth, children: inert(text) };
}

function paragraph(text: string) {
  return { type: "paragraph" as const, children: inert(text) };
}

/** Text that renders as itself. */
function inert(text: string): PhrasingContent[] {
  const lines = text.trim().split(/\r\n?|\n/);
  return lines.flatMap((line, index) => [
    ...(index > 0 ? [{ type: "html" as const, value: "<br>" }] : []),
    ...inertLine(line),
  ]);
}

function inertLine(line: string): PhrasingContent[] {
  const nodes: PhrasingContent[] = [];
  for (const value of line.split(WORD).filter(Boolean)) {
    const last = nodes.at(-1);
    if (WORD.test(value) && LINKABLE.test(value)) nodes.push({ type: "inlineCode", value });
    else if (last?.type === "text") last.value += value;
    else nodes.push({ type: "text", value });
  }
  return nodes;
}
