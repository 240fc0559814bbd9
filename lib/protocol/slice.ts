import { z } from "zod";
import type { RecordedEvent } from "../core/events";
import type { Snapshot } from "../core/state";
import type { Gap } from "../kinds/run/run";
import { count, summary } from "../model/fields";
import type { Note } from "../model/note";

/** An object as it was from the event `since` until, but not at, the event `until`. */
export const objectVersion = z.strictObject({
  watch: z.string(),
  key: z.string(),
  since: count,
  until: count.optional(),
  revision: z.string(),
  identity: z.string(),
  summary: summary.optional(),
});
export type ObjectVersion = z.infer<typeof objectVersion>;

/**
 * A series whose id has this in front has one bucket, as long as its block. A release that does not
 * know of that finds no such series, and so draws nothing wrong.
 */
export const COARSE = "coarse:";

/** The roll-ups of a stretch of time: for each series, its `[at, count, mean, max]` buckets. */
export const rollupBlock = z.strictObject({
  from: count,
  to: count,
  series: z.record(z.string(), z.array(z.tuple([count, count, z.number(), z.number()]))),
});
export type RollupBlock = z.infer<typeof rollupBlock>;

/** A checkpoint's moment, in epoch ms, and the last event that it holds. */
export const checkpointMark = z.strictObject({ at: count.max(Date.UTC(9999, 0)), seq: count });

/** All that is known of a stretch of history. It needs nothing else to be replayed. */
export interface Slice {
  /** The starting state, and the state after each stretch that could not be recorded. */
  checkpoints: Snapshot[];
  /** Where the history had its other checkpoints. With them there again, it is read in the same way. */
  marks: z.infer<typeof checkpointMark>[];
  /** They begin with the lead-up, before the range. */
  events: RecordedEvent[];
  objects: ObjectVersion[];
  rollups: RollupBlock[];
  gaps: Gap[];
  notes: Note[];
}

/** One line of an incident file. */
export type SliceRow = { [Kind in keyof Slice]: [Kind, Slice[Kind][number]] }[keyof Slice];

export function emptySlice(): Slice {
  return { checkpoints: [], marks: [], events: [], objects: [], rollups: [], gaps: [], notes: [] };
}
