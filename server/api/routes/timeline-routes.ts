import { z } from "zod";
import { LABEL_LIMITS } from "@/lib/model/labels";
import * as answers from "@/lib/protocol/answers";
import { reportSchema } from "@/lib/timeline/availability";
import { laneKinds, MOST_EXPANDED } from "@/lib/timeline/timeline";
import { overlap, type Interval } from "@/lib/util/interval";
import type { Reader } from "@/server/queries/queries";
import { HttpError } from "../http-error";
import { openRange, range, selector, wholeNumber } from "../query";
import { route } from "../route";
import { download, relay, type ReaderOf, type Scope } from "./relay";

const MARKDOWN = { "content-type": "text/markdown; charset=utf-8" };
const csv = (name: string, at: number) => download("text/csv; charset=utf-8", name, at, ".csv");

const kindsRule = `must be a list of ${laneKinds.join(", ")}`;

const byLabel = z.object({
  labels: selector,
  group: z.string().max(LABEL_LIMITS.name, "must be the name of a label").optional(),
});
type ReportQuery = Partial<Interval> & z.output<typeof byLabel>;

const rangeQuery = z.object({
  ...range.shape,
  ...byLabel.shape,
  buckets: wholeNumber(10, 2000, "must be a whole number from 10 to 2000").default(500),
  q: z.string().trim().max(200, "must be at most 200 characters").default(""),
  lanes: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(z.enum(laneKinds, kindsRule)))
    .transform((chosen) => laneKinds.filter((kind) => chosen.includes(kind)))
    .default([...laneKinds]),
  expand: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(z.string()).max(MOST_EXPANDED, `must name at most ${MOST_EXPANDED} upstreams`))
    .default([]),
});
const openQuery = rangeQuery.partial({ from: true, to: true });

type OpenQuery = z.output<typeof openQuery>;

function timelineIn({ extent }: Reader, query: OpenQuery) {
  const {
    from = extent.from,
    to = extent.to,
    buckets,
    q,
    lanes: kinds,
    expand,
    labels,
    group,
  } = query;
  if (from > to) throw new HttpError(400, "to must not be before from");
  return { from, to, buckets, filter: { q, kinds, expand, labels, group } };
}

function reportOn({ extent }: Reader, query: ReportQuery) {
  const { from = extent.from, to = extent.to, labels, group } = query;
  return { from, to, labels, group };
}

/** The timeline and the report of a recording: for the view, for a postmortem and for a spreadsheet. */
export function timelineRoutes(readerOf: ReaderOf, scope: Scope) {
  const query: z.ZodType<OpenQuery> = scope === "incident" ? openQuery : rangeQuery;
  const reportQuery: z.ZodType<ReportQuery> =
    scope === "incident" ? openRange.extend(byLabel.shape) : range.safeExtend(byLabel.shape);

  return {
    "GET /report": route({
      summary: "Availability, outages and pages",
      query: reportQuery,
      answer: reportSchema,
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        return relay(c, reader, { ask: "report", ...reportOn(reader, query) });
      },
    }),
    "GET /report.md": route({
      summary: "The report as Markdown",
      query: reportQuery,
      answer: "text/markdown",
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        return relay(c, reader, { ask: "reportMarkdown", ...reportOn(reader, query) }, MARKDOWN);
      },
    }),
    "GET /report.csv": route({
      summary: "The report for a spreadsheet",
      query: reportQuery,
      answer: "text/csv",
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        const wanted = reportOn(reader, query);
        const { from } = overlap(wanted, reader.extent);
        return relay(c, reader, { ask: "reportCsv", ...wanted }, csv("report", from));
      },
    }),
    "GET /timeline": route({
      summary: "Lanes, entries and suggested incidents",
      query,
      answer: answers.timeline,
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        return relay(c, reader, { ask: "timeline", ...timelineIn(reader, query) });
      },
    }),
    "GET /timeline.md": route({
      summary: "The timeline for a postmortem",
      query,
      answer: "text/markdown",
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        return relay(c, reader, { ask: "postmortem", ...timelineIn(reader, query) }, MARKDOWN);
      },
    }),
    "GET /timeline.csv": route({
      summary: "The timeline for a spreadsheet",
      query,
      answer: "text/csv",
      async handle({ c, id, query }) {
        const reader = await readerOf(id);
        const wanted = timelineIn(reader, query);
        return relay(c, reader, { ask: "timelineCsv", ...wanted }, csv("timeline", wanted.from));
      },
    }),
  };
}
