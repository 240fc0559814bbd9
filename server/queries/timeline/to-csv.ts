import { stringify } from "csv-stringify/sync";
import { isoTime } from "@/lib/model/fields";
import type { Report } from "@/lib/timeline/report";

const columns = ["time", "until", "kind", "subject", "happened", "detail", "count"];

export function toCsv({ from, caveats, entries }: Report): string {
  const rows = [
    ...caveats.map((detail) => ({ time: isoTime(from), kind: "caveat", detail })),
    ...entries.map(({ at, to, kind = "gap", subject, happened, detail, count = 1 }) => ({
      time: isoTime(at),
      until: to === undefined ? undefined : isoTime(to),
      ...{ kind, subject, happened, detail, count },
    })),
  ];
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
