import { healthOf } from "@/lib/core/health";
import { toSnapshot, type State } from "@/lib/core/state";
import type { ObjectRef } from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import type { Asked } from "@/lib/protocol/page/asked";
import { pageOf as shownPage } from "@/lib/protocol/page/questions";
import type { ListLimits } from "@/lib/timeline/entries";
import { toExport } from "@/lib/timeline/export";
import { reportToMarkdown, toPostmortem } from "@/lib/timeline/postmortem";
import type { Interval } from "@/lib/util/interval";
import type { EventQuery } from "../store/journal";
import { Refusal } from "../util/errors";
import { runGently } from "../util/steps";
import { exportRange } from "./incidents/export-range";
import { pageOf, withCursor, type PageQuery } from "./object-pages";
import { changesTo, pointsOf, stateAt, trendOf, type Recording } from "./recording";
import { buildReport } from "./report";
import { buildTimeline, type TimelineRequest } from "./timeline/build-timeline";
import { cardTimeline } from "./timeline/card-timeline";
import { tellingChanges } from "./timeline/changes";
import { reportToCsv, toCsv } from "./timeline/to-csv";

const CHANGES_BEFORE = { ms: 15 * 60_000, most: 10 };

const listLimits = {
  view: { entries: 300, perSlot: 20, changesPerSlot: 4 },
  markdown: { entries: 500, perSlot: 40, changesPerSlot: 10 },
  csv: { entries: 20_000, perSlot: 20_000, changesPerSlot: 20_000 },
} satisfies Record<string, ListLimits>;

interface Moment {
  at?: number;
}
type Series = Interval & { series: string };
type TimelineQuery = Omit<TimelineRequest, "limits">;
type ReportQuery = Parameters<typeof buildReport>[1];

/**
 * All that can be asked of a recording. These run in the queries' thread, so what they are given is
 * plain data. Each gives a whole answer: bytes, text, or a value that is sent as JSON.
 */
const questions = {
  state: (recording: Recording, { at }: Moment) => toSnapshot(stateOf(recording, at)),

  health: (recording: Recording, { at }: Moment) => healthOf(stateOf(recording, at)),

  page: (recording: Recording, { at, asked }: Moment & { asked: Asked }, signal: AbortSignal) =>
    runGently(shownPage(stateOf(recording, at), asked), signal),

  /** An incident also holds its lead-up, which is no part of its range. */
  events({ history, extent, outage, title }: Recording, query: EventQuery) {
    const from = title === undefined ? undefined : extent.from;
    const first = history.read({ from, limit: 1 })[0]?.seq ?? (history.oldest()?.seq ?? 0) + 1;
    const missed = first > (query.after ?? 0) + 1 && (query.from ?? 0) < extent.from;
    const events = history.read({
      ...query,
      from: from === undefined ? query.from : Math.max(from, query.from ?? 0),
    });
    return { events, keptFrom: missed ? first : undefined, recordingStopped: outage };
  },

  objects(recording: Recording, { watch, at, ...query }: Moment & PageQuery & { watch: string }) {
    const { watches, seq } = stateOf(recording, at);
    if (!watches.has(watch)) throw new Refusal("not-found", `there is no watch "${watch}"`);
    const objects = recording.history.objects(watch, seq);
    if (!objects) {
      const why = `the recording stopped before the objects of "${watch}" were written`;
      throw new Refusal("not-found", why);
    }
    const byKey = new Map(objects.map((object) => [object.key, object]));
    const sortedKeys = () => [...byKey.keys()].sort();
    return withCursor(pageOf(byKey, sortedKeys, query), seq);
  },

  series: ({ history }: Recording, { series, from, to }: Series) => ({
    points: pointsOf(history, series, { from, to }),
  }),

  trend: (recording: Recording, { series, from, to }: Series, signal: AbortSignal) =>
    runGently(trendOf(recording, series, { from, to }), signal),

  changes({ history }: Recording, { objects, before }: { objects: ObjectRef[]; before: number }) {
    const range = { from: before - CHANGES_BEFORE.ms, to: before };
    return { changes: changesTo(history, objects, range).slice(0, CHANGES_BEFORE.most) };
  },

  notes: ({ history }: Recording, range: Interval) => ({ notes: history.notes(range) }),

  report: buildReport,

  reportMarkdown: async (recording: Recording, query: ReportQuery, signal: AbortSignal) =>
    reportToMarkdown(await buildReport(recording, query, signal)),

  reportCsv: async (recording: Recording, query: ReportQuery, signal: AbortSignal) =>
    reportToCsv(await buildReport(recording, query, signal)),

  timeline: (recording: Recording, query: TimelineQuery, signal: AbortSignal) =>
    buildTimeline(recording, { ...query, limits: listLimits.view }, signal),

  async postmortem(recording: Recording, query: TimelineQuery, signal: AbortSignal) {
    const told = await toldIn(recording, { ...query, limits: listLimits.markdown }, signal);
    const changes = await runGently(tellingChanges(recording.history, told, query.filter), signal);
    return toPostmortem(
      told,
      await buildReport(recording, { ...query, labels: query.filter.labels }, signal),
      changes,
    );
  },

  timelineCsv: async (recording: Recording, query: TimelineQuery, signal: AbortSignal) =>
    toCsv(await toldIn(recording, { ...query, limits: listLimits.csv }, signal)),

  cardTimeline,

  export: exportRange,
};

type Name = keyof typeof questions;
export type Question = {
  [N in Name]: { ask: N } & Parameters<(typeof questions)[N]>[1];
}[Name];

export type Bytes = Uint8Array<ArrayBuffer>;

/** The bytes share their buffer with nothing, so they can be handed to another thread. */
export async function answer(
  recording: Recording,
  { ask, ...query }: Question,
  signal: AbortSignal,
): Promise<Bytes> {
  const result: unknown = await questions[ask](recording, query as never, signal);
  if (result instanceof Uint8Array) {
    const isShared = result.byteLength < result.buffer.byteLength;
    return isShared ? new Uint8Array(result) : new Uint8Array(result.buffer as ArrayBuffer);
  }
  return new TextEncoder().encode(typeof result === "string" ? result : JSON.stringify(result));
}

/** A moment past the end gives the end, and says so in `at`. */
function stateOf(recording: Recording, at: number | undefined): State {
  const { from, to } = recording.extent;
  if (at === undefined || at >= to) return recording.latest();
  const state = at >= from ? stateAt(recording.history, at) : undefined;
  if (state) return state;
  if (recording.outage !== undefined && !recording.history.oldest()) {
    throw new Refusal("unavailable", `the history cannot be read: ${recording.outage}`);
  }
  // Pruning may have run since the question was asked.
  const oldest = Math.max(from, recording.history.oldest()?.at ?? from);
  const why = `nothing is kept from ${isoTime(at)}: the oldest moment is ${isoTime(oldest)}`;
  throw new Refusal("not-found", why);
}

async function toldIn(recording: Recording, request: TimelineRequest, signal: AbortSignal) {
  const timeline = await buildTimeline(recording, request, signal);
  const notes = recording.history.notes(timeline);
  return toExport(recording.title ?? "Timeline", timeline, notes, request.filter);
}
