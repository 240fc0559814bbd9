import { emptyState, type State } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import { RECENT_MS, type Trail } from "@/lib/model/trail";
import type { Asked } from "@/lib/protocol/page/asked";
import { applyChange, type Page } from "@/lib/protocol/page/page";
import type { Answers } from "@/lib/protocol/page/questions";
import { BUCKET_MS } from "@/lib/protocol/socket";
import { fetchApi } from "../stream/fetch-api";

/** What is being looked at: the server's own history, or an incident. */
export interface Recording {
  /** Tells recordings apart in a query key. */
  key: string;
  /** Its own form of a read route of the API, such as `events`. */
  path: (route: string) => string;
}

export function recordingOf(incident: string | undefined): Recording {
  const prefix = incident === undefined ? "" : `${incidentRoute(incident)}/`;
  return { key: prefix || "history", path: (route) => prefix + route };
}

export function incidentRoute(id: string): string {
  return `incidents/${encodeURIComponent(id)}`;
}

/** One moment of a recording, as the views draw it. */
export interface Frame {
  recording: Recording;
  at: number;
  state: State;
  answers: Answers;
  /** Set when nobody observed this moment. */
  gap?: Gap;
}

/** Without `at`, it is the end of the recording. */
export async function fetchFrame(
  recording: Recording,
  { at, asked = {} }: { at?: number; asked?: Asked },
  signal: AbortSignal,
): Promise<Frame> {
  const params = { at: at === undefined ? undefined : isoTime(at), ask: JSON.stringify(asked) };
  return frameOf(recording, await fetchApi<Page>(recording.path("page"), params, signal));
}

export function frameOf(recording: Recording, page: Page): Frame {
  const recorded = applyChange(emptyState, page.change);
  const at = Date.parse(recorded.at);
  const gap = recorded.gaps.find(({ from, to }) => Date.parse(from) < at && at < Date.parse(to));
  const clusters = new Map(
    Array.from(recorded.clusters, ([name, row]) => [name, lastSeen(row, row.readyTrail)]),
  );
  const answers = { ...page.answers };
  if (answers.node?.answer) {
    const { params, answer } = answers.node;
    answers.node = {
      params,
      answer: { ...answer, node: lastSeen(answer.node, answer.node.trail) },
    };
  }
  return { recording, at, state: { ...recorded, clusters }, answers, gap };

  /** A row that only the gap made stale was being observed until then, unlike its record says. */
  function lastSeen<Row>(row: Row, trail: Trail<string>): Row {
    const last = trail.at(-1);
    return last?.value === "stale" && last.at === gap?.from ? { ...row, observedAt: last.at } : row;
  }
}

/** The buckets that charts show at a moment. The one under way holds later samples, and is left out. */
export function seriesRange(at: number): { from: string; to: string } {
  const unfinished = Math.floor(at / BUCKET_MS) * BUCKET_MS;
  return { from: isoTime(unfinished - RECENT_MS), to: isoTime(unfinished - 1) };
}

/** The cursor while it has no time: an incident's start is not yet known, or the address is wrong. */
export const NO_TIME = 0;

const ZONED = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;

/** Reads the address's `at`. Without a zone it would be another moment for each reader. */
export function parseCursor(text: string): number {
  // The plus of an offset that nobody escaped arrives as a space.
  const time = text.replace(" ", "+");
  return (ZONED.test(time) && Date.parse(time)) || NO_TIME;
}
