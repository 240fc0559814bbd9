import type { State } from "@/lib/core/state";
import type { Recorder } from "../recorder/recorder";
import { LONGEST_SPAN_MS, SPANS } from "../recorder/retention";
import type { SharedLog } from "../store/postgres/shared-log";
import { runGently } from "../util/steps";
import { encode, markOf, startAt } from "./entry";

const FEWEST_EVENTS = 10_000;
/** About what an event takes in the log when it comes by itself. */
const EVENT_BYTES = 400;

/** By then, folding the events costs a new replica about as much as reading a checkpoint. */
export function eventsPerCheckpoint({ nodes, watches }: State): number {
  const objects = [...watches.values()].reduce((sum, watch) => sum + watch.objects, 0);
  return Math.max(FEWEST_EVENTS, nodes.size + objects);
}

/** The leader's care of the log: a checkpoint when one is due, and then the history's limits. */
export async function keepUp(log: SharedLog, recorder: Recorder, signal: AbortSignal) {
  const { journal } = recorder;
  const { limits } = journal.retention;
  const last = await log.checkpointUpTo();
  const state = recorder.committed();
  const mark = markOf(state);
  const events = mark.seq - (last?.seq ?? 0);
  const isDue =
    events >= Math.min(eventsPerCheckpoint(state), limits.maxSize / SPANS / EVENT_BYTES) ||
    (events > 0 &&
      mark.at - (last?.at ?? 0) >= Math.min(LONGEST_SPAN_MS, limits.retention / SPANS));

  const position = isDue ? await log.positionOf(mark) : undefined;
  if (position !== undefined) {
    const objects = (watch: string, seq: number) =>
      journal.read((open) => open.objects(watch, seq));
    const start = await runGently(startAt(state, { objects }), signal);
    // Only the journal has the objects, so one that has failed can make no checkpoint.
    if (!journal.outage) await log.addCheckpoint({ ...mark, position }, await encode(start));
  }
  await log.prune(recorder.clock.now(), limits);
}
