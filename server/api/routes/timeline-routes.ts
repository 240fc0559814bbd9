import { Hono, type Context } from "hono";
import { z } from "zod";
import { isoTime } from "@/lib/model/model";
import { toReport } from "@/lib/timeline/report";
import type { ListLimits } from "@/lib/timeline/slots";
import { laneKinds, MOST_EXPANDED } from "@/lib/timeline/timeline";
import { toMarkdown } from "@/lib/timeline/to-markdown";
import { HttpError, parseInput } from "../http-error";
import { range, wholeNumber } from "../query";
import type { RecordingOf } from "./recording-routes";
import { buildTimeline } from "@/server/queries/timeline/build-timeline";
import { toCsv } from "@/server/queries/timeline/to-csv";

const listLimits = {
  view: { entries: 300, perSlot: 20, changesPerSlot: 4 },
  markdown: { entries: 500, perSlot: 40, changesPerSlot: 10 },
  csv: { entries: 20_000, perSlot: 20_000, changesPerSlot: 20_000 },
} satisfies Record<string, ListLimits>;

const kindsRule = `must be a list of ${laneKinds.join(", ")}`;

export const optionsQuery = z.object({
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

/** A browser that zooms on gives up its last question, which is no failure of ours. */
export function unlessGivenUp<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return work.catch((error: unknown) => {
    throw signal.aborted ? new HttpError(400, "the request was given up") : error;
  });
}

/** The timeline of a recording: for the view, for a postmortem and for a spreadsheet. */
export function timelineRoutes(recordingOf: RecordingOf): Hono {
  async function build(c: Context, limits: ListLimits) {
    const { buckets, q, lanes: kinds, expand } = parseInput(optionsQuery, c.req.query());
    const recording = await recordingOf(c);
    // An incident is shown whole unless told otherwise. All of history is never meant.
    const { from, to } = recording.extent;
    const whole = recording.title === undefined ? {} : { from: isoTime(from), to: isoTime(to) };
    const wanted = parseInput(range, { ...whole, ...c.req.query() });
    const filter = { q, kinds, expand };
    const { signal } = c.req.raw;
    const timeline = await unlessGivenUp(
      buildTimeline(recording, { ...wanted, buckets, filter, limits }, signal),
      signal,
    );
    return { recording, timeline, filter };
  }

  async function report(c: Context, limits: ListLimits) {
    const { recording, timeline, filter } = await build(c, limits);
    const notes = recording.history.notes(timeline);
    return toReport(recording.title ?? "Timeline", timeline, notes, filter);
  }

  const app = new Hono();
  app.get("/timeline", async (c) => Response.json((await build(c, listLimits.view)).timeline));
  app.get("/timeline.md", async (c) =>
    c.body(toMarkdown(await report(c, listLimits.markdown)), 200, {
      "content-type": "text/markdown; charset=utf-8",
    }),
  );
  app.get("/timeline.csv", async (c) => {
    const table = await report(c, listLimits.csv);
    const name = `timeline-${isoTime(table.from).replace(/[-:]|\.\d+/g, "")}.csv`;
    return c.body(toCsv(table), 200, {
      "content-type": "text/csv; charset=utf-8",
      "content-disposition": `attachment; filename="${name}"`,
    });
  });
  return app;
}
