import { isoTime } from "@/lib/model/fields";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { lengthOf, overlap, type Interval } from "@/lib/util/interval";
import type { History } from "@/server/store/journal";
import { Refusal } from "@/server/util/errors";
import { runGently, takingTurns, type Steps } from "@/server/util/steps";
import type { Recording } from "../recording";
import { cutSlice, notKept, shownIn, versionAfter } from "./cut-slice";
import { tooLong, writeIncident } from "./incident-file";

const MOST_QUEUED = 20;
const inTurn = takingTurns();
let queued = 0;

/**
 * A range as an incident file, narrowed to the part that is kept. Exports take turns, and only the
 * compressed file is ever held whole: until that is finished, it may yet have to be refused.
 */
export async function exportRange(
  recording: Recording,
  { title, ...wanted }: Interval & { title?: string },
  signal: AbortSignal,
): Promise<Buffer> {
  const range = overlap(wanted, recording.extent);
  if (range.from > range.to) throw notKept(recording.extent);
  if (await runGently(isFarTooLong(recording.history, range), signal)) throw tooLong();
  if (queued >= MOST_QUEUED) {
    throw new Refusal("busy", `${MOST_QUEUED} exports are waiting already: ask again later`);
  }
  queued++;
  return inTurn(async () => {
    signal.throwIfAborted();
    const [from, to, createdAt] = [isoTime(range.from), isoTime(range.to), isoTime(Date.now())];
    const head = { title: title ?? recording.title ?? `Incident of ${from}`, from, to, createdAt };
    return writeIncident(head, await cutSlice(recording, range, signal), signal);
  }).finally(() => queued--);
}

const PARTS = { most: 50, shortestMs: 3_600_000 };
const SAMPLE = { events: 200, ms: 60_000 };
/** What may just fit is tried, and is refused when it reaches the limit. */
const MARGIN = 1.1;

/** Judges by the bytes that are stored, and by what a sample of each part of them becomes in a file. */
function* isFarTooLong(history: History, range: Interval): Steps<boolean> {
  const shown = shownIn(range);
  const stepMs = Math.max(PARTS.shortestMs, Math.ceil(lengthOf(shown) / PARTS.most));
  let bytes = 0;
  for (let from = shown.from; from <= shown.to; from += stepMs) {
    const part = overlap({ from, to: from + stepMs - 1 }, shown);
    bytes += eventBytes(history, overlap(part, range)) + rollupBytes(history, part);
    if (bytes > MARGIN * INCIDENT_LIMITS.bytes) return true;
    yield;
  }
  return false;
}

/** A change is written twice: as an event, and as a version of its object. */
function eventBytes(history: History, part: Interval): number {
  const events = history.read({ ...part, limit: SAMPLE.events });
  const versions = events.map((event) => event.type === "object.changed" && versionAfter(event));
  const growth = 1 + sizeOf(versions.filter(Boolean)) / Math.max(1, sizeOf(events));
  return history.eventBytes(part) * growth;
}

function rollupBytes(history: History, part: Interval): number {
  const sample = { from: part.from, to: Math.min(part.to, part.from + SAMPLE.ms) };
  const stored = history.rollupBytes(sample);
  if (stored === 0) return 0;
  const written = sizeOf(history.rollups(sample)) + sizeOf(history.coarseRollups(sample));
  return (history.rollupBytes(part) * written) / stored;
}

function sizeOf(rows: Iterable<unknown>): number {
  let size = 0;
  for (const row of rows) size += JSON.stringify(row).length;
  return size;
}
