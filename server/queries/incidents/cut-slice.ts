import { setImmediate as breathe } from "node:timers/promises";
import type { RecordedEvent } from "@/lib/core/events";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import type { Slice } from "@/lib/protocol/slice";
import { isoTime } from "@/lib/model/model";
import type { Interval } from "@/lib/timeline/spans";
import { toSnapshot } from "@/lib/core/state";
import { RECENT_MS } from "@/lib/model/trail";
import type { Recording } from "../recording";
import { eachEvent, foldUpTo } from "../state-at";
import { Refusal } from "@/server/util/errors";
import { objectVersions } from "./object-versions";
import { tooLong } from "./write-incident";

const EVENTS_AT_A_TIME = 2000;

/** Cuts a range out of a recording, narrowed to the part that is kept. */
export async function cutSlice({ history, extent }: Recording, wanted: Interval) {
  const range = { from: Math.max(wanted.from, extent.from), to: Math.min(wanted.to, extent.to) };
  const notKept = new Refusal(
    "not-found",
    `that range is not kept: history runs from ${isoTime(extent.from)} to ${isoTime(extent.to)}`,
  );
  const start = foldUpTo(history, range.from - 1) ?? history.checkpoint(range.from);
  if (!start || range.from > range.to) throw notKept;

  const checkpoints = new Map([[start.seq, { ...start, at: isoTime(range.from) }]]);
  const events: RecordedEvent[] = [];
  let size = 0;
  for (const event of eachEvent(history, { after: start.seq, to: range.to })) {
    size += JSON.stringify(event).length;
    if (size > INCIDENT_LIMITS.bytes) throw tooLong();
    // No fold can cross a stretch that was not recorded, so the state after it goes in too.
    const restated = event.type === "recording.resumed" && history.checkpoint(Date.parse(event.at));
    if (restated) checkpoints.set(restated.seq, restated);
    if (events.push(event) % EVENTS_AT_A_TIME === 0) await breathe();
  }
  const objects = await objectVersions(history, checkpoints, events);

  // The views show the recent past of a moment, and the first moment has one too.
  const shown = { ...range, from: range.from - RECENT_MS };
  const rollups = history.rollups(shown);
  for (const block of history.coarseRollups(shown)) {
    size += JSON.stringify(block).length;
    if (size > INCIDENT_LIMITS.bytes) throw tooLong();
    rollups.push(block);
    await breathe();
  }
  // Pruning may have run meanwhile.
  if ((history.oldest()?.seq ?? Infinity) > start.seq) throw notKept;

  const slice: Slice = {
    checkpoints: [...checkpoints.values()].map(toSnapshot),
    events,
    objects,
    rollups,
    gaps: history.gaps(shown),
    notes: history.notes(range),
  };
  return { from: isoTime(range.from), to: isoTime(range.to), slice };
}
