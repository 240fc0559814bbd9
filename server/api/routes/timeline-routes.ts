import type { Context } from "hono";
import { z } from "zod";
import * as answers from "@/lib/protocol/answers";
import { isoTime } from "@/lib/model/fields";
import { reportSchema } from "@/lib/timeline/availability";
import type { ListLimits } from "@/lib/timeline/entries";
import { toExport } from "@/lib/timeline/export";
import { reportToMarkdown, toPostmortem } from "@/lib/timeline/postmortem";
import { laneKinds, MOST_EXPANDED } from "@/lib/timeline/timeline";
import type { Interval } from "@/lib/util/interval";
import { buildReport } from "@/server/queries/report";
import { buildTimeline } from "@/server/queries/timeline/build-timeline";
import { tellingChanges } from "@/server/queries/timeline/changes";
import { reportToCsv, toCsv } from "@/server/queries/timeline/to-csv";
import { runGently } from "@/server/util/steps";
import { HttpError } from "../http-error";
import { openRange, range, wholeNumber } from "../query";
import { route } from "../route";
import type { RecordingOf, Scope } from "./recording-routes";

const listLimits = {
  view: { entries: 300, perSlot: 20, changesPerSlot: 4 },
  markdown: { entries: 500, perSlot: 40, changesPerSlot: 10 },
  csv: { entries: 20_000, perSlot: 20_000, changesPerSlot: 20_000 },
} satisfies Record<string, ListLimits>;

const kindsRule = `must be a list of ${laneKinds.join(", ")}`;

const rangeQuery = z.object({
  ...range.shape,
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

interface Asked {
  c: Context;
  id: string;
  query: z.output<typeof openQuery>;
}

/** A browser that zooms on gives up its last question, which is no failure of ours. */
export function unlessGivenUp<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return work.catch((error: unknown) => {
    throw signal.aborted ? new HttpError(400, "the request was given up") : error;
  });
}

/** The timeline of a recording: for the view, for a postmortem and for a spreadsheet. */
export function timelineRoutes(recordingOf: RecordingOf, scope: Scope) {
  const query: z.ZodType<Asked["query"]> = scope === "incident" ? openQuery : rangeQuery;

  async function build({ c, id, query }: Asked, limits: ListLimits) {
    const recording = await recordingOf(id);
    const { from = recording.extent.from, to = recording.extent.to, buckets } = query;
    if (from > to) throw new HttpError(400, "to must not be before from");
    const filter = { q: query.q, kinds: query.lanes, expand: query.expand };
    const { signal } = c.req.raw;
    const timeline = await unlessGivenUp(
      buildTimeline(recording, { from, to, buckets, filter, limits }, signal),
      signal,
    );
    return { recording, timeline, filter };
  }

  async function exported(asked: Asked, limits: ListLimits) {
    const { recording, timeline, filter } = await build(asked, limits);
    const notes = recording.history.notes(timeline);
    return {
      recording,
      filter,
      told: toExport(recording.title ?? "Timeline", timeline, notes, filter),
    };
  }

  const reportQuery: z.ZodType<Partial<Interval>> = scope === "incident" ? openRange : range;
  async function report({
    c,
    id,
    query: asked,
  }: Omit<Asked, "query"> & { query: Partial<Interval> }) {
    const recording = await recordingOf(id);
    const { from = recording.extent.from, to = recording.extent.to } = asked;
    const { signal } = c.req.raw;
    return unlessGivenUp(buildReport(recording, { from, to }, signal), signal);
  }

  return {
    "GET /report": route({
      summary: "Availability, outages and pages",
      query: reportQuery,
      answer: reportSchema,
      handle: report,
    }),
    "GET /report.md": route({
      summary: "The report as Markdown",
      query: reportQuery,
      answer: "text/markdown",
      handle: async (asked) => asMarkdown(asked.c, reportToMarkdown(await report(asked))),
    }),
    "GET /report.csv": route({
      summary: "The report for a spreadsheet",
      query: reportQuery,
      answer: "text/csv",
      async handle(asked) {
        const told = await report(asked);
        return asCsv(asked.c, `report-${told.from}`, reportToCsv(told));
      },
    }),
    "GET /timeline": route({
      summary: "Lanes, entries and suggested incidents",
      query,
      answer: answers.timeline,
      handle: async (asked) => (await build(asked, listLimits.view)).timeline,
    }),
    "GET /timeline.md": route({
      summary: "The timeline for a postmortem",
      query,
      answer: "text/markdown",
      async handle(asked) {
        const { recording, filter, told } = await exported(asked, listLimits.markdown);
        const { signal } = asked.c.req.raw;
        const changes = await unlessGivenUp(
          runGently(tellingChanges(recording.history, told, filter), signal),
          signal,
        );
        return asMarkdown(asked.c, toPostmortem(told, await report(asked), changes));
      },
    }),
    "GET /timeline.csv": route({
      summary: "The timeline for a spreadsheet",
      query,
      answer: "text/csv",
      async handle(asked) {
        const { told } = await exported(asked, listLimits.csv);
        return asCsv(asked.c, `timeline-${isoTime(told.from)}`, toCsv(told));
      },
    }),
  };
}

function asMarkdown(c: Context, text: string) {
  return c.body(text, 200, { "content-type": "text/markdown; charset=utf-8" });
}

/** `name` ends with an ISO time, which loses what a file's name cannot hold. */
function asCsv(c: Context, name: string, text: string) {
  const file = name.replace(/(?<=\d)[-:]|\.\d+/g, "");
  return c.body(text, 200, {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": `attachment; filename="${file}.csv"`,
  });
}
