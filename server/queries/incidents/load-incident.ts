import { setImmediate as nextTurn } from "node:timers/promises";
import { reduce } from "@/lib/core/reduce";
import { toSnapshot } from "@/lib/core/state";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { Refusal } from "@/server/util/errors";
import { eachEvent, stateAt, type Recording } from "../recording";
import { asBuffer, readIncident } from "./incident-file";

const ROWS_AT_A_TIME = 5000;

/** Puts a file into a journal in memory, so the same code replays it as replays history. */
export async function loadIncident(
  file: Uint8Array,
  signal?: AbortSignal,
): Promise<Recording & { close(): void }> {
  const { head, slice } = await readIncident(asBuffer(file));
  const { events, objects, rollups, marks, ...rest } = slice;
  const history = memoryJournal();
  history.load({ ...rest, objects: [] });
  for (const block of rollups) {
    history.load({ rollups: [block] });
    await nextTurn(undefined, { signal });
  }

  for (let start = 0; start < Math.max(events.length, objects.length); start += ROWS_AT_A_TIME) {
    const end = start + ROWS_AT_A_TIME;
    history.load({ events: events.slice(start, end), objects: objects.slice(start, end) });
    await nextTurn(undefined, { signal });
  }
  const given = new Set(rest.checkpoints.map(({ seq }) => seq));
  // Format 1 has no marks, and a long replay still needs checkpoints.
  const spaced = events.filter((_, index) => (index + 1) % ROWS_AT_A_TIME === 0);
  for (const { seq, at } of marks.length > 0 ? marks : spaced) {
    const moment = new Date(at);
    const base = history.checkpoint(moment.getTime());
    if (!base || given.has(seq) || base.seq > seq) continue;
    const state = reduce(base, eachEvent(history, { after: base.seq, before: seq + 1 }));
    history.load({ checkpoints: [toSnapshot({ ...state, at: moment.toISOString() })] });
    await nextTurn(undefined, { signal });
  }

  const extent = { from: Date.parse(head.from), to: Date.parse(head.to) };
  const latest = stateAt(history, extent.to);
  if (!latest) throw new Refusal("invalid", "the incident file has no starting state");
  return { title: head.title, history, extent, latest: () => latest, close: () => history.close() };
}
