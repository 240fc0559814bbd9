import { stringify } from "csv-stringify/sync";
import { isoTime } from "@/lib/model/fields";
import { formatLabels } from "@/lib/model/labels";
import type { Report } from "@/lib/timeline/availability";
import type { TimelineExport } from "@/lib/timeline/export";
import { formatSome } from "@/lib/util/format";

const timelineColumns = ["time", "until", "kind", "subject", "happened", "detail", "count"];

export function toCsv({ from, caveats, entries }: TimelineExport): string {
  const rows = [
    ...caveats.map((detail) => ({ time: isoTime(from), kind: "caveat", detail })),
    ...entries.map(({ at, to, kind = "gap", subject, happened, detail, count = 1 }) => ({
      time: isoTime(at),
      until: to === undefined ? undefined : isoTime(to),
      ...{ kind, subject, happened, detail, count },
    })),
  ];
  return csv(timelineColumns, rows);
}

/** One table, in which `row` tells a subject's availability from an outage and a page. */
export function reportToCsv({ from, to, subjects, outages, pages, maintenance }: Report): string {
  // A column that is added goes last, and only where it was asked for.
  const labelled = subjects.some(({ labels }) => labels) ? ["labels"] : [];
  const times = ["upMs", "degradedMs", "downMs", "unobservedMs"];
  return csv(
    [
      "row",
      "kind",
      "subject",
      "name",
      "from",
      "to",
      "availability",
      ...times,
      "cause",
      "receiver",
      ...labelled,
    ],
    [
      ...subjects.map((subject) => ({
        row: "availability",
        from,
        to,
        ...subject,
        labels: formatLabels(subject.labels),
      })),
      ...maintenance.map(({ what, reason, ...during }) => ({
        row: "maintenance",
        name: what,
        cause: reason,
        ...during,
      })),
      ...outages.map((outage) => ({ row: "outage", ...outage, downMs: outage.ms })),
      ...pages.map(({ at, since, names, count, ...page }) => ({
        row: "page",
        ...page,
        name: formatSome(names, count),
        from: since,
        to: at,
      })),
    ],
  );
}

function csv(columns: string[], rows: object[]): string {
  return stringify(rows, {
    columns,
    header: true,
    // Without it, Excel reads the file in the machine's own code page.
    bom: true,
    record_delimiter: "windows",
    quoted_string: true,
    escape_formulas: true,
  });
}
