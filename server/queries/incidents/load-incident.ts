import { setImmediate as breathe } from "node:timers/promises";
import { toSnapshot } from "@/lib/core/state";
import type { Recording } from "../recording";
import { foldUpTo, stateAt } from "../state-at";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { Refusal } from "@/server/util/errors";
import { readIncident } from "./read-incident";

const ROWS_AT_A_TIME = 5000;

/** Puts a file into a journal in memory, so the same code replays it as replays history. */
export async function loadIncident(file: Buffer): Promise<Recording> {
  const { head, slice } = await readIncident(file);
  const { events, objects, rollups, ...rest } = slice;
  const history = memoryJournal();
  history.load({ ...rest, objects: [] });
  for (const block of rollups) {
    history.load({ rollups: [block] });
    await breathe();
  }

  const checkpointed = new Set(rest.checkpoints.map(({ seq }) => seq));
  for (let start = 0; start < Math.max(events.length, objects.length); start += ROWS_AT_A_TIME) {
    const end = start + ROWS_AT_A_TIME;
    history.load({ events: events.slice(start, end), objects: objects.slice(start, end) });
    const last = events[end - 1];
    const state = last && foldUpTo(history, Date.parse(last.at));
    if (state && !checkpointed.has(state.seq)) history.load({ checkpoints: [toSnapshot(state)] });
    await breathe();
  }

  const extent = { from: Date.parse(head.from), to: Date.parse(head.to) };
  const latest = stateAt(history, extent.to);
  if (!latest) throw new Refusal("invalid", "the incident file has no starting state");
  return { title: head.title, history, extent, latest: () => latest };
}
