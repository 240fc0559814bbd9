import { reduce } from "@/lib/core/reduce";
import type { State } from "@/lib/core/state";
import { emptySlice } from "@/lib/protocol/slice";
import { intervalOf } from "@/lib/util/interval";
import type { History, Journal, Mark } from "@/server/store/journal";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { Refusal } from "@/server/util/errors";
import { runGently, type Steps } from "@/server/util/steps";
import { eachEvent, stateAt, type Recording } from "../recording";
import { asBuffer, readHead, readRows } from "./incident-file";

const ROWS_AT_A_TIME = 200;
/** Format 1 has no marks, and a long replay still needs checkpoints. */
const EVENTS_TO_A_MARK = 5000;
/** Of the states at a file's marks, so many are held. The others are folded when they are needed. */
const MOST_HELD = 32;

/** Puts a file into a journal in memory, so the same code replays it as replays history. */
export async function loadIncident(
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<Recording & { close(): void }> {
  const file = asBuffer(bytes);
  const head = await readHead(file);
  const journal = memoryJournal();
  try {
    const marks = await fill(journal, file, signal);
    const history = await runGently(withMarks(journal, marks), signal);
    const extent = intervalOf(head);
    const latest = stateAt(history, extent.to);
    if (!latest) throw new Refusal("invalid", "the incident file has no starting state");
    const close = () => journal.close();
    return { title: head.title, history, extent, latest: () => latest, close };
  } catch (error) {
    journal.close();
    throw error;
  }
}

/** Gives the file's marks. */
async function fill(journal: Journal, file: Buffer, signal?: AbortSignal): Promise<Mark[]> {
  const [marks, spaced]: [Mark[], Mark[]] = [[], []];
  let [slice, rows, events] = [emptySlice(), 0, 0];
  for await (const [kind, row] of readRows(file)) {
    if (kind === "marks") marks.push(row);
    else (slice[kind] as unknown[]).push(row);
    if (kind === "events" && ++events % EVENTS_TO_A_MARK === 0) {
      spaced.push({ seq: row.seq, at: Date.parse(row.at) });
    }
    if (++rows % ROWS_AT_A_TIME > 0 && kind !== "checkpoints" && kind !== "rollups") continue;
    signal?.throwIfAborted();
    journal.load(slice);
    slice = emptySlice();
  }
  journal.load(slice);
  return marks.length > 0 ? marks : spaced;
}

/**
 * The journal with a checkpoint at each mark, as the history had. These states share most of their
 * rows, so to hold them costs far less than to pack them.
 */
function* withMarks(journal: Journal, all: Mark[]): Steps<History> {
  const given = journal.marks(-1, Number.MAX_SAFE_INTEGER);
  const isGiven = new Set(given.map(({ seq }) => seq));
  const marks = all.filter(
    ({ seq, at }) => !isGiven.has(seq) && (journal.markUpTo(at)?.seq ?? Infinity) < seq,
  );
  const held: State[] = [];

  function stateOf({ seq, at }: Mark): State | undefined {
    const [near, restated] = [held.findLast((state) => state.seq <= seq), journal.markUpTo(at)];
    const base = near && near.seq > (restated?.seq ?? 0) ? near : journal.checkpoint(at);
    if (!base || base.seq === seq) return base;
    const state = reduce(base, eachEvent(journal, { after: base.seq, before: seq + 1 }));
    return { ...state, at: new Date(at).toISOString() };
  }

  const every = Math.ceil(marks.length / MOST_HELD);
  for (const mark of marks.filter((_, index) => (index + 1) % every === 0)) {
    const state = stateOf(mark);
    if (state) held.push(state);
    yield;
  }

  const both = [...given, ...marks].sort((a, b) => a.seq - b.seq);
  const after = (mark: Mark | undefined) =>
    mark && (isGiven.has(mark.seq) ? journal.checkpointAfter(mark.seq) : stateOf(mark));
  return {
    ...journal,
    checkpoint: (at) => after(both.findLast((mark) => mark.at <= at)),
    checkpointAfter: (seq) => after(both.find((mark) => mark.seq === seq)),
    marks: (since, until) => both.filter(({ seq, at }) => seq > since && at <= until),
  };
}
